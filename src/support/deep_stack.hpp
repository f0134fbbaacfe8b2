#pragma once

#include <functional>

namespace hotkern::support {

/// Runs `work` with room for very deep recursion, whatever the caller's stack, and waits for it. Its exceptions reach
/// the caller.
void run_on_deep_stack(const std::function<void()> &work);

} // namespace hotkern::support
