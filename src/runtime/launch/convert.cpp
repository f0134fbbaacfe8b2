#include "runtime/launch/convert.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace hotkern::runtime {

namespace {

__extension__ using WideInteger = __int128;

template <class T>
T load_as(const void *bytes, std::size_t index = 0) {
    T value;
    std::memcpy(static_cast<void *>(&value), static_cast<const char *>(bytes) + index * sizeof(T), sizeof(T));
    return value;
}

bool is_integer_scalar(Scalar scalar) {
    return scalar >= Scalar::boolean && scalar <= Scalar::u64;
}

bool is_signed_scalar(Scalar scalar) {
    return scalar == Scalar::i8 || scalar == Scalar::i16 || scalar == Scalar::i32 || scalar == Scalar::i64;
}

WideInteger load_integer(const void *bytes, Scalar scalar) {
    switch (scalar) {
    case Scalar::i8:
        return load_as<std::int8_t>(bytes); // NOLINT(bugprone-signed-char-misuse): a number, not a character
    case Scalar::i16:
        return load_as<std::int16_t>(bytes);
    case Scalar::u16:
        return load_as<std::uint16_t>(bytes);
    case Scalar::i32:
        return load_as<std::int32_t>(bytes);
    case Scalar::u32:
        return load_as<std::uint32_t>(bytes);
    case Scalar::i64:
        return load_as<std::int64_t>(bytes);
    case Scalar::u64:
        return load_as<std::uint64_t>(bytes);
    default:
        return load_as<std::uint8_t>(bytes);
    }
}

double load_real(const void *bytes, Scalar scalar, std::size_t lane) {
    switch (scalar) {
    case Scalar::f16:
        return load_as<Half>(bytes, lane);
    case Scalar::bf16:
        return load_as<BFloat16>(bytes, lane);
    case Scalar::f32:
        return load_as<float>(bytes, lane);
    default:
        return load_as<double>(bytes, lane);
    }
}

void store_real(void *bytes, Scalar scalar, std::size_t lane, double value) {
    const auto store = [&](auto narrowed) {
        std::memcpy(static_cast<char *>(bytes) + lane * sizeof narrowed, &narrowed, sizeof narrowed);
    };
    if (scalar == Scalar::f16)
        store(Half(value).bits);
    else if (scalar == Scalar::bf16)
        store(BFloat16(value).bits);
    else if (scalar == Scalar::f32)
        store(static_cast<float>(value));
    else
        store(value);
}

Converted store_integer(WideInteger value, const Type &to, void *out) {
    const bool is_signed = is_signed_scalar(to.scalar);
    const WideInteger limit = to.scalar == Scalar::boolean ? 2 : WideInteger{1} << (8 * to.size - (is_signed ? 1 : 0));
    if (value >= limit || value < (is_signed ? -limit : 0))
        return Converted::out_of_range;
    static_assert(std::endian::native == std::endian::little, "a narrower integer is the first bytes of a wider one");
    const auto bits = static_cast<std::uint64_t>(value);
    std::memcpy(out, &bits, sizeof bits);
    return Converted::done;
}

} // namespace

Converted convert_number(const detail::RawArgument &argument, const Type &to, void *out) {
    const Type &from = *argument.type;
    const bool from_complex = from.kind == TypeKind::complex;
    if (argument.passed == detail::Passed::exact_value || (from.kind != TypeKind::scalar && !from_complex))
        return Converted::refused;
    const bool from_integer = is_integer_scalar(from.scalar);
    if (is_integer_scalar(to.scalar))
        return from_integer && to.kind == TypeKind::scalar
                   ? store_integer(load_integer(argument.data, from.scalar), to, out)
                   : Converted::refused;

    const bool may_round = argument.passed == detail::Passed::number;
    const bool to_pair = to.lanes == 2 && to.kind != TypeKind::structure;
    if (to.kind == TypeKind::scalar ? from_complex : !to_pair || !(from_complex || may_round))
        return Converted::refused;
    if (!from_integer && !may_round && type_of(to.scalar).size <= type_of(from.scalar).size)
        return Converted::refused;

    unsigned char result[16] = {};
    for (std::size_t lane = 0; lane < from.lanes; ++lane) {
        const WideInteger integer = from_integer ? load_integer(argument.data, from.scalar) : 0;
        const double value = from_integer ? static_cast<double>(integer) : load_real(argument.data, from.scalar, lane);
        store_real(result, to.scalar, lane, value);
        const double stored = load_real(result, to.scalar, lane);
        if (std::isinf(stored) && !std::isinf(value))
            return Converted::out_of_range;
        if (from_integer && !may_round && static_cast<WideInteger>(stored) != integer)
            return Converted::inexact;
    }
    std::memcpy(out, result, sizeof result);
    return Converted::done;
}

Converted convert_number(const detail::RawArgument &argument, Float8Format to, void *out) {
    double wide[2] = {};
    if (argument.passed != detail::Passed::number ||
        convert_number(argument, type_of(Scalar::f64), wide) != Converted::done)
        return Converted::refused;
    const double value = wide[0];
    const std::uint8_t bits = detail::float8_bits(to, value);
    const float stored = detail::float8_value(to, bits);
    if (std::isnan(stored) != std::isnan(value) || std::isinf(stored) != std::isinf(value))
        return Converted::out_of_range;
    std::memcpy(out, &bits, sizeof bits);
    return Converted::done;
}

std::uint64_t largest_unchanged(const Type &from, const Type &to) {
    if (!is_integer_scalar(from.scalar) || from.size != 8 || !is_integer_scalar(to.scalar) ||
        to.scalar == Scalar::boolean)
        return 0;
    return UINT64_MAX >> (64 - 8 * to.size + (is_signed_scalar(to.scalar) || to.size == 8 ? 1 : 0));
}

long double read_scalar(Scalar scalar, const void *bytes) {
    return scalar >= Scalar::f16 ? load_real(bytes, scalar, 0) : static_cast<long double>(load_integer(bytes, scalar));
}

std::string number_text(const detail::RawArgument &argument) {
    const Scalar scalar = argument.type->scalar;
    if (!is_integer_scalar(scalar)) {
        const std::string text = fmt::format("{}", load_real(argument.data, scalar, 0));
        return text.find_first_of(".en") == std::string::npos ? text + ".0" : text; // 8.0 must not read as an integer
    }
    const WideInteger value = load_integer(argument.data, scalar);
    return value < 0 ? std::to_string(static_cast<std::int64_t>(value))
                     : std::to_string(static_cast<std::uint64_t>(value));
}

} // namespace hotkern::runtime

void hotkern::detail::require_fit(long double number, const Type &type) {
    unsigned char unused[8];
    const bool fits = runtime::is_integer_scalar(type.scalar)
                          ? std::fabs(number) <= 0x1p64L && number == std::trunc(number) &&
                                runtime::store_integer(static_cast<runtime::WideInteger>(number), type, unused) ==
                                    runtime::Converted::done
                          : type.scalar != Scalar::f32 || !std::isfinite(number) || std::fabs(number) < 0x1.ffffffp127L;
    if (!fits)
        throw ArgumentError(
            fmt::format("fill: {} is no value of {}. Cast it if you mean it to be cut", number, to_string(type)));
}
