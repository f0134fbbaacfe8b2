#pragma once

#include <hotkern/argument.hpp>
#include <hotkern/array.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

// Other libraries' arrays as hotkern's. This is for front ends, such as the Python package; programs use Buffer::adopt.

namespace hotkern::detail {

/// Where another library's array lies. It owns nothing.
struct ForeignArray {
    NativeHandle memory;
    std::size_t offset = 0; ///< Bytes from `memory` to the first element
    std::size_t limit = 0;  ///< Bytes that the library has at `memory`; 0 if it does not tell
    const Type *type = nullptr;
    std::span<const std::int64_t> shape;
    std::span<const std::int64_t> strides; ///< Empty for row-major order
    bool strides_in_bytes = false;
    bool is_address = false; ///< Whether `memory` is a device address, and not a handle
    bool read_only = false;
    /// The library has told the array's device, so the driver is not asked. The driver does not know all memory yet:
    /// what is allocated during a stream capture may exist only once the graph runs.
    bool is_vouched_for = false;
};

/// Stands for one foreign array after another, each for one call. It allocates only for a rank that is new to it.
class HOTKERN_API BorrowedArray {
public:
    /// Throws ArgumentError for an array that no kernel on the queue could use.
    RawArgument point_at(const Queue &queue, const ForeignArray &array);

    /// Call when the call is over. If a view has outlived it, that view is given `make_owner()` to keep.
    template <class MakeOwner>
    void release(MakeOwner make_owner) {
        if (!try_release())
            abandon(make_owner());
    }

private:
    bool try_release() noexcept;
    void abandon(std::shared_ptr<void> owner) noexcept;

    std::shared_ptr<View> view_;
    const void *last_timeline_ = nullptr;
};

/// Keeps a foreign array alive for as long as hotkern has views of it.
class Lease {
public:
    virtual ~Lease() = default;

    /// Called on any thread when the last view is gone, with events for the commands that may still use the memory.
    virtual void end(std::vector<Event> work) noexcept = 0;

    /// The queue in whose order the library reuses memory, if any. Its commands need no events.
    Queue home;
};

/// A view that lasts.
HOTKERN_API AnyArray borrow(const Queue &queue, const ForeignArray &array, std::shared_ptr<Lease> lease);

/// Null unless the argument is a view of what `borrow` gave.
HOTKERN_API Lease *lease_of(const RawArgument &argument);

/// For a command on a queue that the user did not choose, and so cannot order. If the argument is a buffer or an array,
/// the queue waits for other queues' commands on it, and other queues' next commands on it will wait for this queue.
HOTKERN_API void move_to_queue(const Queue &queue, const RawArgument &argument);

/// The native context of a `cl_command_queue` or a `CUstream`. A default stream is in the thread's current context,
/// which may be null.
HOTKERN_API NativeHandle context_of_queue(Api api, NativeHandle queue);

} // namespace hotkern::detail
