#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hotkern {

enum class CacheMode {
    on,
    off,       ///< Every build compiles; nothing is read or stored.
    read_only, ///< Hits are used; nothing is written.
    require,   ///< Hits are used; a miss is an error.
};

/// How a build went: taken from the cache, compiled and stored, or compiled without the cache.
enum class CacheResult { hit, miss, bypass };

/// Where entries are kept, and how many. Each field starts from the variable named beside it.
struct CacheSettings {
    std::string folder{};                             ///< HOTKERN_CACHE_DIR; empty for the user's cache folder
    CacheMode mode = CacheMode::on;                   ///< HOTKERN_CACHE
    std::uint64_t max_size = std::uint64_t{2} << 30U; ///< HOTKERN_CACHE_MAX_SIZE, in bytes; 0 for no cap
    std::uint64_t max_entries = 20000;                ///< HOTKERN_CACHE_MAX_ENTRIES; 0 for no cap
    std::vector<std::string> bundles{};               ///< HOTKERN_BUNDLES
    std::string remote{};                             ///< HOTKERN_REMOTE

    bool operator==(const CacheSettings &) const = default;
};

} // namespace hotkern
