#include "support/log.hpp"

#include "support/environment.hpp"
#include "support/forever.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cstdio>
#include <mutex>
#include <set>
#include <string>
#include <utility>

namespace hotkern {

namespace {

void print_message(LogLevel level, std::string_view message) {
    const std::string line = fmt::format("hotkern: {}{}\n", level == LogLevel::warn ? "warning: " : "", message);
    std::fwrite(line.data(), 1, line.size(), stderr);
}

LogLevel level_from_environment() {
    const std::string name = support::lower_case(support::environment("HOTKERN_LOG"));
    if (name == "off")
        return LogLevel::off;
    if (name == "info")
        return LogLevel::info;
    if (name == "debug")
        return LogLevel::debug;
    if (!name.empty() && name != "warn")
        print_message(LogLevel::warn, fmt::format("HOTKERN_LOG is '{}'; it takes off, warn, info or debug", name));
    return LogLevel::warn;
}

struct Logger {
    std::atomic<LogLevel> level{level_from_environment()};
    std::mutex mutex;
    LogFunction function;
    std::set<std::string, std::less<>> warned_topics;
};

} // namespace

LogFunction set_log_function(LogFunction function) {
    auto &logger = support::forever<Logger>();
    const std::lock_guard lock(logger.mutex);
    return std::exchange(logger.function, std::move(function));
}

void set_log_level(LogLevel level) {
    support::forever<Logger>().level = level;
}

bool support::log_enabled(LogLevel level) {
    return level <= forever<Logger>().level.load(std::memory_order_relaxed);
}

void support::log(LogLevel level, std::string_view message) noexcept {
    if (!log_enabled(level))
        return;
    try {
        auto &logger = forever<Logger>();
        std::unique_lock lock(logger.mutex);
        const LogFunction function = logger.function ? logger.function : print_message;
        lock.unlock();
        function(level, message);
    } catch (...) {
        // A message that cannot be delivered must not fail the work that it is about.
    }
}

void support::warn_once(std::string_view topic, std::string_view message) {
    auto &logger = forever<Logger>();
    {
        const std::lock_guard lock(logger.mutex);
        if (!logger.warned_topics.emplace(topic).second)
            return;
    }
    log(LogLevel::warn, message);
}

} // namespace hotkern
