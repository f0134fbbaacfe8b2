#include "bindings.hpp"
#include "casters.hpp"

#include <nanobind/stl/tuple.h>

#include <cstdint>
#include <utility>

namespace hotkern::python {

namespace {

using MemberRow = std::tuple<std::string, const Type *, std::uint32_t, std::vector<std::uint32_t>>;

const Type &struct_type(const std::string &name, std::size_t size, std::size_t alignment,
                        const std::vector<MemberRow> &rows) {
    std::vector<Member> members;
    for (const auto &[member_name, type, offset, extents] : rows) {
        Member &member = members.emplace_back(Member{member_name.c_str(), type, offset});
        if (extents.size() > std::size(member.extents))
            throw ArgumentError("the field '" + member_name + "' has more than three dimensions");
        std::copy(extents.begin(), extents.end(), member.extents);
    }
    return make_struct_type(name, size, alignment, members);
}

std::vector<MemberRow> member_rows(const Type &type) {
    std::vector<MemberRow> rows;
    for (const Member &member : std::span(type.members, type.member_count))
        rows.emplace_back(member.name, member.type, member.offset,
                          std::vector(member.extents, std::find(member.extents, std::end(member.extents), 0U)));
    return rows;
}

std::size_t size_from(nb::handle size, const char *what) {
    const Py_ssize_t value = PyNumber_AsSsize_t(size.ptr(), PyExc_OverflowError);
    if (value == -1 && PyErr_Occurred() != nullptr) {
        const bool too_large = PyErr_ExceptionMatches(PyExc_OverflowError) != 0;
        PyErr_Clear();
        throw ArgumentError(std::string(what) +
                            (too_large ? " is too large" : " takes integers, not " + type_name_of(size)));
    }
    if (value < 0)
        throw ArgumentError(std::string(what) + " cannot be negative, but is " + std::to_string(value));
    return static_cast<std::size_t>(value);
}

} // namespace

const Type &type_from(nb::handle dtype) {
    // Asking Python would take longer than allocating an array. Only what cannot change its meaning is remembered:
    // NumPy's classes such as float32, texts, and dtypes of numbers.
    struct Known {
        PyObject *dtype;
        const Type *type;
    };
    static Known recent[61];
    Known &slot = recent[reinterpret_cast<std::uintptr_t>(dtype.ptr()) % std::size(recent)];
    if (slot.dtype == dtype.ptr())
        return *slot.type;
    const Type &type = nb::cast<const Type &>(imported("hotkern._types", "type_of")(dtype));
    const bool is_number = type.kind == TypeKind::scalar || type.kind == TypeKind::complex;
    const bool is_fixed =
        dtype.is_type() ? (PyType_GetFlags(reinterpret_cast<PyTypeObject *>(dtype.ptr())) & Py_TPFLAGS_HEAPTYPE) == 0
                        : nb::isinstance<nb::str>(dtype) || nb::isinstance(dtype, imported("numpy", "dtype"));
    if (is_number && is_fixed)
        nb::handle(std::exchange(slot, {dtype.inc_ref().ptr(), &type}).dtype).dec_ref();
    return type;
}

Dtype dtype_of(const Type &type) {
    return imported("hotkern._types", "dtype_of")(nb::cast(type, nb::rv_policy::reference));
}

std::vector<std::size_t> sizes_from(nb::handle sizes, const char *what) {
    if (PySequence_Check(sizes.ptr()) == 0 || nb::isinstance<nb::str>(sizes))
        return {size_from(sizes, what)};
    std::vector<std::size_t> all;
    for (const nb::handle size : sizes)
        all.push_back(size_from(size, what));
    return all;
}

std::size_t size_of(const Shape &shape) {
    std::size_t size = 1;
    for (const std::size_t extent : shape.extents())
        if (__builtin_mul_overflow(size, extent, &size))
            throw ArgumentError("the shape " + to_string(shape) + " is too large");
    return size;
}

std::string path_from(nb::handle path) {
    PyObject *encoded = nullptr;
    if (PyUnicode_FSConverter(path.ptr(), &encoded) == 0)
        throw nb::python_error();
    return nb::steal<nb::bytes>(encoded).c_str();
}

std::string text_from(nb::handle text, std::string_view what) {
    if (std::string encoded; nb::try_cast(text, encoded))
        return encoded;
    throw ArgumentError(std::string(what) + " is not valid Unicode: " + nb::repr(text).c_str() +
                        ". Encode it as UTF-8, or leave out its undecodable bytes");
}

std::string type_name_of(nb::handle object) {
    return nb::inst_name(object).c_str();
}

std::string_view quoted_word(std::string_view annotation, std::size_t index) {
    for (std::size_t skipped = 0; skipped < 2 * index + 1; ++skipped) {
        const std::size_t quote = annotation.find('\'');
        if (quote == std::string_view::npos)
            return {};
        annotation.remove_prefix(quote + 1);
    }
    return annotation.substr(0, annotation.find('\''));
}

void bind_types(nb::module_ &module) {
    const auto lasting = nb::rv_policy::reference;
    nb::class_<Type>(module, "Type", "The library's description of a type. Users see NumPy's dtypes instead.")
        .def_static(
            "of", [](Scalar scalar, unsigned lanes) -> const Type & { return type_of(scalar, lanes); }, "scalar"_a,
            "lanes"_a = 1, lasting)
        .def_static("complex", complex_type_of, "scalar"_a, lasting)
        .def_static("opaque", opaque_type, "size"_a, lasting, "Bytes with no description.")
        .def_static("struct", struct_type, "name"_a, "size"_a, "alignment"_a, "members"_a, lasting)
        .def_ro("kind", &Type::kind)
        .def_ro("scalar", &Type::scalar)
        .def_ro("lanes", &Type::lanes)
        .def_ro("size", &Type::size)
        .def_ro("alignment", &Type::alignment)
        .def_prop_ro("name", [](const Type &type) { return type.name != nullptr ? type.name : ""; })
        .def_prop_ro("members", member_rows, lasting)
        .def("__str__", [](const Type &type) { return to_string(type); });
}

} // namespace hotkern::python
