#include "backend/opencl/owned.hpp"

#include "support/background.hpp"
#include "support/fork.hpp"

#include <atomic>

namespace hotkern::backend::opencl {

namespace {
std::atomic<bool> driver_is_abandoned{false};
} // namespace

bool may_release() noexcept {
    return support::drivers_usable() && !driver_is_abandoned.load(std::memory_order_relaxed);
}

void abandon_driver_at_exit() {
    support::at_exit(support::ExitStep::abandon_drivers, [] { driver_is_abandoned = true; });
}

} // namespace hotkern::backend::opencl
