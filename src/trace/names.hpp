#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

namespace hotkern::trace {

/// An identifier like `wish` that neither device language has a use for.
std::string safe_name(std::string_view wish);

/// Hands out each name once.
class Names {
public:
    /// `wish` made safe, with a number after it if it is taken.
    std::string like(std::string_view wish);

    /// Such as "t0", then "t1".
    std::string numbered(const std::string &prefix);

private:
    std::unordered_map<std::string, unsigned> taken_; ///< With the next number to try after each
};

} // namespace hotkern::trace
