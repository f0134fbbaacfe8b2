#pragma once

#include <hotkern/event.hpp>
#include <hotkern/queue.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace hotkern {

namespace detail {
struct View;

/// The handle that stands for an address in shared virtual memory, wherever a `cl_mem` could. Null stays null.
inline NativeHandle svm_handle(NativeHandle address) {
    return address == nullptr ? address : address.as<std::uint64_t>() | std::uint64_t{1} << 63U;
}
} // namespace detail

/// What buffers and arrays have in common: a part of some device memory. What hotkern allocates lives until its last
/// view is gone and its commands are done. Views are safe to share among threads; the caller orders the commands.
class HOTKERN_API Memory : public detail::Handle<const detail::View> {
public:
    const Context &context() const;   ///< The context that it was made or adopted in
    std::size_t device_index() const; ///< Among the context's devices
    std::size_t size_bytes() const;   ///< Of the view's elements, without any gaps
    bool is_read_only() const;        ///< Whether kernels and copies may only read it

    /// A `cl_mem` or a `CUdeviceptr` for the view's first byte. It is lent. Throws if the device cannot address that.
    /// If the pool has handed out the memory while commands of its last owner are under way, this waits for them.
    NativeHandle native() const;

    /// The same, but it never waits. Order your use of the memory after the events of `work_so_far`.
    NativeHandle native_async() const;

    /// Every launch and copy that uses this memory waits for the event from now on, on any queue.
    void add_pending(const Event &event) const;

    /// The added events that are not done yet.
    std::vector<Event> pending() const;

    /// Events for the pending work and for hotkern's commands so far on this memory, through any view and on any queue.
    /// Those that later commands of `next` follow anyway are left out. If one was on a borrowed CUDA stream, which may
    /// have been closed since, or on a stream that is being captured, the host waits here for the device instead.
    std::vector<Event> work_so_far(const Queue &next = {}) const;
};

/// Bytes on a device. A buffer fits any pointer parameter; use an Array to have the element type checked.
class HOTKERN_API Buffer : public Memory {
public:
    Buffer() = default; ///< An empty handle.

    /// Uninitialised, on the queue's device, from its MemoryPool.
    Buffer(const Queue &queue, std::size_t bytes);

    /// Borrows a `cl_mem`, which is retained, or a CUDA device pointer. `owner` is dropped with the last view, even if
    /// commands still use the memory. If that frees it or returns it to a pool, keep a view until they are done.
    static Buffer adopt(const Queue &queue, NativeHandle memory, std::size_t bytes, std::shared_ptr<void> owner = {});

    /// Borrows OpenCL's shared virtual memory, from any address within an allocation of the queue's context. It must
    /// not be mapped while commands use it. `owner` is as for `adopt`.
    static Buffer adopt_svm(const Queue &queue, NativeHandle address, std::size_t bytes,
                            std::shared_ptr<void> owner = {}) {
        return adopt(queue, detail::svm_handle(address), bytes, std::move(owner));
    }

    /// A view that shares this memory.
    Buffer sub_buffer(std::size_t offset, std::size_t bytes) const;

    /// A view that kernels and copies may only read.
    Buffer read_only() const;

    /// Copies from the host into the first `bytes`, and returns when that is done.
    void write(const Queue &queue, const void *host, std::size_t bytes) const;

    /// As `write`, to the host.
    void read(const Queue &queue, void *host, std::size_t bytes) const;

    /// Returns at once; `host` must stay as it is until the copy is done. It overlaps best with PinnedMemory.
    void write_async(const Queue &queue, const void *host, std::size_t bytes, const Order &order = {}) const;

    /// As `write_async`, to the host.
    void read_async(const Queue &queue, void *host, std::size_t bytes, const Order &order = {}) const;

    /// From a buffer of the same size, on any device. Between APIs or OpenCL contexts it goes through the host.
    void copy_from(const Queue &queue, const Buffer &source, const Order &order = {}) const;

    /// Repeats a pattern whose size divides the buffer's.
    void fill(const Queue &queue, const void *pattern, std::size_t pattern_bytes, const Order &order = {}) const;
};

/// `bytes` of page-locked host memory, aligned for any element. Copies from and to it are faster and truly overlap.
HOTKERN_API std::shared_ptr<void> allocate_pinned(const Queue &queue, std::size_t bytes);

/// Pinned host memory as a contiguous range of uninitialised elements. Copies of the object share the memory.
template <class T>
class PinnedMemory {
public:
    /// Allocates `size` elements for copies in the queue's context.
    PinnedMemory(const Queue &queue, std::size_t size)
        : memory_(allocate_pinned(queue, size > SIZE_MAX / sizeof(T) ? SIZE_MAX : size * sizeof(T))), size_(size) {}

    T *data() const { return static_cast<T *>(memory_.get()); }      ///< The first element
    std::size_t size() const { return size_; }                       ///< The number of elements
    T *begin() const { return data(); }                              ///< For range-based loops
    T *end() const { return data() + size_; }                        ///< Past the last element
    T &operator[](std::size_t index) const { return data()[index]; } ///< Unchecked

private:
    std::shared_ptr<void> memory_;
    std::size_t size_;
};

} // namespace hotkern
