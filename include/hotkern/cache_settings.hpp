#pragma once

#include <hotkern/export.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace hotkern {

/// How builds use the cache.
enum class CacheMode {
    on,        ///< Hits are used; misses are compiled and stored.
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
    std::string remote{};                             ///< HOTKERN_REMOTE: redis://[[user]:password@]host[:port][/db]

    double max_age_seconds = 14 * 86400.0; ///< HOTKERN_CACHE_MAX_AGE, since last use; 0 for no cap
    bool shared = false;                   ///< HOTKERN_CACHE_SHARED: trust all who can write to the folder
    double wait_seconds = 120;             ///< HOTKERN_CACHE_WAIT: the longest wait for another's build of a key

    std::string remote_password{};               ///< HOTKERN_REMOTE_PASSWORD, where the address has none
    std::string remote_secret{};                 ///< HOTKERN_REMOTE_SECRET: sign entries, and refuse unsigned ones
    bool remote_read_only = false;               ///< HOTKERN_REMOTE_READ_ONLY
    double remote_expiry_seconds = 14 * 86400.0; ///< HOTKERN_REMOTE_EXPIRY, since last use; 0 for never
    double remote_timeout_seconds = 0.5;         ///< HOTKERN_REMOTE_TIMEOUT

    /// Compares all fields.
    bool operator==(const CacheSettings &) const = default;
};

/// See `cache_counters` in <hotkern/cache.hpp>.
struct CacheCounters {
    std::uint64_t hits = 0;        ///< The sum of the next four
    std::uint64_t memory_hits = 0; ///< From this process's memory
    std::uint64_t disk_hits = 0;   ///< From the cache folder
    std::uint64_t bundle_hits = 0; ///< From a bundle
    std::uint64_t remote_hits = 0; ///< From the remote store
    std::uint64_t misses = 0;      ///< Built and stored
    std::uint64_t bypasses = 0;    ///< Built without the cache
    std::uint64_t waits = 0;       ///< Look-ups that waited for another's build
    std::uint64_t rejected = 0;    ///< Look-ups that met a damaged or refused entry
    double seconds_saved = 0;      ///< What it once took to build the entries that were hit
    double seconds_building = 0;   ///< The same for the entries that were stored
    double seconds_waiting = 0;    ///< Spent in those waits
};

/// The process's settings. They are read from the environment at first use; a variable with a bad value gets a
/// warning and keeps its default, but for HOTKERN_CACHE, which throws Error.
HOTKERN_API CacheSettings cache_settings();

/// Applies to the builds that start from now on. Throws Error for a time that is negative or not a number.
HOTKERN_API void set_cache_settings(CacheSettings settings);

} // namespace hotkern
