// What portability costs on the default device: kernels against the same ones in the device's own language, saxpy
// against a copy, and what the prelude and rendering add to a start. Warm starts are timed in a second process.

#include <hotkern/hotkern.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

namespace hk = hotkern;
using Samples = std::vector<double>;

constexpr const char *portable_kernels = R"(
KERNEL void saxpy(GLOBAL_MEM float *y, GLOBAL_MEM const float *x, float a, int n) {
    const int i = get_global_id(0);
    if (i < n)
        y[i] += a * x[i];
}
KERNEL void saxpy4(GLOBAL_MEM float4 *y, GLOBAL_MEM const float4 *x, float a, int n) {
    const SIZE_T i = get_global_id(0);
    if (i < n) {
        float4 u = x[i], v = y[i];
        % for lane in 'xyzw':
        v.${lane} += a * u.${lane};
        % endfor
        y[i] = v;
    }
}
KERNEL void matmul(GLOBAL_MEM float *c, GLOBAL_MEM const float *a, GLOBAL_MEM const float *b, int n) {
    LOCAL_MEM_DECL float p[16][16], q[16][16];
    const int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        p[y][x] = a[row * n + start + x];
        q[y][x] = b[(start + y) * n + column];
        LOCAL_BARRIER;
        for (int k = 0; k < 16; ++k)
            sum += p[y][k] * q[k][x];
        LOCAL_BARRIER;
    }
    c[row * n + column] = sum;
}
KERNEL void reduce(GLOBAL_MEM float *sums, GLOBAL_MEM const float *x, LOCAL_MEM_ARG(float) part) {
    const uint self = get_local_id(0);
    part[self] = x[get_global_id(0)];
    LOCAL_BARRIER;
    for (uint active = get_local_size(0) / 2; active > 0; active /= 2) {
        if (self < active)
            part[self] += part[self + active];
        LOCAL_BARRIER;
    }
    if (self == 0)
        sums[get_group_id(0)] = part[0];
}
KERNEL void turn(GLOBAL_MEM float2 *y, GLOBAL_MEM const float2 *x) {
    const int i = get_global_id(0);
    y[i] = ${functions.mul('c64', 'c64')}(y[i], x[i]);
})";

using Spellings = std::vector<std::pair<std::string, std::string>>;

const Spellings cuda_spellings{{"KERNEL", "extern \"C\" __global__"},
                               {"GLOBAL_MEM ", ""},
                               {", LOCAL_MEM_ARG(float) part) {", ") { extern __shared__ float part[];"},
                               {"LOCAL_MEM_DECL", "__shared__"},
                               {"LOCAL_BARRIER", "__syncthreads()"},
                               {"SIZE_T", "unsigned"},
                               {"uint", "unsigned"},
                               {"get_global_id(0)", "(blockIdx.x * blockDim.x + threadIdx.x)"},
                               {"get_global_id(1)", "(blockIdx.y * blockDim.y + threadIdx.y)"},
                               {"get_local_id(0)", "threadIdx.x"},
                               {"get_local_id(1)", "threadIdx.y"},
                               {"get_local_size(0)", "blockDim.x"},
                               {"get_group_id(0)", "blockIdx.x"}};

const Spellings opencl_spellings{{"KERNEL", "__kernel"},
                                 {"GLOBAL_MEM", "__global"},
                                 {"LOCAL_MEM_ARG(float)", "__local float *"},
                                 {"LOCAL_MEM_DECL", "__local"},
                                 {"LOCAL_BARRIER", "barrier(CLK_LOCAL_MEM_FENCE)"},
                                 {"SIZE_T", "size_t"}};

/// The text as one would write it for the device's own API, with no prelude, template or module.
hk::Source native(const hk::Device &device, std::string text) {
    const bool is_cuda = device.can_run(hk::Language::cuda);
    Spellings spellings = is_cuda ? cuda_spellings : opencl_spellings;
    spellings.emplace_back("% for lane in 'xyzw':\n        v.${lane} += a * u.${lane};\n        % endfor",
                           "v.x += a * u.x; v.y += a * u.y; v.z += a * u.z; v.w += a * u.w;");
    spellings.emplace_back("y[i] = ${functions.mul('c64', 'c64')}(y[i], x[i]);",
                           "float2 u = x[i], v = y[i], w; w.x = v.x * u.x - v.y * u.y; w.y = v.x * u.y + v.y * u.x; "
                           "y[i] = w;");
    for (const auto &[from, to] : spellings)
        for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
            text.replace(at, from.size(), to);
    return hk::Source::text(text, is_cuda ? hk::Language::cuda : hk::Language::opencl);
}

double median_of(Samples samples) {
    std::sort(samples.begin(), samples.end());
    return samples[samples.size() / 2];
}

