#include "trace/spelling.hpp"

#include "trace/types.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <vector>

namespace hotkern::trace {

std::string Spelling::struct_type(const Type &type) {
    if (const auto known = structs_.find(&type); known != structs_.end())
        return known->second;
    std::vector<Member> members(type.members, type.members + type.member_count);
    std::sort(members.begin(), members.end(), [](const Member &a, const Member &b) { return a.offset < b.offset; });
    std::string text;
    std::size_t end = 0;
    // Gaps are spelled out, so the layout is the host's, and members that were not described are copied too.
    const auto pad_to = [&](std::size_t offset) {
        if (offset != end)
            text += fmt::format("    {} hk_gap{}[{}];\n", this->type(Scalar::u8), end, offset - end);
    };
    for (const Member &member : members) {
        const Type &held = canonical(*member.type);
        if (member.offset < end || member.offset % held.alignment != 0 || held.alignment > type.alignment)
            throw ArgumentError(fmt::format("the member {} of {} overlaps another or is not aligned. A traced kernel "
                                            "takes no packed struct and no union",
                                            member.name, to_string(type)));
        pad_to(member.offset);
        std::string name = stored_type(held);
        if (held.kind == TypeKind::complex && needs(name = "hk_complex_" + dialect::word_for(held.scalar)))
            declare_struct(name, fmt::format("    {} x, y;\n", dialect::word_for(held.scalar)), held.alignment);
        text += fmt::format("    {} {}", name, safe_name(member.name));
        for (unsigned axis = 0; axis != rank_of(member); ++axis)
            text += fmt::format("[{}]", member.extents[axis]);
        text += ";\n";
        end = member.offset + held.size * member.count();
    }
    pad_to(type.size);
    return structs_[&type] = declare_struct(names_.like(type.name + std::string("_struct")), text, type.alignment);
}

std::string Spelling::type(const Type &type) {
    return type.kind == TypeKind::structure ? struct_type(type) : has_lanes(type) ? vector(type) : scalar(type.scalar);
}

std::string Spelling::stored_type(const Type &type) {
    return this->type(&type == &type_of(Scalar::boolean) ? type_of(Scalar::u8) : type);
}

std::string Spelling::zero(const Type &type) {
    return is_scalar(type) ? constant(type.scalar, 0) : dialect_.zero(type, this->type(type));
}

} // namespace hotkern::trace
