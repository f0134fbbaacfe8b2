#pragma once

#include "interpreter.hpp"

#include <hotkern/artifact.hpp>
#include <hotkern/async.hpp>
#include <hotkern/kernel.hpp>
#include <hotkern/log.hpp>
#include <hotkern/shape.hpp>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

// How the library's small types look in Python. Include this before binding anything.

namespace hotkern::python {

using namespace nb::literals;

template <std::size_t Length>
struct Annotation {
    char text[Length] = {};
    constexpr Annotation(const char (&literal)[Length]) { std::copy_n(literal, Length, text); }
};

/// Any object, with an annotation for the stubs. The function converts it, and can then say what is wrong with it.
template <Annotation Text>
struct Hinted : nb::object {
    static constexpr auto Name = nb::detail::const_name(Text.text);
    static bool check_(nb::handle) { return true; } // NOLINT(readability-identifier-naming): nanobind's name

    using nb::object::object;
    Hinted(nb::object value) : nb::object(std::move(value)) {}
};

using DtypeLike = Hinted<"numpy.typing.DTypeLike">;
using Dtype = Hinted<"numpy.dtype[typing.Any]">;
using ArrayLike = Hinted<"numpy.typing.ArrayLike">;
using HostArray = Hinted<"numpy.typing.NDArray[typing.Any]">;
using BytesLike = Hinted<"hotkern._hints.Bytes">;
using SizesLike = Hinted<"hotkern._hints.Sizes">;
using Extents = Hinted<"tuple[int, ...]">;
using PathLike = Hinted<"hotkern._hints.Path">;
using EventsLike = Hinted<"hotkern._hints.Events">;
using Anything = Hinted<"typing.Any">;

/// A class of plain data, shown with its fields.
template <class T>
nb::class_<T> record_class(nb::module_ &module, const char *name, const char *documentation) {
    nb::class_<T> bound(module, name, documentation);
    bound.def(
        "__repr__", [](nb::handle self) { return nb::str(imported("hotkern._settings", "show_fields")(self)); },
        nb::sig("def __repr__(self) -> str"));
    return bound;
}

using SizeLike = Hinted<"int | str">;
using DurationLike = Hinted<"float | str">;

/// A setting's value, from a number or from the text that its variable takes, such as "2G" or "10m".
std::uint64_t bytes_from(nb::handle size);
double seconds_from(nb::handle time);

const Type &type_from(nb::handle dtype);
Dtype dtype_of(const Type &type);

/// From an integer or a sequence of them. `what` names it in messages.
std::vector<std::size_t> sizes_from(nb::handle sizes, const char *what);
inline Shape shape_from(nb::handle shape) {
    return Shape(sizes_from(shape, "shape"));
}

/// The number of elements.
std::size_t size_of(const Shape &shape);

template <class Numbers>
Extents tuple_of(const Numbers &numbers) {
    nb::list list;
    for (const auto number : numbers)
        list.append(number);
    return {nb::tuple(list)};
}

std::string path_from(nb::handle path);

/// For messages: "str", "numpy.ndarray".
std::string type_name_of(nb::handle object);

/// Converts, or raises a TypeError that says that `what` must be `expected`.
template <class T>
T cast_as(nb::handle object, std::string_view what, const char *expected) {
    if (T value{}; nb::try_cast(object, value))
        return value;
    throw nb::type_error((std::string(what) + " must be " + expected + ", not " + type_name_of(object)).c_str());
}

/// A `str` as UTF-8. Throws ArgumentError for one that has none, such as an undecodable file name.
std::string text_from(nb::handle text, std::string_view what);

inline std::uint64_t address_of(NativeHandle handle) {
    return handle.as<std::uint64_t>();
}

/// Gives a class over a handle its `==` and its hash: copies name the same object.
template <class Class>
Class &with_identity(Class &&bound) {
    using T = typename std::remove_reference_t<Class>::Type;
    return bound
        .def(
            "__eq__", [](const T &self, const T &other) { return self == other; }, nb::is_operator(),
            nb::sig("def __eq__(self, other: object, /) -> bool"))
        .def("__hash__", [](const T &self) { return std::hash<const void *>()(&detail::Access::state(self)); });
}

/// The index-th word between single quotes; empty past the last.
std::string_view quoted_word(std::string_view annotation, std::size_t index);

} // namespace hotkern::python

namespace nanobind::detail {

template <class Enum, hotkern::python::Annotation Text>
struct word_caster {
    NB_TYPE_CASTER(Enum, const_name(Text.text))

    bool from_python(handle source, std::uint32_t flags, cleanup_list *cleanup) noexcept {
        make_caster<std::string_view> word;
        if (!word.from_python(source, flags, cleanup))
            return false;
        for (std::size_t index = 0; !hotkern::python::quoted_word(Text.text, index).empty(); ++index) {
            value = static_cast<Enum>(index);
            if (hotkern::python::quoted_word(Text.text, index) == word.value)
                return true;
        }
        return false;
    }
    static handle from_cpp(Enum word, rv_policy policy, cleanup_list *cleanup) noexcept {
        return make_caster<std::string_view>::from_cpp(
            hotkern::python::quoted_word(Text.text, static_cast<std::size_t>(word)), policy, cleanup);
    }
};

// An enumeration is a string in Python. Its annotation lists the spellings, in the enumerators' order.
#define HOTKERN_WORDS(Enum, words)                                                                                     \
    template <>                                                                                                        \
    struct type_caster<hotkern::Enum> : word_caster<hotkern::Enum, "typing.Literal[" words "]"> {}
HOTKERN_WORDS(Api, "'opencl', 'cuda'");
HOTKERN_WORDS(Language, "'opencl', 'cuda', 'portable'");
HOTKERN_WORDS(DeviceType, "'gpu', 'cpu', 'other'");
HOTKERN_WORDS(CacheMode, "'on', 'off', 'read-only', 'require'");
HOTKERN_WORDS(CacheResult, "'hit', 'miss', 'bypass'");
HOTKERN_WORDS(LogLevel, "'off', 'warn', 'info', 'debug'");
HOTKERN_WORDS(BinaryFormat, "'opencl', 'cubin', 'ptx'");
HOTKERN_WORDS(WorkerUse, "'never', 'async', 'always'");
HOTKERN_WORDS(ParameterKind, "'value', 'buffer', 'local', 'image', 'sampler'");
HOTKERN_WORDS(ClusterScheduling, "'automatic', 'spread', 'balanced'");
HOTKERN_WORDS(TypeKind, "'untyped', 'scalar', 'vector', 'complex', 'structure'");
HOTKERN_WORDS(Scalar, "'none', 'bool', 'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64', "
                      "'float16', 'bfloat16', 'float32', 'float64'");
#undef HOTKERN_WORDS

} // namespace nanobind::detail