/// Each one's median time, taken in turns so that both meet the same conditions.
std::pair<double, double> microseconds_of(const hk::Queue &queue, int rounds, const std::function<void()> &first,
                                          const std::function<void()> &second) {
    Samples samples[2];
    for (int round = 0; round < 2 * rounds; ++round) {
        const auto start = std::chrono::steady_clock::now();
        (round % 2 == 0 ? first : second)();
        queue.finish();
        samples[round % 2].push_back(
            std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
    }
    return {median_of(samples[0]), median_of(samples[1])};
}

void compare_kernels(const hk::Queue &queue) {
    const bool is_gpu = queue.device().info().type == hk::DeviceType::gpu;
    const int n = is_gpu ? 1 << 28 : 1 << 22, side = is_gpu ? 2048 : 256;
    const hk::Program ours{queue.context(), hk::Source::portable(portable_kernels)};
    const hk::Program theirs{queue.context(), native(queue.device(), portable_kernels)};
    hk::Array<float> x{queue, n}, y{queue, n};
    x.fill(queue, 0);
    y.fill(queue, 0);

    const auto compare = [&](const char *name, const hk::Launch &launch, auto &&...arguments) {
        const hk::Kernel portable = ours.kernel(name), own = theirs.kernel(name);
        const auto [portable_time, own_time] = microseconds_of(
            queue, 21, [&] { portable(queue, launch, arguments...); }, [&] { own(queue, launch, arguments...); });
        std::printf("%-8s portable %9.1f us, native %9.1f us: %.3fx\n", name, portable_time, own_time,
                    portable_time / own_time);
        return portable_time;
    };
    const double scalar_time = compare("saxpy", {.global = n, .local = 256}, y, x, 2.0F, n);
    const double vector_time = compare("saxpy4", {.global = n / 4, .local = 256}, y.buffer(), x.buffer(), 2.0F, n / 4);
    compare("matmul", {.global = {side, side}, .local = {16, 16}}, y, x, x, side);
    compare("reduce", {.global = n, .local = 256}, y, x, hk::local<float>(256));
    compare("turn", {.global = n / 2, .local = 256}, y.buffer(), x.buffer());

    const auto copy = [&] { y.copy_from(queue, x); };
    const double copy_rate = 8e-3 * n / microseconds_of(queue, 11, copy, copy).first;
    std::printf("copy %.0f GB/s; of that, saxpy reaches %.0f%% and saxpy4 %.0f%%\n", copy_rate,
                100 * 12e-3 * n / scalar_time / copy_rate, 100 * 12e-3 * n / vector_time / copy_rate);
}

/// From a kernel's text to its first result. Every kernel is another, so none is found in memory.
void compare_starts(const hk::Queue &queue, const char *temperature) {
    const std::pair<const char *, const char *> bodies[] = {
        {"the prelude", "    y[i] += a * x[i];\n"},
        {"a template", "% for k in range(n):\n    y[i] += (${T})${k + 1} * a * x[i];\n% endfor\n"},
        {"a ready module", "    y[i] += ${functions.mul(T, T)}(a, x[i]);\n"}};
    const hk::BuildOptions options{.values = {{"T", hk::type_of<float>()}, {"n", 4}}};
    const int rounds = queue.device().info().type == hk::DeviceType::gpu ? 15 : 5;
    hk::Array<float> x{queue, std::vector<float>(64)}, y{queue, std::vector<float>(64)};
    for (const auto &[what, body] : bodies) {
        std::vector<hk::Source> sources[2];
        for (int round = 0; round < rounds; ++round) {
            const std::string head = "KERNEL void k(GLOBAL_MEM float *y, GLOBAL_MEM const float *x, float a) {\n"
                                     "    const int i = get_global_id(0);\n    a += " +
                                     std::to_string(round) + ";\n";
            const bool has_module = std::string_view(body).find("functions") != std::string_view::npos;
            sources[0].push_back(hk::Source::portable(head + body + "}"));
            sources[1].push_back(native(queue.device(), has_module
                                                            ? head + "    y[i] += (a) * x[i];\n}"
                                                            : render(queue.device(), sources[0].back(), options)));
        }
        std::vector<hk::Program> programs;
        const auto start = [&](int which) {
            const hk::Source &source = sources[which][programs.size() / 2];
            programs.emplace_back(queue.context(), source, options).kernel("k")(queue, {.global = 64}, y, x, 2.0F);
        };
        const auto [portable_time, own_time] = microseconds_of(
            queue, rounds, [&] { start(0); }, [&] { start(1); });
        std::printf("%s start with %-14s %9.1f us, native %9.1f us: %+.1f us, %.2fx\n", temperature, what,
                    portable_time, own_time, portable_time - own_time, portable_time / own_time);
    }
}

int run_warm(char *self) {
    char warm[] = "--warm";
    char *const words[] = {self, warm, nullptr};
    pid_t child = 0;
    int status = 1;
    if (posix_spawn(&child, "/proc/self/exe", nullptr, nullptr, words, environ) == 0)
        waitpid(child, &status, 0);
    return status == 0 ? 0 : 1;
}

} // namespace

int main(int count, char **words) try {
    if (count > 1) {
        setenv("HOTKERN_CACHE", "require", 1);
        compare_starts(hk::Queue{hk::Context{}}, "warm");
        return 0;
    }
    std::string cache = std::filesystem::temp_directory_path() / "hotkern-portable-XXXXXX";
    if (mkdtemp(cache.data()) == nullptr)
        throw std::runtime_error("cannot make " + cache);
    setenv("HOTKERN_CACHE_DIR", cache.c_str(), 1);
    setenv("POCL_CACHE_DIR", (cache + "/pocl").c_str(), 1);
    setenv("CUDA_CACHE_PATH", (cache + "/cuda").c_str(), 1);
    {
        const hk::Queue queue{hk::Context{}};
        std::printf("%s, %s\n", queue.device().info().id.c_str(), queue.device().info().name.c_str());
        compare_kernels(queue);
        compare_starts(queue, "cold");
    }
    hk::flush_cache();
    std::fflush(stdout);
    const int status = run_warm(words[0]);
    std::filesystem::remove_all(cache);
    return status;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
