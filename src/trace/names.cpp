#include "trace/names.hpp"

#include "trace/math.hpp"

#include "support/text.hpp"

#include <algorithm>

namespace hotkern::trace {

namespace {

constexpr std::string_view reserved_words =
    " alignas alignof and and_eq asm assert auto barrier bitand bitor blockDim blockIdx bool break case catch char "
    "class compl complex concept const constant consteval constexpr constinit continue decltype default defined delete "
    "do double else enum errno explicit export extern false float for friend generic global goto gridDim half if "
    "imaginary inline int kernel linux local long max min mutable namespace new noexcept not not_eq nullptr operator "
    "or or_eq pipe printf private protected public quad read_only read_write register requires restrict return short "
    "signed sizeof static static_assert struct switch template this thread_local threadIdx throw true try typedef "
    "typeid typename typeof uchar uint ulong uniform union unix unsigned ushort using vec_step virtual void volatile "
    "warpSize while write_only xor xor_eq ";

bool is_reserved(std::string_view name) {
    // Macros are in capitals, and a device's types and functions have these beginnings and endings.
    for (const std::string_view prefix : {"hk_", "cl_", "as_", "get_", "atom", "co_", "vload", "vstore"})
        if (name.starts_with(prefix))
            return true;
    if ((name.size() > 1 && name[0] <= 'Z' && name[1] <= '_') || name.ends_with("_t") || name.ends_with("_cast"))
        return true;
    const std::string_view without_lanes = name.substr(0, name.find_last_not_of("0123456789") + 1);
    return support::contains(reserved_words, ' ' + std::string(without_lanes) + ' ') || is_math_function(name) ||
           (name.ends_with('f') && is_math_function(name.substr(0, name.size() - 1)));
}

} // namespace

std::string safe_name(std::string_view wish) {
    std::string name(wish.substr(0, 64));
    std::replace_if(
        name.begin(), name.end(), [](char c) { return !support::is_identifier_character(c); }, '_');
    if (name.empty() || name[0] == '_' || support::is_digit(name[0]))
        name.insert(0, "v");
    return is_reserved(name) ? name + '_' : name;
}

std::string Names::like(std::string_view wish) {
    std::string name = safe_name(wish);
    if (taken_.emplace(name, 0).second)
        return name;
    return numbered(name.ends_with('_') ? name : name + '_');
}

std::string Names::numbered(const std::string &prefix) {
    unsigned &next = taken_[prefix + '#'];
    for (;;)
        if (std::string name = prefix + std::to_string(next++); taken_.emplace(name, 0).second)
            return name;
}

} // namespace hotkern::trace
