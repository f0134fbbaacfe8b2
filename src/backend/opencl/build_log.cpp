#include "backend/opencl/build_log.hpp"

#include "support/text.hpp"

#include <algorithm>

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
};

bool is_log_noise(std::string_view line) {
    if (line.empty() || (support::is_digit(line.front()) && line.ends_with(" generated.")))
        return true;
    return std::any_of(std::begin(log_noise), std::end(log_noise), [&](const auto &noise) {
        return line.starts_with(noise.first) && support::contains(line, noise.second);
    });
}

} // namespace

std::string clean_log(std::string_view log) {
    std::string cleaned;
    for (const std::string_view line : support::split(log, '\n'))
        if (!is_log_noise(support::trim(line)))
            cleaned.append(line).append("\n");
    return cleaned;
}

} // namespace hotkern::backend::opencl
