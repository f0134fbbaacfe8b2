#pragma once

namespace hotkern::runtime {

/// Makes a normal exit end the asynchronous builds and the workers, and finish the pending stores.
/// Call it whenever background work is added.
void watch_for_exit();

/// Drops the asynchronous builds that have not begun, and waits for the others.
void finish_async_builds();

} // namespace hotkern::runtime
