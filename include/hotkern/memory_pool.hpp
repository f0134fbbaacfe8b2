#pragma once

#include <hotkern/handle.hpp>

#include <cstddef>
#include <cstdint>

namespace hotkern {

namespace detail {
class PoolState;
}

/// What a pool holds, and what it has done so far. Sizes are those of whole blocks, which may be a little larger.
struct MemoryUsage {
    std::size_t used_bytes = 0;           ///< In buffers and arrays that are alive
    std::size_t cached_bytes = 0;         ///< Freed, and kept for later allocations
    std::size_t peak_used_bytes = 0;      ///< The most that `used_bytes` has been
    std::uint64_t allocations = 0;        ///< Of buffers and arrays that have bytes
    std::uint64_t driver_allocations = 0; ///< Those among them that called the driver
};

/// Where the buffers and arrays of one device come from. Memory that is freed stays here, and is used again in the
/// order of the queues' commands, so that allocating and freeing neither call the driver nor wait for the device. Get
/// it from `Context::memory_pool`. Safe to share among threads.
class HOTKERN_API MemoryPool : public detail::Handle<detail::PoolState> {
public:
    /// The figures of this moment.
    MemoryUsage usage() const;

    /// Gives cached memory back to the driver, the longest unused first, until at most `keep_bytes` are left. Returns
    /// the bytes that it gave back. It may wait for the device.
    std::size_t trim(std::size_t keep_bytes = 0) const;

    /// The most bytes that stay cached. It starts as HOTKERN_POOL_LIMIT, or else a quarter of the device's memory.
    std::size_t limit() const;

    /// Also trims the pool to the new limit. With 0, every allocation has its exact size and goes to the driver.
    void set_limit(std::size_t bytes) const;
};

/// Trims every pool of the process to nothing, as before another library needs the memory. Returns the bytes.
HOTKERN_API std::size_t trim_memory_pools();

} // namespace hotkern
