// Runs a map, a reduction and a scan on the default device, as a program for the first release would, and prints their
// results. Its bundle holds the kernels that the first release generated for it on sm_90.

#include <hotkern/hotkern.hpp>
#include <hotkern/trace.hpp>

#include <cstdio>
#include <functional>
#include <vector>

namespace hk = hotkern;

int main() try {
    const hk::Queue queue{hk::Context()};
    const hk::KernelOptions options{.local = 256};
    hk::Array<int> x(queue, std::vector<int>(100'000, 1));
    const auto scale = hk::map([](auto value, auto factor) { return value * factor; });
    const auto largest = hk::reduce([](auto a, auto b) { return hk::max(a, b); }, 0, std::identity{}, options);
    const auto sum = hk::reduce(std::plus{}, 0, std::identity{}, options);
    const auto running_sum = hk::scan(std::plus{}, 0, std::identity{}, options);
    for (int round = 0; round != 2; ++round) {
        x.fill(queue, 1);
        scale(queue, x, x, 3);
        const int total = sum(queue, x);
        running_sum.inclusive(queue, x, x);
        std::printf("%d %d\n", total, largest(queue, x));
    }
} catch (const hk::Error &error) {
    std::printf("%s\n", error.what());
    return 1;
}
