#include "exec_summary.hpp"

#include "console.hpp"
#include "json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace hotkern::cli {

RunSummary RunSummary::read(const std::string &path) {
    RunSummary summary;
    std::ifstream report(path);
    for (std::string line; std::getline(report, line);) {
        std::istringstream words(line);
        std::string event;
        std::string key;
        double compile_seconds = 0;
        double seconds = 0;
        words >> event;
        summary.was_loaded = true;
        if (event == "driver") {
            ++summary.left_to_driver[line.substr(line.find('\t') + 1)];
        } else if (words >> key >> compile_seconds >> seconds) {
            // The driver's own cache would have served a repeated build too.
            const bool is_first = summary.keys.insert(key).second;
            ++(event == "hit" ? summary.hits : summary.misses);
            if (event != "hit")
                summary.seconds_building += seconds;
            else if (is_first)
                summary.seconds_saved += std::max(compile_seconds - seconds, 0.0);
        }
    }
    return summary;
}

void RunSummary::print(bool json) const {
    std::size_t uncached = 0;
    Json reasons = Json::list();
    for (const auto &[reason, count] : left_to_driver) {
        uncached += count;
        reasons.add(reason);
    }
    if (json) {
        Json line = Json::object();
        line.set("layer_loaded", was_loaded).set("hits", hits).set("misses", misses).set("left_to_driver", uncached);
        line.set("seconds_saved", seconds_saved).set("seconds_building", seconds_building).set("reasons", reasons);
        fmt::print("\n"); // the program may not have ended its last line
        line.print();
    }
    if (!was_loaded)
        return print_message(
            "the layer was never loaded. Either the program made no OpenCL call, or it opens an OpenCL "
            "loader that has no layers. Put ocl-icd 2.3 or later first in LD_LIBRARY_PATH");
    if (json)
        return;
    print_message(fmt::format("{} hit{}, {} miss{}, {} left to the driver; {:.2f} s of compiling saved, {:.2f} s spent",
                              hits, hits == 1 ? "" : "s", misses, misses == 1 ? "" : "es", uncached, seconds_saved,
                              seconds_building));
    print_reasons();
}

void RunSummary::print_reasons() const {
    for (const auto &[reason, count] : left_to_driver)
        print_message(fmt::format("  {}{}", reason, count == 1 ? "" : fmt::format(" ({} times)", count)));
}

} // namespace hotkern::cli
