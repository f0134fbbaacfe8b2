#include "support/log.hpp"

#include "support/environment.hpp"
#include "support/forever.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <cstdio>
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

struct ProcessLogger : support::Logger {
    ProcessLogger() { level = static_cast<int>(level_from_environment()); }
};

thread_local support::Logger *scoped_logger = nullptr;

support::Logger &current_logger() {
    return scoped_logger != nullptr ? *scoped_logger : support::forever<ProcessLogger>();
}

LogFunction function_of(support::Logger &logger) {
    const std::lock_guard lock(logger.mutex);
    return logger.function;
}

} // namespace

LogFunction set_log_function(LogFunction function) {
    return support::forever<ProcessLogger>().set_function(std::move(function));
}

void log_message(LogLevel level, std::string_view message) noexcept {
    support::log(level, message);
}

void set_log_level(LogLevel level) {
    support::forever<ProcessLogger>().level = static_cast<int>(level);
}

LogFunction support::Logger::set_function(LogFunction next) {
    const std::lock_guard lock(mutex);
    return std::exchange(function, std::move(next));
}

support::LogScope::LogScope(Logger *logger) : outer_(std::exchange(scoped_logger, logger)) {}

support::LogScope::~LogScope() {
    scoped_logger = outer_;
}

bool support::log_enabled(LogLevel level) {
    const int own = current_logger().level.load(std::memory_order_relaxed);
    return static_cast<int>(level) <= (own >= 0 ? own : forever<ProcessLogger>().level.load());
}

void support::log(LogLevel level, std::string_view message) noexcept {
    if (!log_enabled(level))
        return;
    try {
        LogFunction function = function_of(current_logger());
        if (!function)
            function = function_of(forever<ProcessLogger>());
        (function ? function : print_message)(level, message);
    } catch (...) {
        // A message that cannot be delivered must not fail the work that it is about.
    }
}

void support::warn_once(std::string_view topic, std::string_view message) {
    Logger &logger = current_logger();
    {
        const std::lock_guard lock(logger.mutex);
        if (!logger.warned_topics.emplace(topic).second)
            return;
    }
    log(LogLevel::warn, message);
}

} // namespace hotkern
