// y += a * x, on the default device. Run it in the folder that has saxpy.cl and saxpy.cu: the second run is a hit.

#include <hotkern/hotkern.hpp>

#include <cstdio>
#include <numeric>
#include <vector>

namespace hk = hotkern;

int main() try {
    const int n = 1024;
    std::vector<float> host_x(n), host_y(n, 1.0f);
    std::iota(host_x.begin(), host_x.end(), 0.0f);

    hk::Context context; // HOTKERN_DEVICE, else CUDA, an OpenCL GPU, a CPU
    hk::Queue queue{context};

    const char *file = context.device().can_run(hk::Language::cuda) ? "saxpy.cu" : "saxpy.cl";
    hk::Program program{context, hk::Source::file(file), {.defines = {{"BLOCK", "256"}}}};
    auto saxpy = program.kernel<void(float *, const float *, float, int)>("saxpy");

    hk::Array<float> x{queue, host_x}, y{queue, host_y};
    saxpy(queue, {.global = n, .local = 64}, y, x, 2.0f, n);
    queue.finish();
    std::vector<float> result = y.to_host(queue);

    int wrong = 0;
    for (int i = 0; i < n; ++i)
        wrong += result[i] != host_y[i] + 2.0f * host_x[i];
    std::printf("%s on %s: %s in %.1f ms, y[%d] = %g, %d wrong\n", file, context.device().info().name.c_str(),
                to_string(program.report().cache), program.report().milliseconds, n - 1, result.back(), wrong);
    return wrong == 0 ? 0 : 1;
} catch (const hk::Error &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
