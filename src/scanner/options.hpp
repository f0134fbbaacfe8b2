#pragma once

#include "scanner/inputs.hpp"

namespace hotkern::scanner {

/// A request's raw options, sorted by what they mean for the inputs.
struct Options {
    std::vector<std::string> folders; ///< The search path up to the system's folders, the request's own first.
    std::vector<std::string> forced_includes;
    std::vector<Define> defines;
    std::vector<std::string> undefines;
    std::vector<std::string> passed_on; ///< All but the folders and forced includes.
    std::string untracked;              ///< An option that may make the compiler read what the scanner does not.
};

/// Throws BuildError for an option that lacks its value.
Options read_options(const Request &request);

/// Whether the path exists and is one of `paths`, in any spelling.
bool is_among(const std::string &path, const std::vector<std::string> &paths);

/// For options that reach the compiler unseen by the scanner, as from a variable: whether their text alone decides
/// what they do. It does not if they may name files or read the clock.
bool are_self_contained(const std::string &options);

} // namespace hotkern::scanner
