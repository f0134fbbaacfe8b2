#pragma once

#include "backend/device.hpp"
#include "runtime/device/timeline.hpp"
#include "support/fork.hpp"

#include <hotkern/error.hpp>
#include <hotkern/queue.hpp>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

// What the public handles for devices, contexts, queues and events refer to.

namespace hotkern::runtime {
struct CopyKernels;
}

namespace hotkern::detail {

struct DeviceState {
    backend::Hardware *hardware = nullptr;
};

class Preloader;

struct ContextState {
    std::vector<Device> devices;
    std::vector<std::shared_ptr<backend::Device>> opened;
    std::vector<std::shared_ptr<PoolState>> pools; ///< One for each of `opened`
    std::shared_ptr<Preloader> preloader;
    Configuration configuration;

    std::mutex copy_kernels_mutex;
    /// By the device's index and the word's size.
    std::map<std::pair<std::size_t, std::size_t>, std::shared_ptr<runtime::CopyKernels>> copy_kernels;

    /// Throws ArgumentError for an index past the devices.
    backend::Device &at(std::size_t index) const;
};

struct BuiltInKernels;

struct QueueState {
    QueueState(const Context &owner, const QueueOptions &options, std::shared_ptr<backend::Queue> native);
    QueueState(const QueueState &) = delete;
    QueueState &operator=(const QueueState &) = delete;
    ~QueueState() { timeline->retire(); }

    Context context;
    std::size_t device_index = 0;
    backend::Device *device = nullptr;
    std::shared_ptr<backend::Queue> queue;
    std::shared_ptr<runtime::Timeline> timeline;
    bool waits_for_memory = false;
    /// The names of the last different kernels since the queue was seen idle, newest first: the suspects of a fault.
    std::atomic<const char *> recent_kernels[3] = {};

    std::mutex staging_mutex{};
    std::map<std::size_t, std::shared_ptr<backend::Memory>> staging{}; ///< By size; see runtime::Staged

    std::once_flag has_built_in{};
    std::shared_ptr<BuiltInKernels> built_in{};

    void note_launch(const char *kernel) {
        for (auto &recent : recent_kernels) {
            const char *displaced = recent.load(std::memory_order_relaxed);
            if (displaced == kernel)
                return;
            recent.store(kernel, std::memory_order_release);
            kernel = displaced;
        }
    }

    void note_idle() {
        for (auto &recent : recent_kernels)
            recent.store(nullptr, std::memory_order_relaxed);
    }

    /// Throws `error` again, behind the operation's name and with the kernels that may have caused it.
    [[noreturn]] void blame(std::string_view operation, const DeviceError &error) const;

    /// Does something with the driver.
    template <class Work>
    auto run(const char *operation, Work work) const {
        support::require_usable_drivers();
        try {
            return work();
        } catch (const DeviceError &error) {
            blame(operation, error);
        }
    }
};

struct EventState {
    std::shared_ptr<backend::Event> event;
    std::shared_ptr<const QueueState> queue; ///< Null for an adopted event
};

} // namespace hotkern::detail

namespace hotkern::runtime {

using detail::Access;

inline backend::Hardware &hardware_of(const Device &device) {
    return *Access::state(device).hardware;
}

/// The one Device of this hardware.
Device device_of(backend::Hardware &hardware);

/// The best of all devices that `filter` accepts.
Device best_device(const std::function<bool(const DeviceInfo &)> &filter);

/// For messages: "cuda:0 (NVIDIA H100)".
std::string describe(const DeviceInfo &info);

/// The same with the native context, which tells two contexts on one device apart.
std::string describe(const backend::Device &device);

/// The same with its index, which tells apart a device that is listed twice.
std::string describe(const Context &context, std::size_t device);

/// The index of the queue's device among the context's, or their number if it is none of them.
std::size_t place_of(const Context &context, const detail::QueueState &queue);

} // namespace hotkern::runtime
