#include "runtime/launch/type_match.hpp"

#include "runtime/launch/minifloat.hpp"

#include <algorithm>
#include <span>

namespace hotkern::runtime {

namespace {

bool scalar_fits(Scalar host, Scalar device) {
    // OpenCL has no bool in memory that the host shares.
    return host == device || (host == Scalar::boolean && (device == Scalar::u8 || device == Scalar::i8));
}

/// Marks the lanes of the vector `device` that the struct `host` holds at `base`. False if it holds anything else.
bool mark_lanes(const Type &host, std::size_t base, const Type &device, std::vector<bool> &is_held) {
    const std::size_t lane_size = type_of(device.scalar).size;
    if (host.member_count == 0) {
        const bool fits = host.scalar != Scalar::none
                              ? scalar_fits(host.scalar, device.scalar)
                              : (host.readable_as >> static_cast<unsigned>(device.scalar) & 1U) != 0;
        const std::size_t count = host.scalar != Scalar::none ? host.lanes : host.size / lane_size;
        if (!fits || base % lane_size != 0)
            return false;
        for (std::size_t lane = base / lane_size; lane < std::min(base / lane_size + count, is_held.size()); ++lane)
            is_held[lane] = true;
        return true;
    }
    const std::vector<std::string> names = lane_names(device);
    for (const Member &member : std::span(host.members, host.member_count)) {
        // A member with a lane's name must be that lane.
        const auto named = static_cast<std::size_t>(std::find(names.begin(), names.end(), member.name) - names.begin());
        if (named != names.size() && host.size == device.size && member.offset != named % device.lanes * lane_size)
            return false;
        for (std::size_t index = 0; index < member.count(); ++index)
            if (!mark_lanes(*member.type, base + member.offset + index * member.type->size, device, is_held))
                return false;
    }
    return true;
}

/// For a host struct and a device's number or vector of its size.
bool holds_lanes_of(const Type &host, const Type &device) {
    if (device.lanes == 1) // only a wrapper of a 16-bit number stands for one
        return device.size == 2 && host.member_count == 1 && host.members[0].type->scalar == device.scalar;
    std::vector<bool> is_held(device.lanes);
    return mark_lanes(host, 0, device, is_held) && std::find(is_held.begin(), is_held.end(), false) == is_held.end();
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
    if (host.scalar == Scalar::none)
        return same_size && holds_lanes_of(host, device);
    if (!scalar_fits(host.scalar, device.scalar))
        return false;
    if (device.lanes == 3) // cl_float3 is cl_float4 on the host
        return same_size ? host.lanes >= 3 : host.lanes == 3 && host.size > device.size && held == Held::alone;
    // In an array, CUDA's float4 is the way to read vectors of three with OpenCL's stride.
    return same_size && (host.lanes >= device.lanes || held == Held::in_array);
}

bool type_fits(const Type &host, const Parameter &device, Held held) {
    if (is_minifloat(host))
        return minifloat_fits(host, device);
    if (const Scalar format = short_float_format_of(device); format != Scalar::none && host.lanes == 1)
        return host.scalar == format;
    return type_fits(host, device.type, held);
}

std::vector<std::string> lane_names(const Type &type) {
    if (type.lanes == 2)
        return {"x", "y", "s0", "s1", "re", "im", "real", "imag", "r", "i"};
    if (type.lanes == 3)
        return {"x", "y", "z"};
    std::vector<std::string> names;
    if (type.lanes == 4)
        names = {"x", "y", "z", "w"};
    for (unsigned lane = 0; lane < type.lanes; ++lane)
        names.push_back("s" + std::to_string(lane));
    return names;
}

} // namespace hotkern::runtime
