#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace hotkern::support {

void close_on_exec(int descriptor);

/// Whether there is something to read, or an end or an error to learn of, within that time.
bool wait_to_read(int socket, double seconds);

/// Sends what fits, and never raises SIGPIPE. 0 if there was no room within that time; empty if the peer is gone.
std::optional<std::size_t> send_some(int socket, std::string_view bytes, double seconds);

} // namespace hotkern::support
