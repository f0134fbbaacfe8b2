#pragma once

#include "runtime/device/ordering.hpp"
#include "runtime/launch/binding.hpp"

namespace hotkern::runtime {

[[noreturn]] void blame_launch(const detail::QueueState &queue, const DeviceKernel &kernel, const DeviceError &error);

/// Whether the launch can start without waiting for work on its arguments' memory.
inline bool are_ready_for(const detail::QueueState &queue, std::span<const detail::RawArgument> arguments) {
    for (const detail::RawArgument &argument : arguments)
        if (const detail::View *view = view_in(argument); view != nullptr && !view->storage->is_ready_for(queue))
            return false;
    return !queue.waits_for_memory;
}

inline void note_uses(const detail::QueueState &queue, std::span<const detail::RawArgument> arguments) {
    for (const detail::RawArgument &argument : arguments)
        if (const detail::View *view = view_in(argument))
            note_use(queue, *view);
}

/// Hands a checked launch to the back end. The caller notes its uses.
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

/// Starts a checked launch, unless it must wait for work on its arguments' memory. A repeat passes over them once.
[[gnu::always_inline]] inline bool try_start_kernel(detail::QueueState &queue, const DeviceKernel &kernel,
                                                    const backend::Grid &grid, void **values,
                                                    std::span<const detail::RawArgument> arguments) {
    if (queue.waits_for_memory)
        return false;
    const Timeline &timeline = *queue.timeline;
    const Epoch epoch = timeline.epoch();
    bool are_noted = true;
    for (const detail::RawArgument &argument : arguments)
        if (const detail::View *view = view_in(argument)) {
            if (!view->storage->is_ready_for(queue))
                return false;
            are_noted &= view->storage->uses.has_noted(epoch);
        }
    start_kernel(queue, kernel, grid, values, {});
    if (!are_noted || timeline.epoch() != epoch)
        note_uses(queue, arguments);
    return true;
}

/// Starts a checked launch after events, those of its arguments' memory too. A null `grid` is an empty launch.
void start_kernel_in_order(const Queue &queue, const DeviceKernel &kernel, const backend::Grid *grid, void **values,
                           std::span<const detail::RawArgument> arguments, const EventList &wait_for, Event *signal);

} // namespace hotkern::runtime
