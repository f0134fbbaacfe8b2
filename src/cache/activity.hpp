#pragma once

#include "cache/cache.hpp"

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

    void add_use(const KeyId &id, const std::shared_ptr<const Setup> &where) {
        used[{id, where->own_bundles.get()}] = where;
    }

    std::mutex mutex;
    CacheCounters counts;
    /// Each key that was hit or built, for each configuration, and in which cache.
    std::map<std::pair<KeyId, const AddedBundles *>, std::shared_ptr<const Setup>> used;
};

} // namespace hotkern::cache
