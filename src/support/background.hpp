#pragma once

#include <functional>

namespace hotkern::support {

/// Runs `work` on a detached thread that takes none of the host's signals. False if no thread can be made.
bool start_background_thread(std::function<void()> work);

/// Makes a normal exit run `handler`, in place of any earlier one, before the destructors of all statics that exist
/// now: a driver's compiler is made of such. It may run several times, but not in a forked child.
void before_exit(void (*handler)());

} // namespace hotkern::support
