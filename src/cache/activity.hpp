#pragma once

#include "cache/key.hpp"

#include <hotkern/cache_settings.hpp>

#include <map>
#include <memory>
#include <mutex>

namespace hotkern::cache {

/// What all the caches of the process have done. A forked child starts afresh.
struct Activity {
    struct Counts {
        std::uint64_t memory_hits = 0;
        std::uint64_t disk_hits = 0;
        std::uint64_t bundle_hits = 0;
        std::uint64_t remote_hits = 0;
        std::uint64_t misses = 0;
        std::uint64_t bypasses = 0;
        std::uint64_t waits = 0;
        std::uint64_t rejected = 0;
        double seconds_saved = 0;
        double seconds_building = 0;
        double seconds_waiting = 0;
    };

    /// Runs `change` on the process's Activity, under its lock.
    template <class Change>
    static auto with(Change change) {
        Activity &activity = instance();
        const std::lock_guard guard(activity.mutex);
        return change(activity);
    }

    static Activity &instance();

    std::mutex mutex;
    Counts counts;
    std::map<KeyId, std::shared_ptr<const CacheSettings>> used; ///< Each key that was hit or built, and where.
};

} // namespace hotkern::cache
