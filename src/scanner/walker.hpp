#pragma once

#include "scanner/header_names.hpp"

#include <tuple>

namespace hotkern::scanner {

struct Outcome {
    Premises premises;
    Target target;
};

/// One #include, or one query within a directive.
struct Site {
    std::size_t file = 0;
    std::uint32_t directive = 0; ///< Its offset.
    std::size_t token = 0;

    bool operator<(const Site &other) const {
        return std::tie(file, directive, token) < std::tie(other.file, other.directive, other.token);
    }
};

enum class WalkOrder {
    /// As the preprocessor goes, guessing at the compiler's macros. It may skip what the compiler reaches.
    in_order,
    /// As if the directives could run in any order, any number of times. It skips only what cannot be reached.
    any_order,
};

/// What a program's directives may come to. It points into itself, so it stays where it is made.
struct Walk {
    Walk(const Request &request, const Options &options, WalkOrder order, InstalledHeaders installed);

    HeaderSearch search;
    MacroTable macros;
    QueryMacros query_macros;
    std::vector<Target> forced_includes;
    std::map<Site, std::vector<Outcome>> outcomes; ///< Only of the sites that were reached.
};

/// Null if an in-order walk would take more than linear time. Throws BuildError or Untrackable.
std::unique_ptr<Walk> walk(const Request &request, const Options &options, WalkOrder order, ScanMode mode,
                           InstalledHeaders installed);

} // namespace hotkern::scanner
