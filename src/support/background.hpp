#pragma once

#include <functional>

// The library's own threads, and what a normal exit does about them.

namespace hotkern::support {

/// Runs `work` on a detached thread that takes none of the host's signals. False if no thread can be made.
bool start_background_thread(std::function<void()> work);

/// What a normal exit does, in this order.
enum class ExitStep {
    interrupt_workers,
    await_builds,
    await_launches,
    store_entries,
    save_preload_lists,
    end_workers,
    abandon_drivers,
};

/// Makes a normal exit, from any thread, run `handler` as its `step`. All steps run before the destructors of the
/// statics that exist now. A compiler creates statics as it goes, so call this again after using one.
/// A handler may run several times, and in a forked child.
void at_exit(ExitStep step, void (*handler)());

bool is_exiting() noexcept;

/// Whether this is one of the library's threads, and the exit waits for it to give up its work.
bool should_give_up() noexcept;

} // namespace hotkern::support
