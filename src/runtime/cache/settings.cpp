#include "runtime/cache/cache_for.hpp"

#include "cache/variables.hpp"
#include "support/forever.hpp"
#include "support/path.hpp"
#include "support/per_process.hpp"

#include <hotkern/error.hpp>
#include <hotkern/utility.hpp>

#include <algorithm>
#include <mutex>

namespace hotkern {

namespace {

/// A forked child keeps these. It gets a new lock, since a thread that it does not have may hold the parent's.
struct CurrentCaches {
    struct Opened {
        std::string folder;
        CacheMode mode;
        std::shared_ptr<cache::Cache> cache;
    };
    std::optional<CacheSettings> settings;
    std::vector<Opened> opened;
};

struct CurrentCachesLock {
    std::recursive_mutex mutex; // warnings are given under it, and a log function may ask for the settings
};

template <class Use>
auto with_current_caches(Use use) {
    const std::lock_guard guard(support::per_process<CurrentCachesLock>().mutex);
    return use(support::forever<CurrentCaches>());
}

const CacheSettings &settings_of(CurrentCaches &current) {
    if (!current.settings)
        current.settings = cache::settings_from_environment();
    return *current.settings;
}

} // namespace

CacheSettings cache_settings() {
    return with_current_caches([](CurrentCaches &current) { return settings_of(current); });
}

void set_cache_settings(CacheSettings settings) {
    for (const double seconds : {settings.max_age_seconds, settings.wait_seconds, settings.remote_expiry_seconds,
                                 settings.remote_timeout_seconds})
        if (!(seconds >= 0))
            throw Error("set_cache_settings: a time is negative or not a number");
    with_current_caches([&](CurrentCaches &current) {
        if (current.settings != settings)
            current.opened.clear();
        current.settings = std::move(settings);
    });
}

std::shared_ptr<cache::Cache> runtime::cache_for(const std::string &folder, std::optional<CacheMode> mode) {
    const std::string place = folder.empty() ? folder : support::absolute_path(expand_home(folder));
    return with_current_caches([&](CurrentCaches &current) -> std::shared_ptr<cache::Cache> {
        const CacheMode wanted = mode.value_or(settings_of(current).mode);
        if (wanted == CacheMode::off)
            return nullptr;
        for (const CurrentCaches::Opened &opened : current.opened)
            if (opened.mode == wanted && opened.folder == place)
                return opened.cache;
        CacheSettings settings = settings_of(current);
        settings.mode = wanted;
        if (!place.empty())
            settings.folder = place;
        std::shared_ptr<cache::Cache> cache = cache::Cache::open(settings);
        constexpr std::size_t most_kept_open = 64;
        if (current.opened.size() == most_kept_open)
            current.opened.erase(current.opened.begin());
        current.opened.push_back({place, wanted, cache});
        return cache;
    });
}

} // namespace hotkern
