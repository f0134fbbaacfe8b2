#include "support/fork.hpp"

#include <hotkern/error.hpp>

#include <pthread.h>

namespace hotkern::support {

std::atomic<bool> drivers_lost_by_fork{false};

void note_driver_use() {
    [[maybe_unused]] static const bool watching = (on_fork_in_child([] { drivers_lost_by_fork = true; }), true);
}

void throw_drivers_lost() {
    throw DeviceError("this process was made by fork() after its parent had used a device, and drivers do not survive "
                      "a fork. Fork before the first use of hotkern, or start the child with exec or spawn");
}

void on_fork_in_child(void (*handler)()) {
    ::pthread_atfork(nullptr, nullptr, handler);
}

} // namespace hotkern::support
