// A program that carries its kernels and their headers inside it, so that it needs no file at run time.
// The two headers come from hotkern_embed() in CMakeLists.txt.

#include "kernels/polynomial_cuda.hpp"
#include "kernels/polynomial_opencl.hpp"

#include <hotkern/hotkern.hpp>

#include <cstdio>
#include <vector>

namespace hk = hotkern;

int main() try {
    hk::Context context;
    hk::Queue queue{context};

    const bool on_cuda = context.device().can_run(hk::Language::cuda);
    hk::Program program{context, on_cuda ? kernels::polynomial_cuda() : kernels::polynomial_opencl()};

    hk::Array<int> values{queue, 4};
    program.kernel("polynomial")(queue, {.global = values.size()}, values);
    const std::vector<int> result = values.to_host(queue);

    std::printf("3x^2 + 2x + 1 for x from 0 to 3: %d %d %d %d\n", result[0], result[1], result[2], result[3]);
    return result == std::vector{1, 6, 17, 34} ? 0 : 1;
} catch (const hk::Error &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
