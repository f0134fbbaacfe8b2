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
    std::optional<CacheSettings> settings;
    std::vector<runtime::OpenedCache> opened;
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

void check_times(const char *call, const CacheSettings &settings) {
    for (const double seconds : {settings.max_age_seconds, settings.wait_seconds, settings.remote_expiry_seconds,
                                 settings.remote_timeout_seconds})
        if (!(seconds >= 0))
            throw Error(std::string(call) + ": a time is negative or not a number");
}

} // namespace

CacheSettings cache_settings() {
    return with_current_caches([](CurrentCaches &current) { return settings_of(current); });
}

void set_cache_settings(CacheSettings settings) {
    check_times("set_cache_settings", settings);
    with_current_caches([&](CurrentCaches &current) {
        if (current.settings != settings)
            current.opened.clear();
        current.settings = std::move(settings);
    });
}

Configuration::Configuration(CacheSettings settings) {
    check_times("Configuration", settings);
    // The host may change its working folder before the library's first build.
    const auto make_absolute = [](std::string &path) {
        if (!path.empty() && !path.starts_with('~'))
            path = support::absolute_path(path);
    };
    make_absolute(settings.folder);
    std::for_each(settings.bundles.begin(), settings.bundles.end(), make_absolute);
    state_ = std::make_shared<detail::ConfigurationState>();
    state_->settings = std::move(settings);
}

const CacheSettings &Configuration::cache_settings() const {
    return state().settings;
}

void Configuration::set_log_function(LogFunction function) const {
    state().logger.set_function(std::move(function));
}

void Configuration::set_log_level(LogLevel level) const {
    state().logger.level = static_cast<int>(level);
}

support::LogScope runtime::log_scope(const Configuration &configuration) {
    return support::LogScope(configuration ? &detail::Access::state(configuration).logger : nullptr);
}

std::shared_ptr<cache::Cache> runtime::cache_for(const Configuration &configuration, const std::string &folder,
                                                 std::optional<CacheMode> mode) {
    const std::string place = folder.empty() ? folder : support::absolute_path(expand_home(folder));
    detail::ConfigurationState *const own = configuration ? &detail::Access::state(configuration) : nullptr;
    return with_current_caches([&](CurrentCaches &current) -> std::shared_ptr<cache::Cache> {
        const CacheSettings &given = own != nullptr ? own->settings : settings_of(current);
        const CacheMode wanted = mode.value_or(given.mode);
        if (wanted == CacheMode::off)
            return nullptr;
        std::vector<OpenedCache> &kept = own != nullptr ? own->opened : current.opened;
        for (const OpenedCache &opened : kept)
            if (opened.mode == wanted && opened.folder == place)
                return opened.cache;
        CacheSettings settings = given;
        settings.mode = wanted;
        if (!place.empty())
            settings.folder = place;
        const support::LogScope scope = log_scope(configuration);
        std::shared_ptr<cache::Cache> cache = cache::Cache::open(settings, own != nullptr ? own->bundles : nullptr);
        constexpr std::size_t most_kept_open = 64;
        if (kept.size() == most_kept_open)
            kept.erase(kept.begin());
        kept.push_back({place, wanted, cache});
        return cache;
    });
}

} // namespace hotkern
