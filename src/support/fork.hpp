#pragma once

#include <atomic>

// A driver's threads and state do not survive fork(). Once a driver has been used, a forked child must not call it:
// operations throw, and destructors leave handles alone.

namespace hotkern::support {

extern std::atomic<bool> drivers_lost_by_fork;

/// Call before a driver is first used.
void note_driver_use();

inline bool drivers_usable() noexcept {
    return !drivers_lost_by_fork.load(std::memory_order_relaxed);
}

[[noreturn]] void throw_drivers_lost();

inline void require_usable_drivers() {
    if (!drivers_usable())
        throw_drivers_lost();
}

/// Runs `handler` in every child forked from now on, before fork() returns there.
void on_fork_in_child(void (*handler)());

} // namespace hotkern::support
