// Usage: input_check FILE PATHS_FILE INCLUDE_FOLDER [DEFINE]...
// Times a hit that loads nothing, first from disk and then from memory, beside reading each path in PATHS_FILE.
// It compiles for sm_90, whose binaries are small enough to leave the check of the inputs as nearly all of a hit.
#include "measure.hpp"

#include <hotkern/hotkern.hpp>

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace hk = hotkern;

namespace {

/// The least that gets a file's bytes: four system calls, and a buffer that is used again.
void read_all(const std::vector<std::string> &paths, std::string &buffer) {
    for (const std::string &path : paths) {
        const int file = ::open(path.c_str(), O_RDONLY);
        struct stat status {};
        ::fstat(file, &status);
        buffer.resize(std::max(buffer.size(), static_cast<std::size_t>(status.st_size)));
        if (::read(file, buffer.data(), static_cast<std::size_t>(status.st_size)) != status.st_size)
            throw std::runtime_error("cannot read " + path);
        ::close(file);
    }
}

} // namespace

int main(int count, char **arguments) {
    return bench::report(count, arguments, [](const std::vector<std::string> &words) {
        const hk::Source source = hk::Source::file(words.at(0), hk::Language::cuda);
        std::vector<std::string> paths;
        std::ifstream list(words.at(1));
        for (std::string path; std::getline(list, path);)
            paths.push_back(path);
        hk::BuildOptions options{
            .include_folders = {words.at(2)}, .options = {"--device-as-default-execution-space"}, .target = "sm_90"};
        for (std::size_t index = 3; index < words.size(); ++index) {
            const std::size_t equals = words[index].find('=');
            options.defines.emplace_back(words[index].substr(0, equals),
                                         equals == std::string::npos ? "1" : words[index].substr(equals + 1));
        }

        // Finding the compiler and opening the cache happen once a process, whatever the program includes.
        hk::compile(hk::Source::cuda("__global__ void other() {}"), {.target = "sm_90"});
        bench::Samples samples;
        std::string buffer;
        for (int round = 0; round < 22; ++round) {
            samples["read"].push_back(bench::seconds_of([&] { read_all(paths, buffer); }));
            const hk::BuildReport report = hk::compile(source, options).report();
            bench::require(round == 0 || report.cache == hk::CacheResult::hit, "no hit: " + report.reason);
            samples[round == 0 ? "first" : "again"].push_back(report.milliseconds / 1000);
        }
        return samples;
    });
}
