#include "driver_soak.hpp"

#include <hotkern/hotkern.hpp>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <sys/wait.h>
#include <unistd.h>

namespace hotkern::test {

namespace {

using Clock = std::chrono::steady_clock;

/// Starts a process that exits with 0 if its kernel gives `value`.
pid_t start_run(const std::string &folder, const std::string &driver_folder, int value, std::size_t local_size) {
    const pid_t child = ::fork();
    if (child != 0)
        return child;
    ::alarm(240);
    ::setenv("POCL_CACHE_DIR", driver_folder.c_str(), 1);
    try {
        const Context context{[](const DeviceInfo &info) { return info.platform == "Portable Computing Language"; }};
        const Queue queue{context};
        const Program program{context,
                              Source::opencl("kernel void give(global int *out) { out[get_global_id(0)] = VALUE; }"),
                              {.defines = {{"VALUE", value}}, .cache_folder = folder + "/programs"}};
        Array<int> out{queue, local_size};
        program.kernel("give")(queue, {.global = local_size, .local = local_size}, out);
        std::exit(out.to_host(queue).back() == value ? 0 : 1);
    } catch (const Error &error) {
        std::fprintf(stderr, "%s\n", error.what());
        std::exit(1);
    }
}

} // namespace

long soak_driver_folder(const std::string &folder, long rounds, std::mt19937 &random) {
    long failures = 0;
    long deletions = 0;
    long stopped = 0;
    Clock::duration run_time = std::chrono::seconds(1);
    for (long round = 0; round < rounds; ++round) {
        const auto value = static_cast<int>(round - random() % 4 / 3);
        const std::size_t local_size = std::size_t{1} << random() % 4;
        const std::string driver_folder = folder + "/driver";
        const auto start = Clock::now();
        const pid_t victim = start_run(folder, driver_folder, value, local_size);
        int status = 0;
        const auto deletion = Clock::now() + run_time * static_cast<int>(random() % 100) / 100;
        for (bool is_deleted = false; ::waitpid(victim, &status, WNOHANG) == 0; ::usleep(5000)) {
            if (std::error_code ignored; !is_deleted && Clock::now() >= deletion) {
                std::filesystem::remove_all(driver_folder, ignored);
                is_deleted = true;
                ++deletions;
            }
        }
        if (status == 0)
            run_time = Clock::now() - start;
        stopped += status != 0 ? 1 : 0;

        const pid_t later = start_run(folder, folder + "/driver" + std::to_string(round), value, local_size);
        failures += ::waitpid(later, &status, 0) != later || status != 0 ? 1 : 0;
    }
    std::printf("%ld runs on PoCL with %ld deletions of its folder, which stopped %ld: %ld later runs failed\n", rounds,
                deletions, stopped, failures);
    return failures;
}

} // namespace hotkern::test
