#pragma once

#include "runtime/device/state.hpp"
#include "runtime/device/uses.hpp"

#include <hotkern/array.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

namespace hotkern::detail {

/// One allocation, shared by its views.
struct Storage {
    Context context;
    backend::Device *device = nullptr;
    std::size_t bytes = 0;
    std::shared_ptr<void> owner;
    std::shared_ptr<backend::Memory> memory; ///< Null if there are no bytes

    std::mutex mutex;
    std::vector<Event> pending;

    PoolState *pool = nullptr;            ///< Where `memory` goes back to, if it came from there; `context` holds it
    std::size_t block_bytes = 0;          ///< The size of `memory` in the pool
    std::atomic<bool> is_exported{false}; ///< The host has had the native handle

    // Every launch reads these, so they lie side by side.
    std::atomic<bool> has_pending{false};
    /// Set while earlier owners' commands may still use the memory: only this queue follows them by itself.
    std::atomic<const runtime::Timeline *> inherited_on{nullptr};
    runtime::Uses uses{};

    std::atomic<bool> has_inherited_events{false}; ///< Those commands have become pending events instead

    ~Storage();

    /// Takes over the uses of recycled memory, before any other thread sees it. They precede `queue`.
    void inherit(runtime::Uses &earlier, const QueueState &queue) {
        uses.take(earlier);
        inherited_on.store(uses.are_done() ? nullptr : queue.timeline.get(), std::memory_order_relaxed);
    }

    /// Whether `collect_waits` has nothing to add for a queue that does not wait for memory.
    bool is_ready_for(const QueueState &queue) const {
        const runtime::Timeline *const home = inherited_on.load(std::memory_order_acquire);
        return (home == nullptr || home == queue.timeline.get()) && !has_pending.load(std::memory_order_relaxed);
    }

    /// Adds the events that a command of `queue` must wait for before it uses the memory.
    void collect_waits(EventList &events, const QueueState &queue);

    /// Waits on the host for the commands of the memory's earlier owners.
    void wait_for_earlier_owners();

    /// Makes all later commands on the memory wait for the event.
    void add_pending(const Event &event);

    /// Among the context's devices.
    std::size_t device_index() const;

    /// Adds the events that are not done to `events`, and forgets the others.
    void collect_pending(EventList &events);
};

/// Where a view's elements lie. A buffer is a view of untyped elements of one byte.
struct Placement {
    std::shared_ptr<Storage> storage;
    const Type *type = nullptr;
    bool read_only = false;
    std::size_t byte_offset = 0; ///< Of the first element; a multiple of its size
    Shape shape;
    std::vector<std::ptrdiff_t> strides; ///< In elements
    /// It is read-only just for the flags of its `cl_mem`, which do not keep it from a plain pointer.
    bool has_read_only_flag = false;
    /// Which scratch array it is a view of, if that shares its memory with another; otherwise 0.
    std::uint64_t scratch_serial = 0;

    std::size_t element_size() const { return type->size != 0 ? type->size : 1; }
};

/// Immutable.
struct View : Placement, std::enable_shared_from_this<View> {
    std::size_t size = 0;
    bool contiguous = true;
    /// The handle of the first element; 0 if the view is empty or the device cannot address it as it is.
    backend::Native address = 0;
    /// The memory's domain if `address` suits any parameter that takes `type` with no further check, else 0.
    backend::Native bare_domain = 0;
    std::shared_ptr<backend::Memory> part;

    std::size_t bytes() const { return size * element_size(); }
};

} // namespace hotkern::detail

namespace hotkern::runtime {

/// Call after a command that uses the view is enqueued, so that its memory remembers the queue.
inline void note_use(const detail::QueueState &queue, const detail::View &view) {
    view.storage->uses.note(queue.timeline);
}

/// Works out the rest of a view from its placement.
void complete_view(detail::View &view);

std::shared_ptr<const detail::View> make_view(detail::Placement placement);

/// New memory on the queue's device, from its pool. Throws DeviceError.
std::shared_ptr<detail::Storage> allocate_storage(const detail::QueueState &queue, std::size_t bytes);

/// A buffer's view of memory that the back end made.
std::shared_ptr<const detail::View> view_of_memory(const Context &context, backend::Device &device,
                                                   std::shared_ptr<backend::Memory> memory, std::size_t bytes,
                                                   std::shared_ptr<void> owner = {});

std::vector<std::ptrdiff_t> row_major_strides(const Shape &shape);

/// The number of elements. Throws ArgumentError if their bytes cannot be counted.
std::size_t count_elements(const Shape &shape, std::size_t element_size);

/// Why a view has no `address`, and what to do.
std::string why_not_addressable(const detail::View &view);

} // namespace hotkern::runtime
