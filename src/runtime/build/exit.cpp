#include "runtime/build/exit.hpp"

#include "runtime/build/deferred_entry.hpp"
#include "runtime/build/preload.hpp"
#include "runtime/build/workers.hpp"
#include "support/background.hpp"

#include <atomic>

namespace hotkern::runtime {

namespace {
std::atomic<bool> exit_has_begun{false};
}

bool is_exiting() {
    return exit_has_begun;
}

void watch_for_exit() {
    support::before_exit([] {
        exit_has_begun = true;
        stop_workers();
        finish_async_builds();
        save_preload_lists();
        finish_deferred_entries(true);
    });
}

} // namespace hotkern::runtime
