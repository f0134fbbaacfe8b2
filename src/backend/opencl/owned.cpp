#include "backend/opencl/owned.hpp"

#include "support/fork.hpp"

#include <atomic>
#include <cstdlib>

namespace hotkern::backend::opencl {

namespace {
std::atomic<bool> process_is_exiting{false};
} // namespace

bool may_release() noexcept {
    return support::drivers_usable() && !process_is_exiting.load(std::memory_order_relaxed);
}

void watch_for_exit() {
    std::atexit([] { process_is_exiting = true; });
}

} // namespace hotkern::backend::opencl
