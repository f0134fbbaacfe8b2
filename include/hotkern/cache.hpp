#pragma once

#include <hotkern/cache_settings.hpp>
#include <hotkern/configuration.hpp>
#include <hotkern/define.hpp>
#include <hotkern/error.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The cache for any compiler, and what the cache has done. Opt-in: hotkern.hpp does not include it.

namespace hotkern {

namespace detail {
class KeyResolver;
}

/// How the compiler is told to read a source file.
struct SourceOptions {
    std::vector<std::string> include_folders{}; ///< Searched in order, as with `-I`
    std::vector<Define> defines{};              ///< Macros, as with `-D`
    std::vector<std::string> options{};         ///< They may hold -I, -D, -U and forced includes.
};

/// Everything that decides what a build yields. Labels are for people: a miss is explained by them.
/// Files are read at each `get_or_build`, so a key may be kept and used again.
class HOTKERN_API CacheKey {
public:
    /// `name` says what is built, such as "solver.o". It is no part of the key: it groups the earlier builds that
    /// a miss is compared with.
    explicit CacheKey(std::string name) : name_(std::move(name)) {}

    /// Any bytes, such as the compiler's version or another build's result. The order of the calls counts.
    CacheKey &add(std::string label, std::string_view value);

    /// A file's content. Its path does not count.
    CacheKey &add_file(std::string label, std::string path);

    /// A C, C++, CUDA or OpenCL C file, the options, and every header that it can reach beside it, in the include
    /// folders, through CPATH or in the system's folders. The compiler's own headers are not read: add its version for
    /// those. An option that hotkern does not know, or a quoted header that it cannot find, bypasses the cache.
    CacheKey &add_source(std::string path, SourceOptions options = {});

    /// As it was given to the constructor.
    const std::string &name() const { return name_; }

private:
    friend detail::KeyResolver;

    enum class Kind { value, file, source };
    struct Part {
        Kind kind;
        std::string label;
        std::string value_or_path;
        SourceOptions options;
    };

    std::string name_;
    std::vector<Part> parts_;
};

/// The options of `get_or_build`.
struct GetOrBuildOptions {
    /// Is shown each stored result before it is returned. One that it refuses is built again and replaced.
    std::function<bool(std::string_view bytes)> validator{};
    std::string cache_folder{};            ///< For this call alone
    std::optional<CacheMode> cache_mode{}; ///< For this call alone
    Configuration configuration{};         ///< In place of the process's settings
};

/// The result of `get_or_build`.
struct CachedBytes {
    std::string bytes;                       ///< What `build` returned, now or earlier
    CacheResult cache = CacheResult::bypass; ///< Whether the cache had it
    std::string reason;                      ///< Why it was a miss or a bypass; empty for a hit
    std::string key;                         ///< 32 hex digits, as `hotkern cache show` takes them
};

/// Returns the stored result for `key`, or else calls `build` and stores what it returns. Threads, processes and
/// machines that want one key share one call. Nothing is stored if `build` throws, or if one of the key's files
/// changes while it runs. Throws Error if such a file cannot be read, and BuildError on a miss in the mode `require`.
HOTKERN_API CachedBytes get_or_build(const CacheKey &key, const std::function<std::string()> &build,
                                     const GetOrBuildOptions &options = {});

/// What this process's programs and `get_or_build` calls have met. A forked child starts from zero.
HOTKERN_API CacheCounters cache_counters();

} // namespace hotkern
