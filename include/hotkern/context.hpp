#pragma once

#include <hotkern/configuration.hpp>
#include <hotkern/device.hpp>
#include <hotkern/memory_pool.hpp>

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

namespace hotkern {

namespace detail {
struct ContextState;
}

/// One or more devices, opened for work. One device may be listed twice. On CUDA it uses each device's primary
/// context, as the CUDA runtime does. Safe to share among threads.
class HOTKERN_API Context : public detail::Handle<detail::ContextState> {
public:
    /// HOTKERN_DEVICE, else CUDA, an OpenCL GPU, a CPU.
    Context();
    /// See `choose_devices`.
    explicit Context(std::string_view choice);

    /// On one device.
    explicit Context(const Device &device);

    /// On several devices, of any APIs.
    explicit Context(const std::vector<Device> &devices);
    /// The best device that `filter` accepts.
    explicit Context(const std::function<bool(const DeviceInfo &)> &filter);

    /// Borrows a `cl_context` with all its devices, which is retained, or a `CUcontext`, which must outlive all that
    /// is made from it. A null `CUcontext` means the calling thread's current one.
    static Context adopt(Api api, NativeHandle context);

    /// The same devices, native contexts and pools, but all that is built on the result or through its queues follows
    /// `configuration`. Arrays, queues and kernels of the two can be used together.
    Context with(const Configuration &configuration) const;

    /// What `with` gave it; empty if it follows the process's settings.
    const Configuration &configuration() const;

    /// In the order in which they were chosen.
    const std::vector<Device> &devices() const;

    /// Throws ArgumentError for an index past the devices.
    const Device &device(std::size_t index = 0) const;

    /// The pool that one of the devices allocates from. Contexts over one native context share it.
    MemoryPool memory_pool(std::size_t device = 0) const;

    /// The `cl_context` or `CUcontext` of one of the devices. It is lent: retain it to keep it.
    NativeHandle native(std::size_t device = 0) const;

private:
    explicit Context(std::shared_ptr<detail::ContextState> state) { state_ = std::move(state); }
};

} // namespace hotkern
