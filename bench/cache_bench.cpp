// What the cache itself costs, with no driver: a hit in a small and in a large cache, a hit by the entry's size, a
// store, and a look-up in a large bundle. The page cache is warm. Files go to TMPDIR.
//
//   cache_bench [ENTRIES]      the size of the large cache; default 100000

#include <hotkern/cache.hpp>
#include <hotkern/cache_folder.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <random>
#include <sys/stat.h>
#include <unistd.h>

namespace {

namespace hk = hotkern;
using Samples = std::vector<double>;

constexpr std::size_t small_size = 3500; // about a small kernel's cubin
constexpr int rounds = 40;

template <class Work>
double microseconds_of(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

double median_of(Samples samples) {
    std::sort(samples.begin(), samples.end());
    return samples[samples.size() / 2];
}

/// Real machine code, so that it compresses as a binary does.
std::string machine_code(std::size_t size) {
    std::string bytes(size, '\0');
    std::ifstream maps("/proc/self/maps");
    std::string line;
    while (std::getline(maps, line) && line.find("/libc.so") == std::string::npos) {
    }
    std::ifstream(line.substr(line.find('/'))).seekg(200000).read(bytes.data(), static_cast<std::streamsize>(size));
    return bytes;
}

/// Also empties the memory store, as any change of the settings does, so that the next hits come from files.
void switch_to(const std::string &folder, const std::vector<std::string> &bundles = {}) {
    hk::set_cache_settings({.mode = hk::CacheMode::off});
    hk::set_cache_settings({.folder = folder, .max_size = 0, .max_entries = 0, .bundles = bundles});
}

hk::CacheKey key_of(std::size_t index) {
    return hk::CacheKey("kernel").add("index", std::to_string(index));
}

/// The median time of a miss and its store.
double fill(const std::string &folder, std::size_t count, std::size_t size) {
    switch_to(folder);
    const std::string payload = machine_code(size);
    Samples samples;
    for (std::size_t index = 0; index < count; ++index)
        samples.push_back(
            microseconds_of([&] { hk::get_or_build(key_of(index), [&] { return std::string(payload); }); }));
    return median_of(samples);
}

double time_hit(std::size_t index) {
    const hk::CacheKey key = key_of(index);
    return microseconds_of([&] { hk::get_or_build(key, []() -> std::string { throw hk::Error("a hit missed"); }); });
}

/// Up to 100 different entries, spread over all `count`. The seed picks them.
void add_hits(const std::string &folder, std::size_t count, Samples &samples, unsigned seed = 0) {
    std::mt19937 random(seed);
    switch_to(folder);
    const std::size_t stride = std::max<std::size_t>(count / 100, 1);
    for (std::size_t start = 0; start + stride <= count; start += stride)
        samples.push_back(time_hit(start + random() % stride));
}

/// A file of that size, read with no check at all.
double time_bare_read(const std::string &path, std::size_t size) {
    std::ofstream(path) << machine_code(size);
    Samples samples(200);
    for (double &sample : samples)
        sample = microseconds_of([&] {
            const int file = ::open(path.c_str(), O_RDONLY);
            struct stat status {};
            ::fstat(file, &status);
            std::string bytes(status.st_size, '\0');
            if (::read(file, bytes.data(), bytes.size()) != status.st_size)
                throw hk::Error("cannot read " + path);
            ::close(file);
        });
    return median_of(samples);
}

long bytes_read_so_far() {
    std::string label;
    long count = 0;
    std::ifstream("/proc/self/io") >> label >> count;
    return count;
}

void compare_cache_sizes(const std::string &scratch, std::size_t large) {
    // A file that was not read lately is in none of the processor's caches, nor are the kernel's records of it. To
    // have that in small caches too, there is one for each round, and filling the large one comes between.
    const auto small_cache = [&](int round) { return scratch + "/small " + std::to_string(round); };
    for (int round = 0; round < rounds; ++round)
        fill(small_cache(round), 100, small_size);
    const double small_store = fill(scratch + "/small", 100, small_size);
    const double large_store = fill(scratch + "/large", large, small_size);
    Samples few_again;
    Samples many_again;
    Samples few_first;
    Samples many_first;
    for (int round = 0; round < rounds; ++round) {
        add_hits(scratch + "/small", 100, few_again);
        add_hits(scratch + "/large", large, many_again);
        add_hits(small_cache(round), 100, few_first);
        add_hits(scratch + "/large", large, many_first, round + 1);
    }
    std::printf("%10s %16s %18s %18s\n", "entries", "first hit, us", "repeated hit, us", "miss + store, us");
    std::printf("%10d %16.2f %18.2f %18.0f\n", 100, median_of(few_first), median_of(few_again), small_store);
    std::printf("%10zu %16.2f %18.2f %18.0f\n", large, median_of(many_first), median_of(many_again), large_store);
    std::printf("%10s %16.2f %18.2f\n\n", "ratio", median_of(many_first) / median_of(few_first),
                median_of(many_again) / median_of(few_again));
}

void compare_entry_sizes(const std::string &scratch) {
    std::printf("%10s %12s %12s %16s %18s\n", "KiB", "stored KiB", "hit, us", "bare read, us", "miss + store, us");
    for (const std::size_t kibibytes : {4, 32, 127, 128, 1024}) {
        const std::string folder = scratch + "/size " + std::to_string(kibibytes);
        const double store = fill(folder, 10, kibibytes << 10U);
        Samples samples;
        for (int round = 0; round < rounds; ++round)
            add_hits(folder, 10, samples);
        std::printf("%10zu %12.0f %12.1f %16.1f %18.0f\n", kibibytes,
                    static_cast<double>(hk::CacheFolder().list().front().bytes) / 1024, median_of(samples),
                    time_bare_read(scratch + "/bare", kibibytes << 10U), store);
    }
}

void open_large_bundle(const std::string &scratch) {
    constexpr std::size_t count = 10000;
    const std::string path = scratch + "/kernels.bundle";
    fill(scratch + "/bundled", count, small_size);
    hk::CacheFolder().export_bundle().save(path);
    Samples samples;
    const long read_before = bytes_read_so_far();
    for (std::size_t round = 0; round < rounds; ++round) {
        switch_to(scratch + "/empty", {path});
        samples.push_back(time_hit(round * count / rounds));
    }
    std::printf("\nopening a bundle of %zu entries and hitting one takes %.1f us, and reads %ld of its %ju bytes\n",
                count, median_of(samples), (bytes_read_so_far() - read_before) / rounds,
                std::filesystem::file_size(path));
}

} // namespace

int main(int count, char **words) {
    std::string scratch = std::filesystem::temp_directory_path() / "hotkern-bench-XXXXXX";
    if (::mkdtemp(scratch.data()) == nullptr)
        return 1;
    int status = 0;
    try {
        compare_cache_sizes(scratch, std::max(count > 1 ? std::stoul(words[1]) : 100000, 100UL));
        compare_entry_sizes(scratch);
        open_large_bundle(scratch);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "cache_bench: %s\n", error.what());
        status = 1;
    }
    std::filesystem::remove_all(scratch);
    return status;
}
