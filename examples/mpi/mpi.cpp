// Ranks that share no file system compile each kernel once in all.
//
//   mpirun -n 8 example_mpi FOLDER bundle                           rank 0 builds, and broadcasts a bundle
//   HOTKERN_REMOTE=redis://host mpirun -n 8 example_mpi FOLDER      whichever rank is first builds
//   HOTKERN_REMOTE=redis://host mpirun -n 8 example_mpi FOLDER tune     and tunes
//
// Each rank keeps its cache in FOLDER/<rank>, as if it had a disk of its own.

#include <hotkern/bundle.hpp>
#include <hotkern/cache.hpp>
#include <hotkern/hotkern.hpp>
#include <hotkern/tune.hpp>

#include <cstdio>
#include <mpi.h>
#include <string_view>

namespace hk = hotkern;

namespace {

constexpr int kernel_count = 4;

hk::Program build(const hk::Context &context, int factor) {
    const auto source = hk::Source::opencl("kernel void scale(global int *x) { x[get_global_id(0)] *= FACTOR; }");
    return {context, source, {.defines = {{"FACTOR", factor}}}};
}

void share_a_bundle(const hk::Context &context, int rank) {
    std::string bytes;
    if (rank == 0) {
        for (int factor = 1; factor <= kernel_count; ++factor)
            build(context, factor);
        bytes = hk::Bundle::of_this_run().bytes();
    }
    int size = static_cast<int>(bytes.size());
    MPI_Bcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD);
    bytes.resize(size);
    MPI_Bcast(bytes.data(), size, MPI_BYTE, 0, MPI_COMM_WORLD);
    hk::use_bundle(hk::Bundle::from_bytes(std::move(bytes)));
}

int sum_over_ranks(int value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

bool simulate(const hk::Context &context, int rank) {
    hk::Queue queue{context};
    hk::Array<int> x{queue, std::vector<int>(64, rank + 1)};
    int expected = rank + 1;
    int wrong = 0;
    for (int factor = 1; factor <= kernel_count; ++factor) {
        build(context, factor).kernel<void(int *)>("scale")(queue, {.global = 64}, x);
        expected *= factor;
        wrong += sum_over_ranks(x.to_host(queue) == std::vector<int>(64, expected) ? 0 : 1);
        if (rank == 0)
            std::printf("step %d of %d\n", factor, kernel_count);
        std::fflush(stdout);
    }
    const int compiles = sum_over_ranks(static_cast<int>(hk::cache_counters().misses));
    if (rank == 0)
        std::printf("%d compiles of %d kernels, %d wrong results\n", compiles, kernel_count, wrong);
    return wrong == 0;
}

bool tune_together(const hk::Context &context, int rank) {
    const auto source = hk::Source::opencl("kernel void add(global int *x) { x[get_global_id(0)] += 1; }");
    const hk::TunedKernel add = hk::tune(context, source, "add", hk::Space({{"local_size", {8, 32}}}));
    hk::Queue queue{context};
    hk::Array<int> x{queue, std::vector<int>(64, rank)};
    add(queue, {.global = 64}, x);
    const int wrong = sum_over_ranks(x.to_host(queue) == std::vector<int>(64, rank + 1) ? 0 : 1);
    const int trials = sum_over_ranks(static_cast<int>(add.results()[0].new_trials));
    if (rank == 0)
        std::printf("%d trials of 2 points, %d wrong results\n", trials, wrong);
    return wrong == 0;
}

} // namespace

int main(int count, char **words) {
    if (count < 2) {
        std::fputs("usage: example_mpi FOLDER [bundle | tune]\n", stderr);
        return 2;
    }
    // hotkern and the drivers have threads, which do not call MPI.
    int provided = 0;
    int rank = 0;
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    hk::CacheSettings settings = hk::cache_settings();
    settings.folder = std::string(words[1]) + "/" + std::to_string(rank);
    hk::set_cache_settings(settings);

    const hk::Context context{"opencl"};
    const std::string_view scenario = count > 2 ? words[2] : "";
    if (scenario == "bundle")
        share_a_bundle(context, rank);
    const bool right = scenario == "tune" ? tune_together(context, rank) : simulate(context, rank);
    MPI_Finalize();
    return right ? 0 : 1;
}
