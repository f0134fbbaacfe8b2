#include "dialect/types.hpp"

#include "dialect/scalars.hpp"
#include "support/text.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hotkern::dialect {

namespace {

std::string member_declaration(const Member &member, const Dialect &dialect, const StructNamer &name_of) {
    Type type = *member.type;
    std::string extents;
    for (const std::uint32_t extent : member.extents)
        if (extent != 0)
            extents += fmt::format("[{}]", extent);
    if (type.name != nullptr)
        return fmt::format("{} {}{}", name_of != nullptr ? name_of(*member.type) : type.name, member.name, extents);
    if (type.scalar == Scalar::none)
        throw ArgumentError(fmt::format("cannot declare the member '{}' for the device: it is a pointer, or a struct "
                                        "that HOTKERN_STRUCT has not described",
                                        member.name));

    if (is_half(type.scalar) && !dialect.has_half_members())
        type.scalar = storage_of(type.scalar);
    const std::uint32_t stored_lanes = type.size / type_of(type.scalar).size;
    if (!extents.empty() && !dialect.pads_three_lanes())
        type.lanes = static_cast<std::uint8_t>(stored_lanes); // keeps the host's stride for vectors of three
    const bool would_grow = type.lanes == 3 && stored_lanes == 3 && dialect.pads_three_lanes();
    const bool has_vector = !would_grow && !dialect.vector_name(type.scalar, type.lanes).empty();
    if (type.lanes > 1 && !has_vector)
        return fmt::format("{} {}{}[{}]", type_name(type_of(type.scalar), dialect), member.name, extents, stored_lanes);
    return fmt::format("{} {}{}", type_name(type_of(type.scalar, type.lanes), dialect), member.name, extents);
}

thread_local bool without_packing = false;

/// Whether a device would put a member elsewhere, or make the struct larger, unless it is told not to.
bool is_packed(const Type &type) {
    return !without_packing && std::any_of(type.members, type.members + type.member_count, [&](const Member &member) {
        const std::uint32_t alignment = device_alignment(*member.type);
        return member.offset % alignment != 0 || type.size % alignment != 0;
    });
}

void add_declarations(const Type &type, const Dialect &dialect, std::vector<const Type *> &declared,
                      std::string &text) {
    if (type.name == nullptr)
        throw ArgumentError(
            fmt::format("cannot declare '{}' for the device: describe it with HOTKERN_STRUCT", to_string(type)));
    if (std::find(declared.begin(), declared.end(), &type) != declared.end())
        return;
    declared.push_back(&type);
    for (std::uint32_t index = 0; index < type.member_count; ++index)
        if (type.members[index].type->name != nullptr)
            add_declarations(*type.members[index].type, dialect, declared, text);
    text += declare_struct(type, type.name, dialect);
}

} // namespace

std::string type_name(const Type &type, const Dialect &dialect) {
    if (type.name != nullptr)
        return type.name;
    const bool is_opaque = type.kind == TypeKind::structure && type.scalar == Scalar::none;
    std::string name = is_opaque        ? ""
                       : type.lanes > 1 ? dialect.vector_name(type.scalar, type.lanes)
                                        : dialect.scalar_name(type.scalar);
    if (name.empty())
        throw ArgumentError(fmt::format("{} has no type for the host's {}", dialect.title(), to_string(type)));
    return name;
}

std::string vector_word(Scalar scalar, unsigned lanes) {
    return fmt::format("{}{}{}", word_for(scalar), has_64_bits(scalar) && !is_floating(scalar) ? "long" : "", lanes);
}

std::uint32_t device_alignment(const Type &type) {
    std::uint32_t alignment = type.kind == TypeKind::complex ? type.size : type.alignment;
    if (is_packed(type))
        return alignment;
    for (std::uint32_t index = 0; index < type.member_count; ++index)
        alignment = std::max(alignment, device_alignment(*type.members[index].type));
    return alignment;
}

WithoutPacking::WithoutPacking() : outer_(std::exchange(without_packing, true)) {}

WithoutPacking::~WithoutPacking() {
    without_packing = outer_;
}

std::string gap_name(const StructSlot &slot) {
    return fmt::format("hotkern_gap_{}", slot.member.offset);
}

void require_identifier(std::string_view name, std::string_view what) {
    // Compilers take letters beyond ASCII, and refuse the other characters there by themselves.
    const auto may_be_in_name = [](char c) { return support::is_identifier_character(c) || (c & 0x80) != 0; };
    if (name.empty() || support::is_digit(name[0]) || !std::all_of(name.begin(), name.end(), may_be_in_name))
        throw ArgumentError(fmt::format("'{}' cannot be the name of {} in device code. Use only letters, digits and "
                                        "underscores, and no digit first",
                                        name, what));
}

std::vector<StructSlot> struct_slots(const Type &type, const Dialect &dialect) {
    std::vector<Member> members(type.members, type.members + type.member_count);
    std::sort(members.begin(), members.end(), [](const Member &a, const Member &b) { return a.offset < b.offset; });

    std::vector<StructSlot> slots;
    std::size_t end = 0;
    const bool packed = is_packed(type);
    // A gap is spelt out only where alignment does not make it, so that initialiser lists work as on the host.
    const auto advance_to = [&](std::size_t offset, std::size_t alignment) {
        if (offset >= end + (packed ? 1 : alignment))
            slots.push_back({{.offset = static_cast<std::uint32_t>(end)}, offset - end});
    };
    for (const Member &member : members) {
        const Type &held = *member.type;
        advance_to(member.offset, held.alignment);
        slots.push_back({member});
        end = member.offset + held.size * member.count();
        if (!dialect.pads_three_lanes() && held.kind == TypeKind::vector && held.lanes == 3 && member.extents[0] == 0 &&
            !dialect.vector_name(held.scalar, 3).empty())
            end -= held.size / 4;
    }
    advance_to(type.size, type.alignment);
    return slots;
}

std::string declare_struct(const Type &type, const std::string &name, const Dialect &dialect,
                           const StructNamer &name_of) {
    require_identifier(type.name, "a struct");
    const bool packed = is_packed(type);
    std::string body;
    for (const StructSlot &slot : struct_slots(type, dialect)) {
        const Member &member = slot.member;
        if (slot.gap != 0) {
            body += fmt::format("    unsigned char {}[{}];\n", gap_name(slot), slot.gap);
            continue;
        }
        require_identifier(member.name, "a member of " + to_string(type));
        const bool needs_alignment = member.type->kind == TypeKind::vector && !packed;
        body += fmt::format("    {}{}{};\n", needs_alignment ? dialect.vector_alignment(member.type->alignment) : "",
                            member_declaration(member, dialect, name_of), packed ? " __attribute__((packed))" : "");
    }
    return dialect.declare_struct(name, body, type);
}

std::string declare_structs(const std::vector<const Type *> &types, const Dialect &dialect) {
    std::vector<const Type *> declared;
    std::string text;
    for (const Type *type : types) {
        if (type == nullptr)
            throw ArgumentError("a struct to declare for the device is null: take the list from types_of<...>()");
        add_declarations(*type, dialect, declared, text);
    }
    return text;
}

} // namespace hotkern::dialect
