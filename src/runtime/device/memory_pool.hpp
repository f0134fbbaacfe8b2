#pragma once

#include "runtime/device/uses.hpp"

#include <hotkern/memory_pool.hpp>

#include <list>
#include <map>
#include <memory>
#include <mutex>

// A block is one allocation of the driver's. When it is freed, commands may still use it, so it remembers their queues:
//
//   - The queue that used it may have it at once, since later commands follow earlier ones. If the new owner uses it on
//     another queue first, that queue waits: see Storage::inherit.
//   - Other queues may have it once those commands are seen to be done.
//   - Where that cannot be seen, as for memory that was lent or a stream that may be closed, blocks pile up, and one
//   wait
//     for the whole device frees the pile.

namespace hotkern::detail {

struct QueueState;
struct Storage;

/// One for each device in each native context. The driver is never called under its lock.
class PoolState {
public:
    static std::shared_ptr<PoolState> of(const std::shared_ptr<backend::Device> &device);

    explicit PoolState(std::shared_ptr<backend::Device> device);

    /// Gives memory to a new storage, for its `bytes`. Throws DeviceError.
    void allocate(Storage &storage, const QueueState &queue);

    /// Takes the memory of a storage that is being destroyed.
    void take_back(Storage &storage) noexcept;

    MemoryUsage usage() const;
    std::size_t trim(std::size_t keep_bytes);
    std::size_t limit() const { return limit_; }
    void set_limit(std::size_t bytes);

    const backend::Device &device() const { return *device_; }

private:
    struct Request {
        std::size_t bytes;
        std::size_t size_class;        ///< The most bytes of the blocks that it is listed with
        const runtime::Timeline *next; ///< The queue whose earlier commands need not be done; may be null
        bool is_exact;                 ///< Whether a larger block will not do

        bool fits(std::size_t block_bytes) const { return is_exact ? block_bytes == bytes : block_bytes >= bytes; }
    };

    struct Block {
        std::shared_ptr<backend::Memory> memory;
        std::size_t bytes = 0;
        std::uint64_t serial = 0; ///< Rises with the time at which it was freed
        bool is_exposed = false;  ///< Work that hotkern does not know of may use it
        runtime::Uses uses;

        bool serves(const Request &request) const {
            return request.fits(bytes) && !is_exposed &&
                   (request.next != nullptr ? uses.precede(*request.next) : uses.are_done());
        }
    };
    using Blocks = std::list<Block>;

    // Each gives one block or none.
    Blocks take_recent(const Request &request);
    Blocks take_finished(const Request &request);
    Blocks::iterator find_finished(Blocks &blocks, const Request &request);

    Blocks make_block(const Request &request);
    std::size_t adapt_to_misfits(const Request &request);

    /// Call under the lock.
    void count_allocation(std::size_t bytes);

    const std::shared_ptr<backend::Device> device_;
    std::atomic<std::size_t> limit_;

    mutable std::mutex mutex_;
    std::map<std::size_t, Blocks> cached_; ///< By size class; in each list the longest unused comes first
    MemoryUsage usage_;
    std::uint64_t last_serial_ = 0;
};

} // namespace hotkern::detail

namespace hotkern::runtime {

/// Memory that no pool takes back. If the device has no room, its pools are emptied and it is asked once more.
std::shared_ptr<backend::Memory> allocate_outside_pool(backend::Device &device, std::size_t bytes);

} // namespace hotkern::runtime
