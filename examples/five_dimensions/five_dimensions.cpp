// A static kernel over five dimensions whose extents are primes, so that no local size divides them.

#include <hotkern/hotkern.hpp>
#include <hotkern/static_kernel.hpp>

#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

namespace hk = hotkern;

int main() try {
    const hk::Shape shape{3, 5, 7, 11, 37};
    const hk::Context context;
    const hk::Queue queue{context};
    const hk::StaticKernel neighbours{context, hk::Source::file("five_dimensions.hk"), "neighbours", {.global = shape}};

    hk::Array<int> in{queue, shape}, out{queue, shape};
    std::vector<int> host(in.size());
    std::generate(host.begin(), host.end(), [random = std::mt19937(1)]() mutable { return random() % 1000; });
    in.write(queue, host);
    neighbours(queue, out, in);

    std::vector<int> expected(host.size());
    for (std::size_t d = 0; d < shape.rank(); ++d) {
        const auto stride = static_cast<std::size_t>(in.strides()[d]);
        const std::size_t period = stride * shape[d];
        for (std::size_t here = 0; here < host.size(); ++here)
            expected[here] += host[here / period * period + (here + stride) % period];
    }
    const bool is_right = out.to_host(queue) == expected;
    std::printf("%s in groups of %s on %s: %s, %s\n", to_string(shape).c_str(),
                to_string(neighbours.local_size()).c_str(), context.device().info().name.c_str(),
                to_string(neighbours.program().report().cache), is_right ? "right" : "WRONG");
    return is_right ? 0 : 1;
} catch (const hk::Error &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
