#pragma once

#include <hotkern/export.hpp>

#include <functional>
#include <string_view>

namespace hotkern {

/// Each level includes those before it. `info` adds a line for each miss, with its reason.
enum class LogLevel { off, warn, info, debug };

/// Receives one message.
using LogFunction = std::function<void(LogLevel level, std::string_view message)>;

/// Sends hotkern's messages to `function`, which any thread may call. An empty one restores standard error.
/// It may be called under hotkern's locks, so it must not build, launch, flush the cache or look for devices.
/// Returns the function that was set before.
HOTKERN_API LogFunction set_log_function(LogFunction function);

/// Sends a message of a front end's the same way as hotkern's own, if its level is wanted.
HOTKERN_API void log_message(LogLevel level, std::string_view message) noexcept;

/// Overrides HOTKERN_LOG.
HOTKERN_API void set_log_level(LogLevel level);

} // namespace hotkern
