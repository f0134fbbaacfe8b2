#pragma once

#include "cache/key.hpp"

#include <hotkern/cache_settings.hpp>

#include <map>
#include <memory>
#include <mutex>

namespace hotkern::cache {

/// What all the caches of the process have done. A forked child starts afresh.
struct Activity {
    /// Runs `change` on the process's Activity, under its lock.
    template <class Change>
    static auto with(Change change) {
        Activity &activity = instance();
        const std::lock_guard guard(activity.mutex);
        return change(activity);
    }

    static Activity &instance();

    std::mutex mutex;
    CacheCounters counts;
    std::map<KeyId, std::shared_ptr<const CacheSettings>> used; ///< Each key that was hit or built, and where.
};

} // namespace hotkern::cache
