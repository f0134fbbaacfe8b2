#pragma once

#include <hotkern/log.hpp>

#include <string_view>

namespace hotkern::support {

/// Ask before making a costly message.
bool log_enabled(LogLevel level);

/// Never throws, whatever the user's log function does.
void log(LogLevel level, std::string_view message) noexcept;

/// Warns about each `topic` once a process.
void warn_once(std::string_view topic, std::string_view message);

} // namespace hotkern::support
