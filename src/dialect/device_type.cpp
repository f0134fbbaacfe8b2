#include "dialect/device_type.hpp"

#include "support/text.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::dialect {

namespace {

std::string cuda_scalar_name(Scalar scalar) {
    constexpr const char *names[] = {
        "void",           "bool",          "signed char",  "unsigned char", "short",
        "unsigned short", "int",           "unsigned int", "long long",     "unsigned long long",
        "__half",         "__nv_bfloat16", "float",        "double"};
    return names[static_cast<std::size_t>(scalar)];
}

/// Empty if CUDA has no such vector.
std::string cuda_vector_name(Scalar scalar, unsigned lanes) {
    if (scalar == Scalar::f16 || scalar == Scalar::bf16)
        return lanes == 2 ? cuda_scalar_name(scalar) + "2" : "";
    if (lanes > 4 || scalar == Scalar::boolean)
        return "";
    const bool is_long = scalar == Scalar::i64 || scalar == Scalar::u64;
    return fmt::format("{}{}{}", to_string(type_of(scalar)), is_long ? "long" : "", lanes);
}

std::string member_declaration(const Member &member, Language language, const StructNamer &name_of) {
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

    if (language == Language::opencl && (type.scalar == Scalar::f16 || type.scalar == Scalar::bf16))
        type.scalar = Scalar::u16;
    const std::uint32_t stored_lanes = type.size / type_of(type.scalar).size;
    if (!extents.empty() && language == Language::cuda)
        type.lanes = static_cast<std::uint8_t>(stored_lanes); // keeps the host's stride for vectors of three
    const bool has_vector = language == Language::cuda ? !cuda_vector_name(type.scalar, type.lanes).empty()
                                                       : type.lanes != 3 || stored_lanes == 4;
    if (type.lanes > 1 && !has_vector)
        return fmt::format("{} {}{}[{}]", device_type_name(type_of(type.scalar), language), member.name, extents,
                           stored_lanes);
    return fmt::format("{} {}{}", device_type_name(type_of(type.scalar, type.lanes), language), member.name, extents);
}

void add_declarations(const Type &type, Language language, std::vector<const Type *> &declared, std::string &text) {
    if (type.name == nullptr)
        throw ArgumentError(
            fmt::format("cannot declare '{}' for the device: describe it with HOTKERN_STRUCT", to_string(type)));
    if (std::find(declared.begin(), declared.end(), &type) != declared.end())
        return;
    declared.push_back(&type);
    for (std::uint32_t index = 0; index < type.member_count; ++index)
        if (type.members[index].type->name != nullptr)
            add_declarations(*type.members[index].type, language, declared, text);
    text += declare_struct(type, type.name, language);
}

} // namespace

std::string device_type_name(const Type &type, Language language) {
    if (type.name != nullptr)
        return type.name;
    std::string name;
    if (type.kind == TypeKind::structure && type.scalar == Scalar::none)
        name = "";
    else if (language == Language::cuda)
        name = type.lanes > 1 ? cuda_vector_name(type.scalar, type.lanes) : cuda_scalar_name(type.scalar);
    else if (type.scalar != Scalar::bf16)
        name = to_string(
            type_of(type.scalar == Scalar::boolean ? Scalar::u8 : type.scalar, std::max<unsigned>(type.lanes, 1)));
    if (name.empty())
        throw ArgumentError(fmt::format("{} has no type for the host's {}",
                                        language == Language::cuda ? "CUDA" : "OpenCL", to_string(type)));
    return name;
}

std::string cuda_headers_for(std::string_view declarations) {
    const char *half_header = support::contains(declarations, "__half") ? "#include <cuda_fp16.h>\n" : "";
    const char *bfloat_header = support::contains(declarations, "__nv_bfloat16") ? "#include <cuda_bf16.h>\n" : "";
    return std::string(half_header) + bfloat_header;
}

std::uint32_t device_alignment(const Type &type) {
    std::uint32_t alignment = type.kind == TypeKind::complex ? type.size : type.alignment;
    for (std::uint32_t index = 0; index < type.member_count; ++index)
        alignment = std::max(alignment, device_alignment(*type.members[index].type));
    return alignment;
}

std::vector<StructSlot> struct_slots(const Type &type, Language language) {
    std::vector<Member> members(type.members, type.members + type.member_count);
    std::sort(members.begin(), members.end(), [](const Member &a, const Member &b) { return a.offset < b.offset; });

    std::vector<StructSlot> slots;
    std::size_t end = 0;
    // A gap is spelt out only where alignment does not make it, so that initialiser lists work as on the host.
    const auto advance_to = [&](std::size_t offset, std::size_t alignment) {
        if (offset >= end + alignment)
            slots.push_back({{.offset = static_cast<std::uint32_t>(end)}, offset - end});
    };
    for (const Member &member : members) {
        const Type &held = *member.type;
        advance_to(member.offset, held.alignment);
        slots.push_back({member});
        end = member.offset + held.size * member.count();
        if (language == Language::cuda && held.kind == TypeKind::vector && held.lanes == 3 && member.extents[0] == 0 &&
            !cuda_vector_name(held.scalar, 3).empty())
            end -= held.size / 4;
    }
    advance_to(type.size, type.alignment);
    return slots;
}

std::string declare_struct(const Type &type, const std::string &name, Language language, const StructNamer &name_of) {
    std::string body;
    for (const auto &[member, gap] : struct_slots(type, language)) {
        if (gap != 0) {
            body += fmt::format("    unsigned char hotkern_gap_{}[{}];\n", member.offset, gap);
            continue;
        }
        const bool needs_alignment = language == Language::cuda && member.type->kind == TypeKind::vector;
        body += fmt::format("    {}{};\n", needs_alignment ? fmt::format("__align__({}) ", member.type->alignment) : "",
                            member_declaration(member, language, name_of));
    }

    if (language == Language::opencl)
        return fmt::format("typedef struct __attribute__((aligned({1}))) {0} {{\n{2}}} {0};\n", name, type.alignment,
                           body);
    return fmt::format("{}struct __align__({}) {} {{\n{}}};\n", cuda_headers_for(body), device_alignment(type), name,
                       body);
}

std::string declare_structs(const std::vector<const Type *> &types, Language language) {
    std::vector<const Type *> declared;
    std::string text;
    for (const Type *type : types) {
        if (type == nullptr)
            throw ArgumentError("a struct to declare for the device is null: take the list from types_of<...>()");
        add_declarations(*type, language, declared, text);
    }
    return text;
}

} // namespace hotkern::dialect
