#include "backend/opencl/build_log.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <vector>

namespace hotkern::backend::opencl {

namespace {

/// A line is noise if it starts with the first part and holds the second.
constexpr std::pair<std::string_view, std::string_view> log_noise[] = {
    {"In file included from <staging>", ""},
    {"Device ", " failed to build the program"},                             // PoCL
    {"(): Warning: Function ", " is a kernel, so overriding noinline attr"}, // NVIDIA
    {"Compilation started", ""},                                             // Intel's CPU driver, and the rest too
    {"Compilation done", ""},
    {"Linking started", ""},
    {"Linking done", ""},
    {"Device build started", ""},
    {"Device build done", ""},
    {"Options used by backend compiler", ""},
    {"Kernel ", " was successfully vectorized"},
    {"Kernel ", " was not vectorized"},
    {"Done.", ""},
    {"remark: <unknown>:", ""},
};

bool is_log_noise(std::string_view line) {
    if (line.empty() || (support::is_digit(line.front()) && line.ends_with(" generated.")))
        return true;
    return std::any_of(std::begin(log_noise), std::end(log_noise), [&](const auto &noise) {
        return line.starts_with(noise.first) && support::contains(line, noise.second);
    });
}

/// From the physical line `first` on, lines count from `line` in the file `name`.
struct Stretch {
    std::size_t first;
    std::size_t line;
    std::string name;
};

bool take_word(std::string_view &text, std::string_view word) {
    text = support::trim(text);
    if (!text.starts_with(word))
        return false;
    text = support::trim(text.substr(word.size()));
    return true;
}

std::string unquoted(std::string_view literal) {
    std::string name;
    for (std::size_t at = 1; at < literal.size() && literal[at] != '"'; ++at)
        name += literal[at] == '\\' && at + 1 < literal.size() ? literal[++at] : literal[at];
    return name;
}

std::vector<Stretch> stretches_of(std::string_view file, std::string_view text) {
    std::vector<Stretch> stretches{{0, 0, std::string(file)}};
    std::size_t physical = 0;
    for (std::string_view line : support::split(text, '\n')) {
        ++physical;
        std::size_t number = 0;
        if (!take_word(line, "#") || !take_word(line, "line") || !support::take_number(line, number))
            continue;
        line = support::trim(line);
        stretches.push_back({physical + 1, number, line.starts_with('"') ? unquoted(line) : stretches.back().name});
    }
    return stretches;
}

} // namespace

std::string follow_line_directives(std::string_view log, std::string_view file, std::string_view text) {
    const std::string marker = std::string(file) + ":";
    std::vector<Stretch> stretches;
    std::string result;
    for (std::size_t at = log.find(marker); at != std::string_view::npos; at = log.find(marker)) {
        result += log.substr(0, at);
        log.remove_prefix(at + marker.size());
        const bool is_whole_name = result.empty() || support::contains(" \n=", {&result.back(), 1});
        std::size_t physical = 0;
        if (!is_whole_name || !support::take_number(log, physical)) {
            result += marker;
            continue;
        }
        if (stretches.empty())
            stretches = stretches_of(file, text);
        const auto has_begun = [&](const Stretch &each) { return each.first <= physical; };
        const auto stretch = std::partition_point(stretches.begin(), stretches.end(), has_begun) - 1;
        result += fmt::format("{}:{}", stretch->name, stretch->line + (physical - stretch->first));
    }
    return result.append(log);
}

std::string clean_log(std::string_view log) {
    std::string cleaned;
    std::set<std::string_view> warnings; // PoCL preprocesses twice, and gives those warnings both times
    for (const std::string_view line : support::split(log, '\n')) {
        const bool is_repeated = line.starts_with("warning: ") && !warnings.insert(line).second;
        if (!is_repeated && !is_log_noise(support::trim(line)))
            cleaned.append(line).append("\n");
    }
    return cleaned;
}

} // namespace hotkern::backend::opencl
