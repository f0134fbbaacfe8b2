// What a tuned kernel costs once its result is known: its calls, and a process's start, beside a plain kernel's.

#include "programs/measure.hpp"

#include <hotkern/cache.hpp>
#include <hotkern/hotkern.hpp>
#include <hotkern/tune.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sstream>

namespace hk = hotkern;

namespace {

constexpr int count = 256, calls_in_a_round = 200, rounds = 301, starts = 5;

constexpr const char *text = R"(
KERNEL void saxpy(GLOBAL_MEM float *y, GLOBAL_MEM const float *x, float a, int n) {
    for (int i = get_global_id(0) * ITEMS, end = i + ITEMS; i < end && i < n; ++i)
        y[i] += a * x[i];
})";

double median_of(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

hk::Launch sizes_for(int items, int n) {
    return {.at_least = (n + items - 1) / items, .local = 64};
}

hk::TunedKernel tuned_saxpy(const hk::Context &context) {
    const auto sizes = [](const hk::SpacePoint &point, auto &, auto &, auto &, int n) {
        return sizes_for(static_cast<int>(point["ITEMS"].as_integer()), n);
    };
    return hk::tune(context, hk::Source::portable(text), "saxpy", hk::Space({{"ITEMS", {1, 2, 4}}}), {.sizes = sizes});
}

hk::Kernel plain_saxpy(const hk::Context &context, int items) {
    return hk::Program(context, hk::Source::portable(text), {.defines = {{"ITEMS", items}}}).kernel("saxpy");
}

/// In a new process: prints the seconds to the first launch's end, from `main` and from when the arrays are there.
void start(int items) {
    const double began = bench::now();
    const hk::Queue queue{hk::Context{}};
    hk::Array<float> y(queue, std::vector<float>(count)), x(queue, std::vector<float>(count));
    const double ready = bench::now();
    const hk::TunedKernel tuned = items == 0 ? tuned_saxpy(queue.context()) : hk::TunedKernel();
    const hk::Kernel plain = items == 0 ? hk::Kernel() : plain_saxpy(queue.context(), items);
    items == 0 ? tuned(queue, y, x, 2.0F, count) : plain(queue, sizes_for(items, count), y, x, 2.0F, count);
    queue.finish();
    const double end = bench::now();
    std::printf("%g %g\n", end - began, end - ready);
    bench::require(hk::cache_counters().misses == 0, "the start was not warm");
}

void compare_starts(const std::string &program, int items) {
    std::vector<double> whole[2], own[2];
    for (int round = 0; round != 2 * starts; ++round) {
        std::FILE *const child = popen(("'" + program + "' " + std::to_string(round % 2 * items)).c_str(), "r");
        char line[100] = {};
        const bool has_line = child != nullptr && std::fgets(line, sizeof line, child) != nullptr;
        bench::require(has_line && pclose(child) == 0, "a start failed");
        std::istringstream(line) >> whole[round % 2].emplace_back() >> own[round % 2].emplace_back();
    }
    for (const auto &[name, times] : {std::pair("start, from main", whole), std::pair("start, from the source", own)})
        std::printf("%-24s tuned %8.3f ms, plain %8.3f ms: %.2fx\n", name, 1e3 * median_of(times[0]),
                    1e3 * median_of(times[1]), median_of(times[0]) / median_of(times[1]));
}

} // namespace

int main(int words, char **word) try {
    if (words > 1)
        return start(std::atoi(word[1])), 0;
    const hk::Queue queue{hk::Context{}};
    hk::Array<float> y(queue, std::vector<float>(count)), x(queue, std::vector<float>(count));
    const hk::TunedKernel tuned = tuned_saxpy(queue.context());
    const int items = static_cast<int>(tuned.tune(queue, {}, y, x, 2.0F, count).best["ITEMS"].as_integer());
    const hk::Kernel plain = plain_saxpy(queue.context(), items);

    std::vector<double> times[2];
    for (int round = 0; round != 2 * rounds; ++round) {
        times[round % 2].push_back(bench::seconds_of([&] {
            for (int call = 0; call != calls_in_a_round; ++call)
                round % 2 == 0 ? tuned(queue, y, x, 2.0F, count)
                               : plain(queue, sizes_for(items, count), y, x, 2.0F, count);
        }));
        queue.finish();
    }
    std::printf("%-24s tuned %8.3f us, plain %8.3f us: %.2fx\n", "call", 1e6 * median_of(times[0]) / calls_in_a_round,
                1e6 * median_of(times[1]) / calls_in_a_round, median_of(times[0]) / median_of(times[1]));
    hk::flush_cache();
    compare_starts(word[0], items);
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
