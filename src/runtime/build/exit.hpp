#pragma once

#include <functional>

namespace hotkern::runtime {

/// Makes a normal exit end the asynchronous builds and the workers, and finish the pending stores.
/// Call it whenever background work is added.
void watch_for_exit();

bool is_exiting();

/// Runs `work`, which throws nothing, among the asynchronous builds.
void run_in_background(std::function<void()> work);

/// Drops the asynchronous builds that have not begun, and waits for the others.
void finish_async_builds();

} // namespace hotkern::runtime
