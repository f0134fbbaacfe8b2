#pragma once

#include <hotkern/device_info.hpp>
#include <hotkern/type.hpp>

#include <functional>
#include <string>
#include <vector>

// Host types as OpenCL C and CUDA C++ spell them. `language` is never `portable`.

namespace hotkern::dialect {

/// Such as "uint", "unsigned int", "float2" (a complex number too) or a described struct's name. CUDA's `__half` needs
/// cuda_fp16.h. Throws ArgumentError for a type that has no name there.
std::string device_type_name(const Type &type, Language language);

/// A member of a struct's declaration, or `gap` bytes at `member.offset` that the declaration spells out.
struct StructSlot {
    Member member;
    std::size_t gap = 0;
};

/// In the order of the declaration.
std::vector<StructSlot> struct_slots(const Type &type, Language language);

using StructNamer = std::function<std::string(const Type &)>;

/// Declares one described struct under `name`, with the host's layout. `name_of` names a member that is a described
/// struct itself. On OpenCL a `Half` member is declared `ushort`, since not every device has members of `half`.
std::string declare_struct(const Type &type, const std::string &name, Language language,
                           const StructNamer &name_of = {});

/// Declares described structs and those that they hold, each once, under their own names.
std::string declare_structs(const std::vector<const Type *> &types, Language language);

/// The includes that CUDA C++ needs for the types in these declarations.
std::string cuda_headers_for(std::string_view declarations);

/// What a device needs for the host's type: more than the host where it holds a complex number, which is a vector.
std::uint32_t device_alignment(const Type &type);

} // namespace hotkern::dialect
