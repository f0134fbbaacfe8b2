#pragma once

#include <hotkern/type.hpp>

#include <cstddef>

// Facts about number types that hold in every device language.

namespace hotkern::dialect {

constexpr bool is_floating(Scalar scalar) {
    return scalar >= Scalar::f16;
}

constexpr bool is_half(Scalar scalar) {
    return scalar == Scalar::f16 || scalar == Scalar::bf16;
}

constexpr bool is_unsigned(Scalar scalar) {
    return scalar == Scalar::boolean || scalar == Scalar::u8 || scalar == Scalar::u16 || scalar == Scalar::u32 ||
           scalar == Scalar::u64;
}

constexpr bool is_signed(Scalar scalar) {
    return scalar != Scalar::none && !is_unsigned(scalar);
}

constexpr bool has_64_bits(Scalar scalar) {
    return scalar == Scalar::i64 || scalar == Scalar::u64 || scalar == Scalar::f64;
}

constexpr bool has_lanes(const Type &type) {
    return type.kind == TypeKind::vector || type.kind == TypeKind::complex;
}

constexpr Scalar unsigned_of_size(std::size_t bytes) {
    return bytes == 1 ? Scalar::u8 : bytes == 2 ? Scalar::u16 : bytes == 4 ? Scalar::u32 : Scalar::u64;
}

/// The integer that stands for a bool or a half where a language cannot store those. Any other type stays.
constexpr Scalar storage_of(Scalar scalar) {
    return scalar == Scalar::boolean ? Scalar::u8 : is_half(scalar) ? Scalar::u16 : scalar;
}

} // namespace hotkern::dialect
