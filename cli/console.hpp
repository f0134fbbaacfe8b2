#pragma once

#include <string_view>

// All output goes through here, so that it never runs into the status line. Safe on any thread.

namespace hotkern::cli {

/// Results, on standard output. These throw Error if they cannot be written.
void print_line(std::string_view line);
void print_bytes(std::string_view bytes);

/// "hotkern: " and the message, on standard error.
void print_message(std::string_view message);

/// A line on a terminal's standard error, which the next output or status replaces. An empty one clears it.
void show_status(std::string_view status);

} // namespace hotkern::cli
