#pragma once

#include <hotkern/log.hpp>

#include <atomic>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

namespace hotkern::support {

/// Where messages go. The process has one, whose level and function hold for another that has none of its own.
struct Logger {
    std::atomic<int> level{-1}; ///< A LogLevel; negative for none
    std::mutex mutex;
    LogFunction function;
    std::set<std::string, std::less<>> warned_topics;

    /// Returns the function that was set before.
    LogFunction set_function(LogFunction next);
};

/// While it lives, this thread's messages go to `logger`, or to the process's if that is null.
class LogScope {
public:
    explicit LogScope(Logger *logger);
    LogScope(const LogScope &) = delete;
    LogScope &operator=(const LogScope &) = delete;
    ~LogScope();

private:
    Logger *outer_;
};

/// Ask before making a costly message.
bool log_enabled(LogLevel level);

/// Never throws, whatever the user's log function does.
void log(LogLevel level, std::string_view message) noexcept;

/// Tells each logger about each `topic` once.
void warn_once(std::string_view topic, std::string_view message);

} // namespace hotkern::support
