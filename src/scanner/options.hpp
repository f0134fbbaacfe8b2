#pragma once

#include "scanner/inputs.hpp"

namespace hotkern::scanner {

/// A request's raw options, sorted by what they mean for the inputs.
struct Options {
    std::vector<std::string> folders; ///< The whole search path, the request's own folders first.
    std::vector<std::string> forced_includes;
    std::vector<Define> defines;
    std::vector<std::string> undefines;
    std::vector<std::string> passed_on; ///< All but the folders and forced includes.
    std::string untracked;              ///< An option through which the compiler reads or writes other files.
};

/// Throws BuildError for an option that lacks its value.
Options read_options(const Request &request);

} // namespace hotkern::scanner
