#pragma once

#include <hotkern/bundle.hpp>
#include <hotkern/cache_entry.hpp>
#include <hotkern/cache_settings.hpp>
#include <hotkern/handle.hpp>

namespace hotkern {

namespace detail {
struct CacheFolderState;
}

/// How much a cache folder holds.
struct CacheStats {
    std::uint64_t entries = 0;   ///< Their number
    std::uint64_t bytes = 0;     ///< Of entries and manifests
    std::uint64_t notes = 0;     ///< Manifests: small files that save scanning and explain misses
    double least_recent_use = 0; ///< In seconds since 1970; 0 if there are no entries
    double most_recent_use = 0;  ///< Likewise
};

/// What pruning or clearing removed.
struct CacheRemoval {
    std::uint64_t entries = 0; ///< Their number
    std::uint64_t bytes = 0;   ///< The space that was freed
    std::uint64_t orphans = 0; ///< Temporary and lock files whose makers are gone
};

/// Inspects and tends a cache folder, whatever the cache mode, and safely beside the programs that use it. Unlike a
/// build, its members throw Error on a storage fault. None of them touches a file that hotkern did not make.
class HOTKERN_API CacheFolder : public detail::Handle<detail::CacheFolderState> {
public:
    /// The folder and the caps are those of `settings`. Throws Error if the folder cannot be trusted.
    explicit CacheFolder(const CacheSettings &settings = cache_settings());

    /// Where the folder is.
    const std::string &path() const;

    /// Counts what it holds.
    CacheStats stats() const;

    /// The most recently used first.
    std::vector<CacheEntry> list() const;

    /// `key` may be the first digits of one. Throws ArgumentError if it is not hex digits.
    CacheEntryContent show(std::string_view key) const;

    /// Reads and checks every entry.
    CacheVerification verify(bool remove_damaged = false) const;

    /// Removes the least recently used entries until the folder is within the caps.
    CacheRemoval prune() const;

    /// Removes all entries.
    CacheRemoval clear() const;

    /// The entries with these keys, or first digits of keys; with none, all that are not damaged.
    Bundle export_bundle(const std::vector<std::string> &keys = {}) const;

    /// Copies in all of a bundle's entries, or none if one is damaged.
    void import_bundle(const Bundle &bundle) const;
};

} // namespace hotkern
