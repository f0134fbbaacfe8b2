#include "runtime/array/staging.hpp"

#include "runtime/device/memory_pool.hpp"

#include <algorithm>
#include <bit>

namespace hotkern::runtime {

Staged::Staged(detail::QueueState &queue, std::size_t bytes) : lock_(queue.staging_mutex) {
    if (bytes > kept_bytes) {
        memory_ = allocate_outside_pool(*queue.device, bytes);
        return;
    }
    // Outgrown blocks stay too: a graph that the host has captured may use them.
    auto block = queue.staging.lower_bound(bytes);
    if (block == queue.staging.end()) {
        const std::size_t size = std::bit_ceil(std::max<std::size_t>(bytes, 64 << 10));
        block = queue.staging.emplace(size, allocate_outside_pool(*queue.device, size)).first;
    }
    memory_ = block->second;
}

} // namespace hotkern::runtime
