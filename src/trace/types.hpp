#pragma once

#include <hotkern/type.hpp>

namespace hotkern::trace {

/// The one Type that stands for all that are equal to `type`. Any struct comes out with members.
const Type &canonical(const Type &type);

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

/// What arithmetic makes of it: narrow integers become int, and halves float.
constexpr Scalar promoted(Scalar scalar) {
    return scalar < Scalar::i32 ? Scalar::i32 : is_half(scalar) ? Scalar::f32 : scalar;
}

constexpr bool is_scalar(const Type &type) {
    return type.kind == TypeKind::scalar;
}

constexpr bool is_integer(const Type &type) {
    return is_scalar(type) && !is_floating(type.scalar);
}

constexpr bool has_lanes(const Type &type) {
    return type.kind == TypeKind::vector || type.kind == TypeKind::complex;
}

Scalar unsigned_of_size(std::size_t bytes);

/// How many dimensions an array member has; 0 for any other.
unsigned rank_of(const Member &member);

} // namespace hotkern::trace
