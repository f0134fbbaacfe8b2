#pragma once

#include "dialect/scalars.hpp"

#include <hotkern/type.hpp>

namespace hotkern::trace {

/// The one Type that stands for all that are equal to `type`. Any struct comes out with members.
const Type &canonical(const Type &type);

using dialect::has_lanes;
using dialect::is_floating;
using dialect::is_half;
using dialect::is_unsigned;
using dialect::unsigned_of_size;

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

/// How many dimensions an array member has; 0 for any other.
unsigned rank_of(const Member &member);

} // namespace hotkern::trace
