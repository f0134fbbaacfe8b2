// A sum and a maximum in one pass, with two arrays of dynamic local memory.

#include "verdict.hpp"

#include <hotkern/hotkern.hpp>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <random>
#include <vector>

namespace hk = hotkern;

int main() try {
    std::vector<int> host(10'007);
    std::mt19937 random(1);
    std::generate(host.begin(), host.end(), [&] { return static_cast<int>(random()); });

    const hk::Context context;
    const hk::Queue queue{context};
    const hk::Program program{context, hk::Source::file("reduction.hk")};

    const int groups = 8, group_size = 64;
    hk::Array<int> values{queue, host}, peak{queue, std::vector{INT_MIN}};
    hk::Array<std::int64_t> group_sums{queue, groups};
    program.kernel("reduce")(queue, {.groups = groups, .local = group_size}, hk::local<std::int64_t>(group_size),
                             hk::local<int>(group_size), values, host.size(), group_sums, peak);

    const auto sum_of = [](const auto &numbers) {
        return std::accumulate(numbers.begin(), numbers.end(), std::int64_t{0});
    };
    const std::int64_t error =
        std::abs(sum_of(group_sums.to_host(queue)) - sum_of(host)) +
        std::abs(std::int64_t{peak.to_host(queue)[0]} - *std::max_element(host.begin(), host.end()));
    return verdict("reduction", program, static_cast<double>(error), 0) ? 0 : 1;
} catch (const hk::Error &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
