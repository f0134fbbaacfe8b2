#include "support/environment.hpp"

#include "support/log.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <hotkern/utility.hpp>

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>
#include <sched.h>
#include <unistd.h>
#include <utility>

namespace hotkern {

namespace {

using Units = std::initializer_list<std::pair<std::string_view, double>>;

std::optional<double> parse_quantity(std::string_view text, Units units) {
    text = support::trim(text);
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || !(number >= 0))
        return std::nullopt;
    const std::string unit = support::lower_case(support::trim(text.substr(end - text.data())));
    for (const auto &[name, factor] : units)
        if (name == unit && number * factor < 0x1p63)
            return number * factor;
    return std::nullopt;
}

std::optional<std::uint64_t> parse_count(std::string_view text) {
    std::size_t count = 0;
    return support::take_number(text, count) && text.empty() ? std::optional<std::uint64_t>(count) : std::nullopt;
}

template <class Value>
std::optional<Value> read_setting(const char *name, std::optional<Value> (*parse)(std::string_view),
                                  std::string_view takes) {
    const std::string text(support::trim(support::environment(name)));
    if (text.empty())
        return std::nullopt;
    const std::optional<Value> value = parse(text);
    if (!value)
        support::warn_of_setting(name, takes);
    return value;
}

} // namespace

std::optional<std::uint64_t> parse_size(std::string_view text) {
    const std::string lower = support::lower_case(support::trim(text));
    std::string_view rest = lower;
    rest.remove_suffix(rest.ends_with("ib") ? 2 : rest.ends_with('b') ? 1 : 0);
    const auto bytes = parse_quantity(rest, {{"", 1}, {"k", 0x1p10}, {"m", 0x1p20}, {"g", 0x1p30}, {"t", 0x1p40}});
    // Less than a byte must not round to 0, which lifts a cap.
    return bytes && (*bytes == 0 || *bytes >= 1) ? std::optional(static_cast<std::uint64_t>(*bytes)) : std::nullopt;
}

std::optional<double> parse_duration(std::string_view text) {
    return parse_quantity(text, {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}});
}

std::string support::environment(const char *name) {
    const char *value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::optional<bool> support::parse_switch(std::string_view text) {
    const std::string word = lower_case(text);
    if (word == "1" || word == "on" || word == "true" || word == "yes")
        return true;
    if (word == "0" || word == "off" || word == "false" || word == "no")
        return false;
    return std::nullopt;
}

std::optional<std::uint64_t> support::size_setting(const char *name) {
    return read_setting(name, parse_size, "a size such as 500M or 2G");
}

std::optional<std::uint64_t> support::count_setting(const char *name) {
    return read_setting(name, parse_count, "a whole number");
}

std::optional<double> support::duration_setting(const char *name) {
    return read_setting(name, parse_duration, "a time such as 500ms, 30s, 10m, 12h or 14d");
}

std::optional<bool> support::switch_setting(const char *name) {
    return read_setting(name, parse_switch, "1 or 0");
}

void support::warn_of_setting(const char *name, std::string_view takes) {
    warn_once(name, fmt::format("{} is '{}', and is ignored; it takes {}", name, environment(name), takes));
}

const char *const *support::all_variables() {
    static const char *const none = nullptr;
    return environ != nullptr ? environ : &none;
}

std::string support::folder_on_path(const char *program) {
    const std::string path = environment("PATH");
    for (const std::string_view folder : split(path, ':'))
        if (is_absolute(folder) && !real_path(join_path(folder, program)).empty())
            return std::string(folder);
    return {};
}

unsigned support::usable_cores() {
    cpu_set_t cores;
    return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<unsigned>(CPU_COUNT(&cores)) : 1;
}

} // namespace hotkern
