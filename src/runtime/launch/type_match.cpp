#include "runtime/launch/type_match.hpp"

#include <algorithm>
#include <span>

namespace hotkern::runtime {

namespace {

bool scalar_fits(Scalar host, Scalar device) {
    // OpenCL has no bool in memory that the host shares.
    return host == device || (host == Scalar::boolean && (device == Scalar::u8 || device == Scalar::i8));
}

/// Whether a struct, as far as it is described, holds only numbers that can be the lanes of a vector of `scalar`.
bool may_hold_lanes_of(const Type &host, Scalar scalar) {
    const std::span members(host.members, host.member_count);
    return std::all_of(members.begin(), members.end(), [&](const Member &member) {
        const Type &type = *member.type;
        return type.scalar != Scalar::none ? scalar_fits(type.scalar, scalar) : may_hold_lanes_of(type, scalar);
    });
}

} // namespace

bool same_type(const Type &a, const Type &b) {
    if (a.name != nullptr || b.name != nullptr)
        return a.members == b.members && a.name == b.name;
    return a.kind == b.kind && a.scalar == b.scalar && a.lanes == b.lanes && a.size == b.size;
}

bool type_fits(const Type &host, const Type &device, Held held) {
    if (host.size == 0 || device.size == 0)
        return held == Held::in_array;
    const bool same_size = host.size == device.size;
    if (device.kind == TypeKind::untyped)
        return same_size;
    if (device.kind == TypeKind::structure)
        return same_size && host.kind != TypeKind::scalar;
    if (host.scalar == Scalar::none) // CUDA's own __half is such a struct
        return same_size && (device.scalar == Scalar::f16 || device.scalar == Scalar::bf16 ||
                             (device.lanes > 1 && may_hold_lanes_of(host, device.scalar)));
    if (!scalar_fits(host.scalar, device.scalar))
        return false;
    if (device.lanes == 3) // cl_float3 is cl_float4 on the host
        return same_size ? host.lanes >= 3 : host.lanes == 3 && host.size > device.size && held == Held::alone;
    return same_size;
}

} // namespace hotkern::runtime
