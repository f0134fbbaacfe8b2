#include "runtime/exit.hpp"

#include "runtime/late_entry.hpp"
#include "runtime/workers.hpp"
#include "support/background.hpp"

namespace hotkern::runtime {

void watch_for_exit() {
    support::before_exit([] {
        stop_workers();
        finish_async_builds();
        finish_late_entries(true);
    });
}

} // namespace hotkern::runtime
