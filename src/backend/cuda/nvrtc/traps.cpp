#include "backend/cuda/nvrtc/traps.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::backend::cuda {

namespace {

std::string trap_for(std::string_view name) {
    return fmt::format("__trap_for_{}__", name);
}

} // namespace

Job stopping_after(const Prefix &prefix, Job job) {
    std::string checks;
    std::string values;
    for (Define &define : job.defines) {
        if (!prefix.free_defines.contains(define.name))
            continue;
        const std::string trap = trap_for(define.name);
        // The trap is disarmed for a moment, to see that the define is still what it was.
        checks += fmt::format("#undef {0}\n#define {0}(a, b, c) 86420\n#if {1} != 86420 /* {0} */\n#error {0}\n#endif\n"
                              "#undef {0}\n#define {0}(a, b) @\n",
                              trap, define.name);
        values += fmt::format("#undef {0}\n#define {0} {1}\n", define.name, define.value);
        // Too many arguments are an error even in a system header, under -w, and where the result is only quoted.
        // Where that very error is suppressed, the result is a token that no code can hold.
        job.options.push_back(fmt::format("-D{}(a,b)=@", trap));
        define.value = trap + "(1,2,3)";
    }
    const auto start = job.main.text.begin();
    const auto lines = std::count(start, start + static_cast<std::ptrdiff_t>(prefix.size), '\n');
    job.main.text.insert(prefix.size, fmt::format("{}#pragma nv_hdrstop\n{}#line {}\n", checks, values, lines + 1));
    job.options.emplace_back("--diag-suppress=20283"); // that #line stops precompiling, even where it follows the stop
    return job;
}

std::set<std::string> sprung_traps(std::string_view log, const Prefix &prefix) {
    std::set<std::string> sprung;
    for (const std::string &name : prefix.free_defines)
        if (support::contains(log, trap_for(name)))
            sprung.insert(name);
    return sprung;
}

} // namespace hotkern::backend::cuda
