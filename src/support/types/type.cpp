#include <hotkern/error.hpp>
#include <hotkern/type.hpp>

#include "support/forever.hpp"
#include "support/serial.hpp"

#include <fmt/core.h>

#include <array>
#include <list>
#include <map>
#include <mutex>

namespace hotkern {

namespace {

struct ScalarFacts {
    const char *name;
    std::uint32_t size;
};

constexpr ScalarFacts scalar_facts[] = {{"void", 0},   {"bool", 1},     {"char", 1},  {"uchar", 1}, {"short", 2},
                                        {"ushort", 2}, {"int", 4},      {"uint", 4},  {"long", 8},  {"ulong", 8},
                                        {"half", 2},   {"bfloat16", 2}, {"float", 4}, {"double", 8}};
constexpr unsigned lane_counts[] = {1, 2, 3, 4, 8, 16};

constexpr auto built_in_types = [] {
    std::array<std::array<Type, std::size(lane_counts)>, std::size(scalar_facts)> types{};
    for (std::size_t scalar = 1; scalar < types.size(); ++scalar)
        for (std::size_t index = 0; index < std::size(lane_counts); ++index) {
            const unsigned lanes = lane_counts[index];
            const std::uint32_t size = scalar_facts[scalar].size * (lanes == 3 ? 4 : lanes);
            types[scalar][index] = {lanes == 1 ? TypeKind::scalar : TypeKind::vector, static_cast<Scalar>(scalar),
                                    static_cast<std::uint8_t>(lanes), size, size};
        }
    return types;
}();

struct DescribedStruct {
    Type type;
    std::vector<Member> members;
    std::list<std::string> names;
};

struct DescribedStructs {
    std::mutex mutex;
    std::map<std::string, DescribedStruct> by_description;
    std::map<std::size_t, Type> opaque;
};

void check_member(const std::string &name, std::size_t size, const Member &member) {
    if (member.name == nullptr || member.type == nullptr || member.type->size == 0)
        throw ArgumentError(fmt::format("struct {}: every member needs a name and a type", name));
    if (member.offset > size || member.count() > (size - member.offset) / member.type->size)
        throw ArgumentError(fmt::format("struct {}: member '{}' lies outside its {} bytes", name, member.name, size));
}

} // namespace

std::string to_string(const Type &type) {
    const char *scalar = scalar_facts[static_cast<std::size_t>(type.scalar)].name;
    switch (type.kind) {
    case TypeKind::vector:
        return fmt::format("{}{}", scalar, type.lanes);
    case TypeKind::complex:
        return fmt::format("complex<{}>", scalar);
    case TypeKind::structure:
        if (type.name != nullptr)
            return fmt::format("struct {}", type.name);
        if (type.lanes == 1)
            return scalar;
        return type.scalar != Scalar::none ? fmt::format("struct of {} {}s", type.lanes, scalar)
                                           : fmt::format("struct of {} bytes", type.size);
    default:
        return scalar;
    }
}

const Type &type_of(Scalar scalar, unsigned lanes) {
    for (std::size_t index = 0; index < std::size(lane_counts); ++index)
        if (lane_counts[index] == lanes)
            return built_in_types.at(static_cast<std::size_t>(scalar))[index];
    throw ArgumentError(fmt::format("a vector has 2, 3, 4, 8 or 16 lanes, not {}", lanes));
}

const Type &complex_type_of(Scalar scalar) {
    static constexpr Type of_floats{TypeKind::complex, Scalar::f32, 2, 8, 4};
    static constexpr Type of_doubles{TypeKind::complex, Scalar::f64, 2, 16, 8};
    if (scalar != Scalar::f32 && scalar != Scalar::f64)
        throw ArgumentError("a complex number is of float or double, not of " + to_string(type_of(scalar)));
    return scalar == Scalar::f32 ? of_floats : of_doubles;
}

const Type &opaque_type(std::size_t size) {
    if (size == 0 || size > UINT32_MAX)
        throw ArgumentError(fmt::format("a value cannot have {} bytes", size));
    const auto bytes = static_cast<std::uint32_t>(size);
    auto &structs = support::forever<DescribedStructs>();
    const std::lock_guard lock(structs.mutex);
    return structs.opaque.try_emplace(size, Type{TypeKind::structure, Scalar::none, 0, bytes, 1}).first->second;
}

const Type &make_struct_type(const std::string &name, std::size_t size, std::size_t alignment,
                             const std::vector<Member> &members) {
    if (size == 0 || size > UINT32_MAX || alignment == 0 || size % alignment != 0)
        throw ArgumentError(fmt::format("struct {}: {} bytes aligned to {} is no layout", name, size, alignment));
    support::Writer description;
    description.text(name).number(size).number(alignment);
    for (const Member &member : members) {
        check_member(name, size, member);
        description.text(member.name).number(reinterpret_cast<std::uintptr_t>(member.type)).number(member.offset);
        for (const std::uint32_t extent : member.extents)
            description.number(extent);
    }

    auto &structs = support::forever<DescribedStructs>();
    const std::lock_guard lock(structs.mutex);
    const auto [place, is_new] = structs.by_description.try_emplace(description.take());
    DescribedStruct &described = place->second;
    if (is_new) {
        described.members = members;
        for (Member &member : described.members)
            member.name = described.names.emplace_back(member.name).c_str();
        // The device knows the struct without its namespaces.
        const char *plain_name = described.names.emplace_back(name.substr(name.rfind(':') + 1)).c_str();
        described.type = {TypeKind::structure,
                          Scalar::none,
                          0,
                          static_cast<std::uint32_t>(size),
                          static_cast<std::uint32_t>(alignment),
                          plain_name,
                          described.members.data(),
                          static_cast<std::uint32_t>(members.size())};
    }
    return described.type;
}

} // namespace hotkern
