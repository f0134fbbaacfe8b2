#include "cache/variables.hpp"

#include "support/environment.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <charconv>

namespace hotkern::cache {

namespace {

using Units = std::initializer_list<std::pair<std::string_view, double>>;

std::optional<double> parse_quantity(std::string_view text, Units units) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
    if (error != std::errc() || !(number >= 0))
        return std::nullopt;
    const std::string unit = support::lower_case(support::trim(text.substr(end - text.data())));
    for (const auto &[name, factor] : units)
        if (name == unit && number * factor < 0x1p63)
            return number * factor;
    return std::nullopt;
}

std::optional<std::uint64_t> parse_count(std::string_view text) {
    std::uint64_t count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(count) : std::nullopt;
}

std::optional<bool> parse_switch(std::string_view text) {
    const std::string word = support::lower_case(text);
    if (word == "1" || word == "on" || word == "true" || word == "yes")
        return true;
    if (word == "0" || word == "off" || word == "false" || word == "no")
        return false;
    return std::nullopt;
}

CacheMode parse_mode(const std::string &text) {
    if (text.empty())
        return CacheMode::on;
    const std::string word = support::lower_case(support::trim(text));
    if (const std::optional<bool> on = parse_switch(word))
        return *on ? CacheMode::on : CacheMode::off;
    if (word == "read-only")
        return CacheMode::read_only;
    if (word == "require")
        return CacheMode::require;
    throw Error(fmt::format("HOTKERN_CACHE is '{}'; it takes on, off, read-only or require", text));
}

template <class Value>
void read_variable(const char *name, Value &value, std::optional<Value> (*parse)(std::string_view), const char *takes) {
    const std::string text = support::environment(name);
    if (text.empty())
        return;
    if (const std::optional<Value> parsed = parse(support::trim(text)))
        value = *parsed;
    else
        support::warn_once(name, fmt::format("{} is '{}', and is ignored; it takes {}", name, text, takes));
}

} // namespace

std::optional<std::uint64_t> parse_size(std::string_view text) {
    const std::string lower = support::lower_case(text);
    std::string_view rest = lower;
    rest.remove_suffix(rest.ends_with("ib") ? 2 : rest.ends_with('b') ? 1 : 0);
    const auto bytes = parse_quantity(rest, {{"", 1}, {"k", 0x1p10}, {"m", 0x1p20}, {"g", 0x1p30}, {"t", 0x1p40}});
    // Less than a byte must not round to 0, which lifts the cap.
    return bytes && (*bytes == 0 || *bytes >= 1) ? std::optional(static_cast<std::uint64_t>(*bytes)) : std::nullopt;
}

std::optional<double> parse_duration(std::string_view text) {
    return parse_quantity(text, {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}});
}

CacheSettings settings_from_environment() {
    constexpr const char *a_time = "a time such as 500ms, 30s, 10m, 12h or 14d";
    CacheSettings settings;
    settings.folder = support::environment("HOTKERN_CACHE_DIR");
    settings.mode = parse_mode(support::environment("HOTKERN_CACHE"));
    read_variable("HOTKERN_CACHE_MAX_SIZE", settings.max_size, parse_size, "a size such as 500M or 2G");
    read_variable("HOTKERN_CACHE_MAX_ENTRIES", settings.max_entries, parse_count, "a whole number such as 20000");
    read_variable("HOTKERN_CACHE_MAX_AGE", settings.max_age_seconds, parse_duration, a_time);
    read_variable("HOTKERN_CACHE_SHARED", settings.shared, parse_switch, "1 or 0");
    read_variable("HOTKERN_CACHE_WAIT", settings.wait_seconds, parse_duration, a_time);

    const std::string bundles = support::environment("HOTKERN_BUNDLES");
    for (const std::string_view path : support::split(bundles, ':'))
        if (!path.empty())
            settings.bundles.emplace_back(path);

    settings.remote = support::environment("HOTKERN_REMOTE");
    settings.remote_password = support::environment("HOTKERN_REMOTE_PASSWORD");
    settings.remote_secret = support::environment("HOTKERN_REMOTE_SECRET");
    read_variable("HOTKERN_REMOTE_READ_ONLY", settings.remote_read_only, parse_switch, "1 or 0");
    read_variable("HOTKERN_REMOTE_EXPIRY", settings.remote_expiry_seconds, parse_duration, a_time);
    read_variable("HOTKERN_REMOTE_TIMEOUT", settings.remote_timeout_seconds, parse_duration, a_time);
    return settings;
}

} // namespace hotkern::cache
