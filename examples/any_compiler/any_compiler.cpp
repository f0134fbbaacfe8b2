// The cache for any compiler: objects from the host's C compiler, and a shared library made of them.
// The same few lines serve for nvcc.

#include <hotkern/cache.hpp>

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <fstream>
#include <unistd.h>

namespace hk = hotkern;

namespace {

std::string output_of(const std::string &command) {
    std::FILE *pipe = ::popen(command.c_str(), "r");
    std::string output;
    for (int byte = 0; pipe != nullptr && (byte = std::fgetc(pipe)) != EOF;)
        output += static_cast<char>(byte);
    if (pipe == nullptr || ::pclose(pipe) != 0)
        throw hk::BuildError("failed: " + command);
    return output;
}

struct TemporaryFile {
    explicit TemporaryFile(const std::string &bytes = {}) {
        ::close(::mkstemp(path.data()));
        std::ofstream(path, std::ios::binary) << bytes;
    }
    TemporaryFile(const TemporaryFile &) = delete;
    ~TemporaryFile() { std::remove(path.c_str()); }

    std::string path = "./built-XXXXXX";
};

std::string compile(const std::string &arguments) {
    const TemporaryFile result;
    return output_of("cc " + arguments + " -o " + result.path + " && cat " + result.path);
}

hk::CachedBytes cached(const hk::CacheKey &key, const std::function<std::string()> &build) {
    const auto is_elf = [](std::string_view bytes) { return bytes.starts_with("\177ELF"); };
    hk::CachedBytes result = hk::get_or_build(key, build, {.validator = is_elf});
    std::printf("%-10s %s\n", key.name().c_str(), result.cache == hk::CacheResult::hit ? "hit" : result.reason.c_str());
    return result;
}

hk::CachedBytes object(const std::string &compiler, const std::string &file, const std::string &option) {
    hk::CacheKey key(file);
    key.add("compiler", compiler).add_source(file, {.options = {"-fPIC", option}});
    return cached(key, [&] { return compile("-c -fPIC " + option + " " + file); });
}

hk::CachedBytes library(const std::string &compiler, int height) {
    const hk::CachedBytes area = object(compiler, "area.c", "-DHEIGHT=" + std::to_string(height));
    const hk::CachedBytes report = object(compiler, "report.c", "-O2");

    // One result can be part of another's key.
    hk::CacheKey key("shapes.so");
    key.add("compiler", compiler).add("area.o", area.bytes).add("report.o", report.bytes);
    return cached(key, [&] {
        const TemporaryFile first(area.bytes), second(report.bytes);
        return compile("-shared " + first.path + " " + second.path);
    });
}

int total_area(const hk::CachedBytes &built) {
    const TemporaryFile file(built.bytes);
    void *loaded = ::dlopen(file.path.c_str(), RTLD_NOW);
    if (loaded == nullptr)
        throw hk::Error(::dlerror());
    const int total = reinterpret_cast<int (*)(int, int)>(::dlsym(loaded, "total_area"))(2, 10);
    ::dlclose(loaded);
    return total;
}

} // namespace

int main() {
    if (std::system("command -v cc >/dev/null") != 0) {
        std::puts("skipped: there is no C compiler");
        return 77;
    }
    const std::string compiler = output_of("cc --version && cc -dumpmachine");
    const hk::CachedBytes first = library(compiler, 3);
    const hk::CachedBytes second = library(compiler, 4); // report.c is not compiled again
    const hk::CachedBytes third = library(compiler, 3);  // nothing is

    const hk::CacheCounters counters = hk::cache_counters();
    std::printf("%d hits saved %.0f ms\n", static_cast<int>(counters.hits), counters.seconds_saved * 1e3);
    const bool right = total_area(first) == 60 && total_area(second) == 80 && total_area(third) == 60;
    return right && counters.hits >= 4 ? 0 : 1;
}
