// What the trace of a decorated kernel knows of its integer arguments.

#include "tracing.hpp"

#include <cstring>
#include <string>

namespace hotkern::python {

namespace {

bool is_signed_scalar(Scalar scalar) {
    return scalar == Scalar::i32 || scalar == Scalar::i64 || scalar == Scalar::i16 || scalar == Scalar::i8;
}

bool is_unsigned_scalar(Scalar scalar) {
    return scalar == Scalar::u32 || scalar == Scalar::u64 || scalar == Scalar::u16 || scalar == Scalar::u8;
}

/// An integer of any type.
struct IntegerArgument {
    std::uint64_t bits = 0; ///< Extended by its sign
    bool is_negative = false;

    bool fits(const Type &type) const {
        const unsigned spare = 64 - 8 * type.size;
        if (is_signed_scalar(type.scalar))
            return (is_negative ? ~bits : bits) <= std::uint64_t{INT64_MAX} >> spare;
        return !is_negative && bits <= UINT64_MAX >> spare;
    }
};

bool is_integer_argument(const detail::TracedArgument &argument) {
    const detail::RawArgument &raw = argument.raw;
    return detail::is_value(raw.passed) && argument.role == detail::Role::passed &&
           raw.type->kind == TypeKind::scalar &&
           (is_signed_scalar(raw.type->scalar) || is_unsigned_scalar(raw.type->scalar));
}

IntegerArgument integer_in(const detail::RawArgument &raw) {
    IntegerArgument integer;
    integer.is_negative =
        is_signed_scalar(raw.type->scalar) && static_cast<const std::int8_t *>(raw.data)[raw.type->size - 1] < 0;
    integer.bits = integer.is_negative ? UINT64_MAX : 0;
    std::memcpy(&integer.bits, raw.data, raw.type->size);
    return integer;
}

void apply_annotation(nb::handle parameter, std::span<detail::TracedArgument> arguments) {
    detail::TracedArgument &argument = arguments[nb::cast<std::size_t>(parameter[0])];
    if (!is_integer_argument(argument))
        return;
    const IntegerArgument integer = integer_in(argument.raw);
    const Type &type = nb::cast<const Type &>(parameter[2]);
    if (!integer.fits(type))
        throw ArgumentError("the parameter " + nb::cast<std::string>(parameter[1]) + " is annotated as " +
                            to_string(type) + ", which cannot hold " + (integer.is_negative ? "-" : "") +
                            std::to_string(integer.is_negative ? 0 - integer.bits : integer.bits) +
                            ". Annotate it with a type that can");
    if (type.size <= argument.raw.type->size) { // the translator widens a narrower one
        argument.raw.type = &type;
        argument.raw.passed = detail::Passed::value;
    }
}

} // namespace

// On a little-endian host a narrow integer is the first bytes of the wide one, so only its type changes.
void classify_integers(const TracingJob &job, std::span<detail::TracedArgument> arguments) {
    if (PyObject *const annotated = job.integer_parameters().ptr())
        for (Py_ssize_t index = PyTuple_Size(annotated); index-- != 0;)
            apply_annotation(PyTuple_GetItem(annotated, index), arguments);
    for (detail::TracedArgument &argument : arguments) {
        if (!is_integer_argument(argument))
            continue;
        const IntegerArgument integer = integer_in(argument.raw);
        argument.identity[0] = static_cast<std::uint64_t>(integer.is_negative ? Sign::negative : Sign::not_negative);
        if (argument.raw.passed != detail::Passed::number || argument.raw.type->scalar != Scalar::i64)
            continue;
        if (integer.fits(type_of<std::int32_t>()))
            argument.raw.type = &type_of<std::int32_t>();
        else if (integer.fits(type_of<std::uint32_t>()))
            argument.raw.type = &type_of<std::uint32_t>();
    }
}

} // namespace hotkern::python
