#include "cache/variables.hpp"

#include "support/environment.hpp"
#include "support/text.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

namespace hotkern::cache {

namespace {

CacheMode parse_mode(const std::string &text) {
    if (text.empty())
        return CacheMode::on;
    const std::string word = support::lower_case(support::trim(text));
    if (const std::optional<bool> on = support::parse_switch(word))
        return *on ? CacheMode::on : CacheMode::off;
    if (word == "read-only")
        return CacheMode::read_only;
    if (word == "require")
        return CacheMode::require;
    throw Error(fmt::format("HOTKERN_CACHE is '{}'; it takes on, off, read-only or require", text));
}

} // namespace

CacheSettings settings_from_environment() {
    CacheSettings settings;
    settings.folder = support::environment("HOTKERN_CACHE_DIR");
    settings.mode = parse_mode(support::environment("HOTKERN_CACHE"));
    settings.max_size = support::size_setting("HOTKERN_CACHE_MAX_SIZE").value_or(settings.max_size);
    settings.max_entries = support::count_setting("HOTKERN_CACHE_MAX_ENTRIES").value_or(settings.max_entries);
    settings.max_age_seconds = support::duration_setting("HOTKERN_CACHE_MAX_AGE").value_or(settings.max_age_seconds);
    settings.shared = support::switch_setting("HOTKERN_CACHE_SHARED").value_or(settings.shared);
    settings.wait_seconds = support::duration_setting("HOTKERN_CACHE_WAIT").value_or(settings.wait_seconds);

    const std::string bundles = support::environment("HOTKERN_BUNDLES");
    for (const std::string_view path : support::split(bundles, ':'))
        if (!path.empty())
            settings.bundles.emplace_back(path);

    settings.remote = support::environment("HOTKERN_REMOTE");
    settings.remote_password = support::environment("HOTKERN_REMOTE_PASSWORD");
    settings.remote_secret = support::environment("HOTKERN_REMOTE_SECRET");
    settings.remote_read_only = support::switch_setting("HOTKERN_REMOTE_READ_ONLY").value_or(settings.remote_read_only);
    settings.remote_expiry_seconds =
        support::duration_setting("HOTKERN_REMOTE_EXPIRY").value_or(settings.remote_expiry_seconds);
    settings.remote_timeout_seconds =
        support::duration_setting("HOTKERN_REMOTE_TIMEOUT").value_or(settings.remote_timeout_seconds);
    return settings;
}

} // namespace hotkern::cache
