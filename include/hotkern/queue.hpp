#pragma once

#include <hotkern/context.hpp>
#include <hotkern/event.hpp>

#include <cstddef>

namespace hotkern {

namespace detail {
struct QueueState;
}

/// How to make or adopt a Queue.
struct QueueOptions {
    std::size_t device = 0; ///< Index among the context's devices
    bool timing = false;    ///< Whether its events can tell times, which costs a little for each command
    /// Whether each command first waits for other queues' earlier commands on the buffers and arrays that it uses.
    bool wait_for_memory = false;
};

/// Runs commands on one device, in order. Safe to share among threads.
class HOTKERN_API Queue : public detail::Handle<detail::QueueState> {
public:
    /// An empty handle.
    Queue() = default;

    /// A new queue on one of the context's devices.
    explicit Queue(const Context &context, const QueueOptions &options = {});

    /// Borrows an in-order `cl_command_queue`, which is retained, or a `CUstream`, which must outlive this object.
    /// A null `CUstream` is the default stream of `options.device`; any other queue tells its device itself.
    static Queue adopt(const Context &context, NativeHandle queue, const QueueOptions &options = {});

    const Context &context() const;   ///< The context that it was made in
    const Device &device() const;     ///< The device that runs its commands
    std::size_t device_index() const; ///< That device's index among the context's

    /// Waits for all commands. A fault on the device is thrown here, as a DeviceError that names the last kernels.
    void finish() const;

    /// Makes sure that the commands so far will start, without waiting.
    void flush() const;

    /// An event for the end of all commands so far.
    Event mark() const;

    /// Makes later commands wait for the events. The host waits only for events of another OpenCL context or API.
    void wait_for(const EventList &events) const;

    /// A `cl_command_queue` or a `CUstream`. It is lent.
    NativeHandle native() const;
};

} // namespace hotkern
