#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>

namespace hotkern::cli {

/// What the layer did in all processes of one run. A build counts once for each of its devices.
struct RunSummary {
    bool was_loaded = false;
    std::size_t hits = 0;
    std::size_t misses = 0;
    std::map<std::string, std::size_t> left_to_driver; ///< By reason
    double seconds_saved = 0;                          ///< What the hits once took to compile, less what they took now
    double seconds_building = 0;                       ///< Spent on the misses
    std::set<std::string> keys;

    /// From the layer's report, whose form layer/report.hpp gives.
    static RunSummary read(const std::string &path);

    /// On standard error, or as JSON on standard output.
    void print(bool json) const;

    /// Why builds were left to the driver, on standard error.
    void print_reasons() const;
};

} // namespace hotkern::cli
