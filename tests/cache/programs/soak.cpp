// Many processes use one cache folder while they are killed and suspended, and while the folder is damaged, pruned,
// cleared and deleted. Fails on a wrong result, an error, a crash or a hang.
//
//   cache_soak PROCESSES LOOK_UPS [SEED [RUNS]]
//
// Then RUNS processes build on PoCL while the driver's own folder is deleted.

#include "driver_soak.hpp"
#include "expected.hpp"

#include <hotkern/cache.hpp>
#include <hotkern/cache_folder.hpp>
#include <hotkern/log.hpp>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <filesystem>
#include <random>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace {

namespace hk = hotkern;
namespace fs = std::filesystem;
using Random = std::mt19937;

constexpr unsigned key_count = 300;

struct Totals {
    std::atomic<long> look_ups, disk_hits, misses, waits, rejected;
};

Totals *totals = nullptr;

void look_up(Random &random) {
    // Half of the look-ups go to a few keys that move on, so that processes meet at them.
    const auto index = random() % 2 == 0 ? random() % key_count : (totals->look_ups / 40 + random() % 3) % key_count;
    const std::string name = std::to_string(index);
    const std::string expected = hk::test::expected_bytes(name, index % 25 == 0 ? 200000 : index * 40);
    const hk::CachedBytes result = hk::get_or_build(hk::CacheKey("soak").add("name", name), [&] {
        ::usleep(random() % 2000);
        return std::string(expected);
    });
    if (result.bytes != expected)
        throw hk::Error("wrong bytes for " + name);
    ++totals->look_ups;
}

/// Lives briefly, or its memory would answer everything.
void work(unsigned seed) {
    const auto some_look_ups = [](unsigned own_seed) {
        Random random(own_seed);
        for (auto left = random() % 50; left > 0; --left)
            look_up(random);
    };
    std::thread second(some_look_ups, ~seed);
    some_look_ups(seed);
    second.join();
    const hk::CacheCounters counters = hk::cache_counters();
    totals->disk_hits += static_cast<long>(counters.disk_hits);
    totals->misses += static_cast<long>(counters.misses);
    totals->waits += static_cast<long>(counters.waits);
    totals->rejected += static_cast<long>(counters.rejected);
    if (seed % 16 == 0)
        hk::CacheFolder().prune();
    if (seed % 64 == 1)
        hk::CacheFolder().clear();
    if (seed % 32 == 2)
        hk::CacheFolder().verify(true);
}

pid_t start_worker(unsigned seed) {
    const pid_t child = ::fork();
    if (child < 0)
        throw hk::Error("cannot fork");
    if (child > 0)
        return child;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::alarm(120);
    try {
        work(seed);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        ::_exit(1);
    }
    ::_exit(0);
}

void damage(const fs::path &folder, Random &random) {
    std::error_code ignored;
    std::vector<fs::path> files{folder / "v1/usage"};
    const fs::path shard = folder / "v1" / std::string(1, "0123456789abcdef"[random() % 16]);
    for (fs::directory_iterator file(shard, ignored), end; file != end; file.increment(ignored))
        files.push_back(file->path());
    const fs::path &victim = files[random() % files.size()];
    const std::uintmax_t size = fs::file_size(victim, ignored);
    const auto offset = static_cast<off_t>(ignored || size == 0 ? 0 : random() % size);
    const auto way = random() % 300;
    if (way == 0) {
        fs::remove_all(folder, ignored);
    } else if (way < 80) {
        fs::resize_file(victim, offset, ignored);
    } else if (way < 140) {
        fs::rename(files[random() % files.size()], victim, ignored);
    } else if (const int file = ::open(victim.c_str(), O_RDWR); file >= 0) {
        if (char byte = 0; ::pread(file, &byte, 1, offset) == 1) {
            byte = static_cast<char>(byte ^ (1 << random() % 8));
            [[maybe_unused]] const ssize_t written = ::pwrite(file, &byte, 1, offset);
        }
        ::close(file);
    }
}

struct Troubles {
    long kills = 0;
    long suspensions = 0;
    long damages = 0;
    long failures = 0;
};

bool ended_badly(int status) {
    const bool bad = WIFEXITED(status) ? WEXITSTATUS(status) != 0 : WTERMSIG(status) != SIGKILL;
    if (bad)
        std::fprintf(stderr, "a worker %s (status %#x)\n", WTERMSIG(status) == SIGALRM ? "hung" : "failed", status);
    return bad;
}

Troubles soak(const fs::path &folder, std::size_t processes, long look_ups, Random &random) {
    Troubles troubles;
    std::vector<pid_t> workers(processes);
    for (pid_t &worker : workers)
        worker = start_worker(random());
    pid_t suspended = 0;
    while (totals->look_ups < look_ups && troubles.failures == 0) {
        ::usleep(1000);
        damage(folder, random);
        ++troubles.damages;
        const pid_t victim = workers[random() % processes];
        if (const auto way = random() % 100; way < 10) {
            troubles.kills += ::kill(victim, SIGKILL) == 0 ? 1 : 0;
        } else if (way < 14 && suspended != 0) {
            ::kill(std::exchange(suspended, 0), SIGCONT);
        } else if (way < 14) {
            troubles.suspensions += ::kill(suspended = victim, SIGSTOP) == 0 ? 1 : 0;
        }
        for (pid_t &worker : workers) {
            if (int status = 0; ::waitpid(worker, &status, WNOHANG) == worker) {
                troubles.failures += ended_badly(status) ? 1 : 0;
                suspended = suspended == worker ? 0 : suspended;
                worker = start_worker(random());
            }
        }
    }
    if (suspended != 0)
        ::kill(suspended, SIGCONT);
    for (const pid_t worker : workers)
        if (int status = 0; ::waitpid(worker, &status, 0) != worker || ended_badly(status))
            ++troubles.failures;
    return troubles;
}

} // namespace

int main(int count, char **words) {
    if (count < 3) {
        std::fputs("usage: cache_soak PROCESSES LOOK_UPS [SEED [RUNS]]\n", stderr);
        return 2;
    }
    std::string scratch = fs::temp_directory_path() / "hotkern-soak-XXXXXX";
    void *shared = ::mmap(nullptr, sizeof(Totals), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED || ::mkdtemp(scratch.data()) == nullptr)
        return 2;
    totals = new (shared) Totals{};
    // Longer than a worker may live, so that a wait for a lock that is never freed shows as a hang.
    hk::set_cache_settings({.folder = scratch + "/cache", .max_entries = key_count * 2 / 3, .wait_seconds = 600});
    hk::set_log_level(hk::LogLevel::off);

    Random random(count > 3 ? std::stoul(words[3]) : 1);
    Troubles troubles = soak(scratch + "/cache", std::stoul(words[1]), std::stol(words[2]), random);
    if (count > 4)
        troubles.failures += hk::test::soak_driver_folder(scratch, std::stol(words[4]), random);
    fs::remove_all(scratch);
    std::printf("%ld look-ups, %ld kills, %ld suspensions, %ld tries at damage: %ld failures\n"
                "the workers that were not killed had %ld disk hits, %ld misses, %ld waits, %ld damaged entries\n",
                totals->look_ups.load(), troubles.kills, troubles.suspensions, troubles.damages, troubles.failures,
                totals->disk_hits.load(), totals->misses.load(), totals->waits.load(), totals->rejected.load());
    return troubles.failures == 0 && totals->disk_hits > 0 && totals->misses > 0 ? 0 : 1;
}
