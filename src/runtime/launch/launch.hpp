#pragma once

#include "runtime/device/ordering.hpp"
#include "runtime/launch/binding.hpp"

namespace hotkern::runtime {

[[noreturn]] void blame_launch(const detail::QueueState &queue, const DeviceKernel &kernel, const DeviceError &error);

/// Hands a checked launch to the back end.
inline void start_kernel(detail::QueueState &queue, const DeviceKernel &kernel, const backend::Grid &grid,
                         void **values, const backend::Sync &sync) {
    support::require_usable_drivers();
    try {
        kernel.function->launch(*queue.queue, grid, values, sync);
    } catch (const DeviceError &error) {
        blame_launch(queue, kernel, error);
    }
    queue.note_launch(kernel.name);
}

/// The same among events, the pending ones of `arguments` too. A null `grid` is an empty launch.
void start_kernel_in_order(const Queue &queue, const DeviceKernel &kernel, const backend::Grid *grid, void **values,
                           std::span<const detail::RawArgument> arguments, const EventList &wait_for, Event *signal);

} // namespace hotkern::runtime
