#pragma once

#include <cstdint>

namespace hotkern::support {

/// Seconds on a clock that never goes back, from an arbitrary start.
double steady_seconds();

/// Nanoseconds since 1970, as file times count them.
std::int64_t wall_clock_ns();

void sleep_seconds(double seconds);

} // namespace hotkern::support
