// Copies and fills of strided views on the default device, beside the driver's own copy of as many adjacent bytes.

#include <hotkern/hotkern.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <vector>

namespace hk = hotkern;

int main() try {
    const hk::Context context;
    const hk::Queue queue{context};
    const std::size_t side = context.device().info().type == hk::DeviceType::gpu ? 8192 : 2048;
    const hk::Shape square{side, side};
    const hk::Array<float> to{queue, square}, from{queue, square}, pairs{queue, hk::Shape{side, side, 2}};
    const hk::Array<float> every_other = pairs.view({hk::Slice{}, hk::Slice{}, 0});
    const hk::Array<float> reversed = from.view({hk::Slice{}, hk::Slice{.step = -1}});
    const hk::Array<float> inner_rows =
        pairs.reshape(hk::Shape{side, 2 * side}).view({hk::Slice{}, hk::Slice{1, side + 1}});
    std::vector<float> host(to.size());
    from.fill(queue, 1);
    pairs.fill(queue, 1);

    std::printf("%zu x %zu floats on %s, best of 7\n", side, side, context.device().info().name.c_str());
    const auto measure = [&](const char *what, const std::function<void()> &work) {
        std::chrono::duration<double, std::milli> best = std::chrono::hours(1);
        for (int round = 0; round < 7; ++round) {
            const auto start = std::chrono::steady_clock::now();
            work();
            queue.finish();
            best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
        }
        std::printf("%-26s %9.3f ms\n", what, best.count());
    };
    measure("copy, contiguous", [&] { to.copy_from(queue, from); });
    measure("copy, transposed", [&] { to.copy_from(queue, from.transpose()); });
    measure("copy, reversed rows", [&] { to.copy_from(queue, reversed); });
    measure("copy, part of each row", [&] { to.copy_from(queue, inner_rows); });
    measure("copy, every other", [&] { to.copy_from(queue, every_other); });
    measure("fill, contiguous", [&] { to.fill(queue, 2); });
    measure("fill, every other", [&] { every_other.fill(queue, 2); });
    measure("read, contiguous", [&] { from.read(queue, host); });
    measure("read, transposed", [&] { from.transpose().read(queue, host); });
} catch (const hk::Error &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
