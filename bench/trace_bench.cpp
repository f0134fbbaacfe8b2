// Traced kernels beside hand-written ones, on the default device: time on the device, a call, and tracing itself.

#include "../examples/traced/kernels.hpp"
#include "programs/by_hand.hpp"
#include "programs/measure.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <random>
#include <string>
#include <vector>

#ifdef BENCH_CUB
extern "C" int cub_sum(void *scratch, std::size_t *scratch_bytes, const float *in, float *out, int count, void *stream);
extern "C" int cub_scan(void *scratch, std::size_t *scratch_bytes, const float *in, float *out, int count,
                        void *stream);
#endif

namespace {

using namespace lessons;
using Work = std::function<void()>;

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

void print_row(const std::string &what, double traced, double other, const char *unit) {
    std::printf("| %s | %.4g %s | %.4g %s | %.4f |\n", what.c_str(), traced, unit, other, unit, traced / other);
    std::fflush(stdout);
}

class Comparison {
public:
    Comparison()
        : info_(context_.device().info()), is_gpu_(info_.type == hk::DeviceType::gpu),
          by_hand_(context_, info_.api == hk::Api::cuda
                                 ? hk::Source::cuda(bench::cuda_spellings + std::string(bench::kernels_by_hand))
                                 : hk::Source::opencl(bench::opencl_spellings + std::string(bench::kernels_by_hand))) {}

    void streaming_kernels() {
        const int n = is_gpu_ ? 1 << 27 : 1 << 22;
        const hk::Array<float> x = filled(hk::Shape{n}, 1.0f);
        hk::Array<float> y = filled(hk::Shape{n}, 0.0f);
        race(
            "saxpy", [&] { saxpy(queue_, y, x, 2.0f); }, hand("saxpy", {.at_least = n}, y, x, 2.0f, n));

        const int side = is_gpu_ ? 4096 : 1024;
        const hk::Array<float> wide = filled(hk::Shape{side, 2 * side}, 1.0f);
        const hk::Array<float> every_other = wide.view({hk::Slice{}, hk::Slice{.step = 2}});
        hk::Array<float> turned{queue_, every_other.shape()};
        race(
            "strided transpose", [&] { transpose(queue_, turned, every_other); },
            hand("transpose", {.at_least = {side, side}}, turned, wide, side, side, 2 * side, 2));

        std::vector<std::uint8_t> noise(static_cast<std::size_t>(n));
        std::generate(noise.begin(), noise.end(), [random = std::minstd_rand()]() mutable { return random() >> 8; });
        const hk::Array<std::uint8_t> bytes{queue_, noise};
        hk::Array<unsigned> bins = filled(hk::Shape{256}, 0U);
        race(
            "histogram", [&] { histogram(queue_, bins, bytes); },
            hand("histogram", {.global = 1024 * 256, .local = 256}, bins, bytes, n));
    }

    void computing_kernels() {
        const int side = is_gpu_ ? 2048 : 256;
        const hk::Array<float> a = filled(hk::Shape{side, side}, 1.0f), b = filled(a.shape(), 2.0f);
        hk::Array<float> c{queue_, a.shape()};
        race(
            "tiled matrix product", [&] { matrix_product(queue_, c, a, b, hk::constant(16)); },
            hand("product", {.at_least = {side, side}, .local = {16, 16}}, c, a, b, side, side, side));

        hk::Array<int> image{queue_, a.shape()};
        const float pixel = 2.5f / static_cast<float>(side);
        const int limit = is_gpu_ ? 2000 : 200;
        race(
            "Mandelbrot",
            [&] {
                mandelbrot(queue_, image, std::complex{-2.0f, -1.25f}, pixel, limit);
            },
            hand("mandelbrot", {.at_least = {side, side}}, image, side, side, -2.0f, -1.25f, pixel, limit));

        const int n = is_gpu_ ? 1 << 16 : 1 << 11;
        const hk::Array<Body> bodies = filled(hk::Shape{n}, Body{1, 2, 3, 4});
        hk::Array<Float3> pulls{queue_, n};
        race(
            "n-body", [&] { n_body(queue_, pulls, bodies); },
            hand("n_body", {.at_least = n}, pulls.buffer(), bodies.buffer(), n));
    }

