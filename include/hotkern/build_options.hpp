#pragma once

#include <hotkern/cache_settings.hpp>
#include <hotkern/configuration.hpp>
#include <hotkern/constant_array.hpp>
#include <hotkern/define.hpp>
#include <hotkern/source.hpp>
#include <hotkern/template_value.hpp>
#include <hotkern/type.hpp>

#include <optional>
#include <string>
#include <vector>

namespace hotkern {

/// How a source is built.
struct BuildOptions {
    std::vector<Define> defines{};              ///< Macros, as with `-D`
    std::vector<std::string> include_folders{}; ///< Searched in order, as with `-I`
    std::vector<Header> headers{};              ///< In-memory headers, found before any file
    std::vector<std::string> options{};         ///< For the compiler, unaltered
    bool fast_math = false;                     ///< Whether the compiler may trade accuracy for speed
    std::vector<std::string> instances{};       ///< C++ template kernels to build, such as "scale<float, 4>" (CUDA)
    std::vector<const Type *> structs{};        ///< Described structs to declare before the source: `types_of<Body>()`
    std::string target{};                       ///< A CUDA architecture, such as "sm_90a"; empty for the device's own
    std::string cache_folder{};                 ///< For this program alone
    std::optional<CacheMode> cache_mode{};      ///< For this program alone
    std::vector<NamedValue> values{};           ///< For a portable source's template, by name
    std::vector<TemplateValue> arguments{};     ///< The same by position, for `<%page args="T, tile"/>` or as `args`
    bool prelude = true;                        ///< Whether a portable source gets the prelude and its flags
    std::string keep_folder{};              ///< Gets a folder with the compiler's inputs, on a hit and a failure too
    std::vector<ConstantArray> constants{}; ///< From `constant_array<T>(name, size)`
    Configuration configuration{};          ///< In place of the context's, or of the process's settings
    /// Further sources and ready objects. Each source is compiled and cached by itself, with these options but for
    /// `instances` and `constants`, and all are then linked with the main one.
    std::vector<Source> link{};
    bool lto = true;        ///< Whether linking optimises across the sources, which takes longer (CUDA)
    std::string compiler{}; ///< "nvrtc", which is the default, or "nvcc" for a source with host code (CUDA)
};

/// What a build did.
struct BuildReport {
    CacheResult cache = CacheResult::bypass; ///< Whether the cache had it
    std::string reason;                      ///< Why it was a miss or a bypass; empty for a hit
    std::string key;                         ///< 32 hex digits, as `hotkern cache show` takes them
    double milliseconds = 0;                 ///< From the source's name to a loaded module, or to the artifact
};

/// "hit", "miss" or "bypass".
HOTKERN_API const char *to_string(CacheResult result);

} // namespace hotkern
