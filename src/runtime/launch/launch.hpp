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
[[gnu::always_inline]] inline void start_kernel(detail::QueueState &queue, const DeviceKernel &kernel,
                                                const backend::Grid &grid, void **values, const backend::Sync &sync) {
    support::require_usable_drivers();
    try {
        kernel.function->launch(*queue.queue, grid, values, sync);
    } catch (const DeviceError &error) {
        blame_launch(queue, kernel, error);
    }
    queue.note_launch(kernel.name);
}

/// Tells memory on which a launch has nothing to wait for and nothing to note, as in a loop on one queue.
class QuietMemory {
public:
    explicit QuietMemory(const detail::QueueState &queue) : queue_(queue), epoch_(queue.timeline->epoch()) {}

    bool operator()(const detail::Storage &storage) const {
        return storage.uses.has_noted(epoch_) && storage.is_ready_for(queue_);
    }

    /// Whether that still holds after the launch.
    bool is_current() const { return queue_.timeline->epoch() == epoch_; }

private:
    const detail::QueueState &queue_;
    Epoch epoch_;
};

/// Starts a checked launch, unless it must wait for work on its arguments' memory. `are_quiet` is what `quiet` has
/// said of all of that memory.
[[gnu::always_inline]] inline bool try_start_kernel(detail::QueueState &queue, const DeviceKernel &kernel,
                                                    const backend::Grid &grid, void **values,
                                                    std::span<const detail::RawArgument> arguments,
                                                    const QuietMemory &quiet, bool are_quiet) {
    if (are_quiet ? queue.waits_for_memory : !are_ready_for(queue, arguments))
        return false;
    start_kernel(queue, kernel, grid, values, {});
    if (!are_quiet || !quiet.is_current())
        note_uses(queue, arguments);
    return true;
}

/// Starts a checked launch after events, those of its arguments' memory too. A null `grid` is an empty launch.
void start_kernel_in_order(const Queue &queue, const DeviceKernel &kernel, const backend::Grid *grid, void **values,
                           std::span<const detail::RawArgument> arguments, const EventList &wait_for, Event *signal);

} // namespace hotkern::runtime