    void sum_and_scan() {
        const int n = is_gpu_ ? 1 << 28 : 1 << 24;
        const hk::Array<float> x = filled(hk::Shape{n}, 1.0f);
        hk::Array<float> total{queue_, 1}, sums{queue_, n};
        const auto sum = hk::reduce(std::plus{}, 0.0f);
        const auto running_sum = hk::scan(std::plus{}, 0.0f);
        const Work copy = [&] { sums.copy_from(queue_, x); };
        const std::string floats = is_gpu_ ? " of 2^28 floats" : " of 2^24 floats";
        bench::require(sum(queue_, x) == static_cast<float>(n), "the sum is wrong");
        race(
            "sum" + floats + ", against a copy", [&] { sum.into(queue_, total, x); }, copy);
        race(
            "scan" + floats + ", against a copy", [&] { running_sum.inclusive(queue_, sums, x); }, copy);
#ifdef BENCH_CUB
        if (info_.api != hk::Api::cuda)
            return;
        std::size_t bytes = 0;
        const auto by_cub = [&](void *scratch) {
            bench::require(cub_sum(scratch, &bytes, x.native().as<float *>(), total.native().as<float *>(), n,
                                   queue_.native().as<void *>()) == 0,
                           "CUB failed");
        };
        by_cub(nullptr);
        const hk::Buffer scratch{queue_, bytes};
        race(
            "sum" + floats + ", against CUB", [&] { sum.into(queue_, total, x); },
            [&] { by_cub(scratch.native().as<void *>()); });
        const auto scan_by_cub = [&](void *status) {
            bench::require(cub_scan(status, &bytes, x.native().as<float *>(), sums.native().as<float *>(), n,
                                    queue_.native().as<void *>()) == 0,
                           "CUB failed");
        };
        scan_by_cub(nullptr);
        const hk::Buffer status{queue_, bytes};
        race(
            "scan" + floats + ", against CUB", [&] { running_sum.inclusive(queue_, sums, x); },
            [&] { scan_by_cub(status.native().as<void *>()); });
#endif
    }

    void calls() {
        const hk::Queue queue{context_};
        const int n = 256;
        hk::Array<float> x{queue, std::vector<float>(n)}, y{queue, std::vector<float>(n)};
        const auto typed = by_hand_.kernel<void(float *, const float *, float, int)>("saxpy");
        bench::LaunchRace race;
        race.add("typed", [&](int call) { typed(queue, {.global = n}, y, x, static_cast<float>(call), n); });
        race.add("sized", [&](int call) { saxpy(queue, {.global = n}, y, x, static_cast<float>(call)); });
        race.add("unsized", [&](int call) { saxpy(queue, y, x, static_cast<float>(call)); });
        bench::Samples samples;
        race.run(samples, [&] { queue.finish(); });
        print_row("a call, against a typed launch", 1e6 * median(samples["sized"]), 1e6 * median(samples["typed"]),
                  "us");
        print_row("the same with no size given", 1e6 * median(samples["unsized"]), 1e6 * median(samples["typed"]),
                  "us");
    }

    void tracing() {
        // The seed keeps the drivers' own caches from knowing the text.
        const auto seed = static_cast<float>(std::random_device()() % 1'000'000);
        const auto lines = hk::kernel(
            [seed](auto y, auto x, int count) {
                const auto i = hk::global_id();
                hk::Var sum = x[i] + seed;
                for (int line = 0; line != count; ++line)
                    sum = sum * x[i + line] + hk::sqrt(sum + line);
                y[i] = sum;
            },
            {.build = {.cache_mode = hk::CacheMode::off}});
        const hk::ArrayOf<float> row;
        const auto seconds_for = [&](int count) {
            std::vector<double> times;
            for (int round = 0; round != 9; ++round, lines.clear())
                times.push_back(bench::seconds_of([&] { lines.source_for(info_.api, row, row, hk::constant(count)); }));
            return median(times);
        };
        lines.compile(context_, row, row, hk::constant(1)); // loads the compiler
        const double compile = bench::seconds_of([&] { lines.compile(context_, row, row, hk::constant(100)); });
        print_row("tracing and printing 100 lines, against compiling them", 1e3 * seconds_for(100), 1e3 * compile,
                  "ms");
        print_row("a line among 10,000, against one among 100", 1e2 * seconds_for(10'000), 1e4 * seconds_for(100),
                  "us");
    }

private:
    template <class T>
    hk::Array<T> filled(const hk::Shape &shape, const T &value) {
        hk::Array<T> array{queue_, shape};
        array.fill(queue_, value);
        return array;
    }

    template <class... Arguments>
    Work hand(const char *name, const hk::Launch &launch, Arguments &&...arguments) {
        return by_hand_.kernel(name).prepare(queue_, launch, arguments...);
    }

    /// The two take turns. A first run keeps the device busy while the timed ones are queued.
    void race(const std::string &what, const Work &traced, const Work &other) {
        const int runs = is_gpu_ ? 5 : 1;
        std::vector<double> times[2];
        for (int turn = 0; turn != (is_gpu_ ? 30 : 14); ++turn) {
            const Work &work = turn % 2 == 0 ? traced : other;
            work();
            const hk::Event start = queue_.mark();
            for (int run = 0; run != runs; ++run)
                work();
            times[turn % 2].push_back(queue_.mark().milliseconds_since(start) / runs);
        }
        print_row(what, median(times[0]), median(times[1]), "ms");
    }

    hk::Context context_;
    hk::Queue queue_{context_, {.timing = true}};
    const hk::DeviceInfo &info_;
    bool is_gpu_;
    hk::Program by_hand_;
};

} // namespace

int main() try {
    Comparison comparison;
    std::puts("| | Traced | By hand, or as named | Ratio |\n| --- | --- | --- | --- |");
    comparison.streaming_kernels();
    comparison.computing_kernels();
    comparison.sum_and_scan();
    comparison.calls();
    comparison.tracing();
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
