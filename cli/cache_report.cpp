#include "cache_report.hpp"

#include "build_flags.hpp"
#include "console.hpp"
#include "json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

namespace hotkern::cli {

namespace {

std::string readable_size(std::uint64_t bytes) {
    if (bytes < 1024)
        return fmt::format("{} B", bytes);
    double size = static_cast<double>(bytes) / 1024;
    const char *unit = "KMGTPE";
    for (; size >= 1024; size /= 1024)
        ++unit;
    return fmt::format("{:.1f} {}iB", size, *unit);
}

std::string readable_duration(double seconds) {
    if (seconds < 120)
        return fmt::format("{:.0f} s", seconds);
    if (seconds < 2 * 3600)
        return fmt::format("{:.0f} min", seconds / 60);
    return seconds < 2 * 86400 ? fmt::format("{:.0f} h", seconds / 3600) : fmt::format("{:.0f} days", seconds / 86400);
}

std::string time_ago(double since_1970) {
    if (since_1970 == 0)
        return "-";
    return readable_duration(std::max(0.0, static_cast<double>(std::time(nullptr)) - since_1970)) + " ago";
}

/// Names and values come from files, so their control characters must not reach the terminal.
std::string on_one_line(std::string text) {
    std::replace_if(
        text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
    return text;
}

void print_labelled(std::string_view label, const std::string &value) {
    print_line(fmt::format("{:<12}{}", label, on_one_line(value)));
}

Json entry_as_json(const CacheEntry &entry) {
    Json line = Json::object().set("key", entry.key).set("name", entry.name).set("bytes", entry.bytes);
    line.set("build_ms", entry.build_seconds * 1e3).set("made", entry.made).set("last_used", entry.last_used);
    return line.set("damaged", entry.damaged).set("tuned", entry.tuned);
}

Json fields_as_json(const std::vector<CacheField> &fields) {
    Json list = Json::list();
    for (const CacheField &field : fields)
        list.add(Json::object().set("label", field.label).set("value", field.value));
    return list;
}

void print_fields(const char *title, const std::vector<CacheField> &fields) {
    if (!fields.empty())
        print_line(fmt::format("\n{}", title));
    for (const CacheField &field : fields)
        print_line(on_one_line(fmt::format("  {:<24}  {}", field.label, field.value)));
}

} // namespace

std::string count_of_entries(std::uint64_t count) {
    return fmt::format("{} {}", count, count == 1 ? "entry" : "entries");
}

void print_stats(const std::string &folder, const CacheStats &stats, const CacheSettings &settings, bool json) {
    constexpr const char *mode_names[] = {"on", "off", "read-only", "require"};
    const char *mode = mode_names[static_cast<int>(settings.mode)];
    if (json) {
        Json line = Json::object().set("folder", folder).set("mode", mode);
        line.set("entries", stats.entries).set("bytes", stats.bytes).set("notes", stats.notes);
        line.set("max_entries", settings.max_entries).set("max_bytes", settings.max_size);
        line.set("max_age_seconds", settings.max_age_seconds);
        line.set("least_recent_use", stats.least_recent_use).set("most_recent_use", stats.most_recent_use);
        return line.print();
    }
    const auto cap = [](bool is_set, const std::string &limit) { return is_set ? " of at most " + limit : ""; };
    print_labelled("folder", folder);
    print_labelled("mode", mode);
    print_labelled("entries", std::to_string(stats.entries) +
                                  cap(settings.max_entries != 0, std::to_string(settings.max_entries)));
    print_labelled("size", readable_size(stats.bytes) + cap(settings.max_size != 0, readable_size(settings.max_size)));
    if (settings.max_age_seconds > 0)
        print_labelled("kept for", readable_duration(settings.max_age_seconds) + " after the last use");
    if (stats.entries > 0)
        print_labelled("last used", time_ago(stats.most_recent_use) + " to " + time_ago(stats.least_recent_use));
    for (const std::string &bundle : settings.bundles)
        print_labelled("bundle", bundle);
}

void print_entries(const std::vector<CacheEntry> &entries, bool json) {
    const auto print_row = [](const auto &...cells) {
        print_line(fmt::format("{:<32}  {:>10}  {:>9}  {:>12}  {}", cells...));
    };
    if (!json && entries.empty())
        print_line("no entries");
    else if (!json)
        print_row("KEY", "SIZE", "BUILD", "LAST USED", "NAME");
    for (const CacheEntry &entry : entries) {
        if (json)
            entry_as_json(entry).print();
        else
            print_row(entry.key, readable_size(entry.bytes), describe_milliseconds(entry.build_seconds * 1e3),
                      time_ago(entry.last_used),
                      entry.damaged ? "(damaged)"
                                    : on_one_line(entry.name + (entry.tuned.empty() ? "" : ": ") + entry.tuned));
    }
}

void print_content(const CacheEntryContent &content, bool json) {
    if (json) {
        Json kernels = Json::list();
        for (const std::string &kernel : content.kernels)
            kernels.add(kernel);
        Json line = entry_as_json(content.entry);
        line.set("format", content.format).set("binary_bytes", content.binary.size()).set("kernels", kernels);
        line.set("inputs", fields_as_json(content.inputs)).set("target", fields_as_json(content.target));
        line.set("compiler", fields_as_json(content.compiler));
        return line.set("source", content.source).set("log", content.log).print();
    }
    const CacheEntry &entry = content.entry;
    print_labelled("key", entry.key);
    print_labelled("name", entry.name);
    if (!entry.tuned.empty())
        print_labelled("best", entry.tuned);
    print_labelled("made", time_ago(entry.made) + ", in " + describe_milliseconds(entry.build_seconds * 1e3));
    print_labelled("last used", time_ago(entry.last_used));
    print_labelled("binary", content.format + ", " + readable_size(content.binary.size()) + " (--binary)");
    if (!content.source.empty())
        print_labelled("source", readable_size(content.source.size()) + " (--source)");
    if (!content.log.empty())
        print_labelled("log", readable_size(content.log.size()) + " (--log)");
    for (const std::string &kernel : content.kernels)
        print_labelled("kernel", kernel);
    print_fields("inputs", content.inputs);
    print_fields("target", content.target);
    print_fields("compiler", content.compiler);
}

void print_verification(const CacheVerification &result, bool json) {
    if (json) {
        Json damaged = Json::list();
        for (const auto &[key, problem, removed] : result.damaged)
            damaged.add(Json::object().set("key", key).set("problem", problem).set("removed", removed));
        return Json::object().set("entries", result.entries).set("damaged", damaged).print();
    }
    for (const auto &[key, problem, removed] : result.damaged)
        print_line(fmt::format("{}: {}{}", key, problem, removed ? "; removed" : ""));
    print_line(fmt::format("checked {}: {} damaged", count_of_entries(result.entries), result.damaged.size()));
}

void print_removal(const CacheRemoval &removal, bool json) {
    if (json) {
        Json line = Json::object().set("removed_entries", removal.entries).set("removed_bytes", removal.bytes);
        return line.set("removed_orphans", removal.orphans).print();
    }
    print_line(fmt::format("removed {} ({}){}", count_of_entries(removal.entries), readable_size(removal.bytes),
                           removal.orphans > 0 ? fmt::format(" and {} leftover files", removal.orphans) : ""));
}

} // namespace hotkern::cli
