#pragma once

#include "dialect/dialect.hpp"

#include <hotkern/type.hpp>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

// Host types as device code spells and declares them.

namespace hotkern::dialect {

/// Such as "uint", "unsigned int", "float2" (a complex number too) or a described struct's name. It may need
/// `Dialect::includes_for`. Throws ArgumentError for a type that has no name there.
std::string type_name(const Type &type, const Dialect &dialect);

/// A member of a struct's declaration, or `gap` bytes at `member.offset` that the declaration spells out.
struct StructSlot {
    Member member;
    std::size_t gap = 0;
};

/// While one lives, this thread declares no struct as packed, as the first release did. That finds its bundles'
/// entries.
class WithoutPacking {
public:
    WithoutPacking();
    WithoutPacking(const WithoutPacking &) = delete;
    WithoutPacking &operator=(const WithoutPacking &) = delete;
    ~WithoutPacking();

private:
    bool outer_;
};

/// The name of the member that fills a gap.
std::string gap_name(const StructSlot &slot);

/// Throws ArgumentError unless `name` is a C identifier. `what` says whose name it is, as "a member of struct Body".
void require_identifier(std::string_view name, std::string_view what);

/// In the order of the declaration.
std::vector<StructSlot> struct_slots(const Type &type, const Dialect &dialect);

using StructNamer = std::function<std::string(const Type &)>;

/// Declares one described struct under `name`, with the host's layout. `name_of` names a member that is a described
/// struct itself. Where a language has no members of half precision, they are declared as their 16 bits.
std::string declare_struct(const Type &type, const std::string &name, const Dialect &dialect,
                           const StructNamer &name_of = {});

/// Declares described structs and those that they hold, each once, under their own names.
std::string declare_structs(const std::vector<const Type *> &types, const Dialect &dialect);

/// One word for a vector, such as "float3" or "longlong2", that can be part of a name.
std::string vector_word(Scalar scalar, unsigned lanes);

/// What a device needs for the host's type: more than the host where it holds a complex number, which is a vector.
std::uint32_t device_alignment(const Type &type);

} // namespace hotkern::dialect
