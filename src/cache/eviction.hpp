#pragma once

#include "cache/folder.hpp"

// Keeps a folder within its caps. Each store adds to running totals in one small file, and only the store that takes
// them past a cap, or the first of a day, walks the folder. It frees a tenth, so walks are rare. A hit does nothing.
//
//   usage = digest(checksum of all that follows) fixed(entries) fixed(manifests) fixed(bytes) fixed(last walk, ns)

namespace hotkern::cache {

struct Usage {
    std::int64_t entries = 0;
    std::int64_t manifests = 0;
    std::int64_t bytes = 0; ///< Of entries and manifests together

    Usage &operator+=(const Usage &other);
    Usage &operator-=(const Usage &other);
};

Usage usage_of(FileRole role, std::uint64_t size);

/// The limits on a folder. A 0 means that there is none.
struct Caps {
    explicit Caps(const CacheSettings &settings);

    bool exceeded_by(const Usage &usage) const;

    std::uint64_t entries;
    std::uint64_t bytes;
    double age_seconds;
};

struct Swept {
    Usage kept;
    Usage removed;
    std::uint64_t orphans = 0; ///< Temporary and lock files whose makers are gone.
    std::uint64_t failures = 0;
};

/// Adds a change to the totals, and evicts if that is due. Throws FileError.
void account(const Folder &folder, const Caps &caps, const Usage &change);

/// Evicts now, the least recently used first, until the folder is within the caps.
Swept prune(const Folder &folder, const Caps &caps);

/// Removes every entry and manifest.
Swept clear(const Folder &folder);

} // namespace hotkern::cache
