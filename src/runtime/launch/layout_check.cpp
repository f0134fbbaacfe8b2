#include "runtime/launch/layout_check.hpp"

#include "dialect/types.hpp"
#include "runtime/launch/refusal.hpp"
#include "runtime/launch/type_match.hpp"
#include "support/log.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::runtime {

namespace {

struct FlatMember {
    std::string path;
    std::size_t offset = 0;
    const Member *member = nullptr;
};

/// Inner members come before the struct that holds them, so that the innermost difference is the one named.
void flatten_members(const Type &type, const std::string &prefix, std::size_t base, std::vector<FlatMember> &flat) {
    for (const Member &member : std::span(type.members, type.member_count)) {
        std::string first_element = prefix + member.name;
        for (const std::uint32_t extent : member.extents)
            first_element += extent != 0 ? "[0]" : "";
        flatten_members(*member.type, first_element + ".", base + member.offset, flat);
        flat.push_back({prefix + member.name, base + member.offset, &member});
    }
}

/// True too where either is not known.
bool stores_alike(Scalar host, Scalar device) {
    const bool is_stored_as_bits = (host == Scalar::f16 || host == Scalar::bf16) && device == Scalar::u16;
    return is_stored_as_bits || type_fits(type_of(host), type_of(device), Held::in_array);
}

/// Empty if they agree.
std::string member_difference(const FlatMember &host, const backend::Layout::Member &device) {
    const Type &type = *host.member->type;
    if (host.offset != device.offset)
        return fmt::format("member '{}' is at offset {} on the host and {} on the device", host.path, host.offset,
                           device.offset);
    const std::size_t size = type.size * host.member->count();
    // A Half is declared as ushort where a struct cannot hold a half.
    const bool is_stored_half = type.scalar == Scalar::f16 && device.type.scalar == Scalar::u16;
    const bool by_size = host.member->extents[0] != 0 || is_stored_half;
    if ((by_size || device.type.kind == TypeKind::structure) && !stores_alike(type.scalar, device.type.scalar))
        return fmt::format("member '{}' holds {} on the host and {} on the device", host.path,
                           to_string(type_of(type.scalar)), to_string(type_of(device.type.scalar)));
    if (by_size ? size == device.type.size : type_fits(type, device.type, Held::alone))
        return "";
    if (by_size)
        return fmt::format("member '{}' has {} bytes on the host and {} on the device", host.path, size,
                           device.type.size);
    return fmt::format("member '{}' is {} on the host and {} on the device{}", host.path, to_string(type),
                       to_string(device.type), size_remark(type, device.type));
}

std::string first_difference(const DeviceKernel &kernel, std::size_t parameter, const Type &host) {
    const Parameter &wanted = kernel.signature->parameters[parameter];
    std::vector<FlatMember> members;
    flatten_members(host, "", 0, members);
    backend::LayoutQuery query{kernel.signature->name, parameter, wanted.type_name, {}};
    for (const FlatMember &member : members)
        query.members.push_back(member.path);

    try {
        if (const std::optional<backend::Layout> layout = ask_layout(*kernel.artifact, query)) {
            for (std::size_t index = 0; index < members.size(); ++index)
                if (std::string found = member_difference(members[index], layout->members.at(index)); !found.empty())
                    return found;
        } else {
            support::warn_once(fmt::format("layout {}", host.name),
                               fmt::format("struct {} is checked by size and alignment alone: its members' offsets are "
                                           "not in the cache or a bundle, and no compiler may be used",
                                           host.name));
        }
    } catch (const backend::CompileFailure &failure) {
        return fmt::format("the device's struct lacks one of its members:\n{}", failure.what());
    }
    if (host.size != wanted.type.size)
        return fmt::format("it has {} bytes on the host and {} on the device", host.size, wanted.type.size);
    if (wanted.type.alignment != host.alignment && wanted.type.alignment != dialect::device_alignment(host))
        return fmt::format("its alignment is {} on the host and {} on the device", host.alignment,
                           wanted.type.alignment);
    return "";
}

} // namespace

void compare_layouts(const DeviceKernel &kernel, std::size_t parameter, const Type &host) {
    const Type &device = kernel.signature->parameters[parameter].type;
    if (device.kind != TypeKind::structure || device.size == 0)
        return;
    const std::lock_guard lock(kernel.mutex);
    if (kernel.checked_layouts.contains({parameter, &host}))
        return;
    if (const std::string difference = first_difference(kernel, parameter, host); !difference.empty())
        refuse(kernel, parameter,
               fmt::format("the host's {} is laid out differently: {}", to_string(host), difference));
    kernel.checked_layouts.emplace(parameter, &host);
}

} // namespace hotkern::runtime
