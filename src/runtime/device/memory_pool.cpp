#include "runtime/device/memory_pool.hpp"

#include "runtime/device/view.hpp"
#include "support/environment.hpp"
#include "support/per_process.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

namespace hotkern {

namespace {

using detail::PoolState;

/// How many of the latest blocks of a size are tried before the driver is asked about the older ones.
constexpr int recent_blocks = 16;

/// Where sizes must be exact, this many blocks of other sizes in a class make a new one replace the oldest.
constexpr std::ptrdiff_t most_misfits = 4;

/// The pile of blocks of one size that is worth a wait for the whole device.
constexpr std::size_t most_piled_blocks = 256;
constexpr std::size_t most_piled_bytes = std::size_t{512} << 20U;

/// Rounds up by at most an eighth, and a large size by at most 2 MiB, so that little of the device's memory is lost.
std::size_t size_class_of(std::size_t bytes) {
    const std::size_t step = std::clamp<std::size_t>(std::bit_floor(bytes) / 8, 256, std::size_t{2} << 20U);
    return (bytes + step - 1) / step * step;
}

struct LivePools {
    std::mutex mutex;
    std::vector<std::weak_ptr<PoolState>> list;

    /// Call under the lock, and keep the result beyond it: the last reference to a pool frees its memory.
    std::vector<std::shared_ptr<PoolState>> all() {
        std::erase_if(list, [](const std::weak_ptr<PoolState> &pool) { return pool.expired(); });
        std::vector<std::shared_ptr<PoolState>> pools;
        for (const std::weak_ptr<PoolState> &known : list)
            if (auto pool = known.lock())
                pools.push_back(std::move(pool));
        return pools;
    }
};

/// Empties the pools of that hardware, or all pools if it is null.
std::size_t empty_pools(const backend::Hardware *hardware) {
    auto &live = support::per_process<LivePools>();
    std::unique_lock lock(live.mutex);
    const std::vector<std::shared_ptr<PoolState>> pools = live.all();
    lock.unlock();
    std::size_t bytes = 0;
    for (const std::shared_ptr<PoolState> &pool : pools)
        if (hardware == nullptr || pool->device().hardware == hardware)
            bytes += pool->trim(0);
    return bytes;
}

} // namespace

std::shared_ptr<backend::Memory> runtime::allocate_outside_pool(backend::Device &device, std::size_t bytes) {
    try {
        return device.allocate(bytes);
    } catch (const DeviceError &) {
        empty_pools(device.hardware);
    }
    return device.allocate(bytes);
}

std::shared_ptr<PoolState> PoolState::of(const std::shared_ptr<backend::Device> &device) {
    // It reads a setting, which may warn, so it is made before the lock is taken.
    auto made = std::make_shared<PoolState>(device);
    auto &live = support::per_process<LivePools>();
    std::vector<std::shared_ptr<PoolState>> pools;
    const std::lock_guard lock(live.mutex);
    pools = live.all();
    for (const std::shared_ptr<PoolState> &pool : pools)
        if (pool->device_->domain == device->domain && pool->device_->hardware == device->hardware)
            return pool;
    live.list.push_back(made);
    return made;
}

PoolState::PoolState(std::shared_ptr<backend::Device> device)
    : device_(std::move(device)),
      limit_(support::size_setting("HOTKERN_POOL_LIMIT").value_or(device_->hardware->info.global_memory / 4)) {}

void PoolState::allocate(Storage &storage, const QueueState &queue) {
    // A captured command may be replayed in another stream, where it would not follow this one's earlier commands.
    const Request request{storage.bytes, size_class_of(storage.bytes),
                          queue.timeline->is_being_captured() ? nullptr : queue.timeline.get(),
                          device_->handles_have_sizes};
    Blocks taken = take_recent(request);
    if (taken.empty())
        taken = take_finished(request);
    if (taken.empty())
        taken = make_block(request);

    Block &block = taken.front();
    storage.memory = std::move(block.memory);
    storage.pool = this;
    storage.block_bytes = block.bytes;
    storage.inherit(block.uses, queue);
    storage.uses.watch_for_capture();
}

PoolState::Blocks PoolState::take_recent(const Request &request) {
    Blocks taken;
    const std::size_t largest = request.size_class + (request.is_exact ? 0 : request.size_class / 8);
    const std::lock_guard lock(mutex_);
    for (auto list = cached_.lower_bound(request.size_class); list != cached_.end() && list->first <= largest; ++list) {
        Blocks &blocks = list->second;
        auto block = blocks.end();
        for (int tries = 0; tries < recent_blocks && block != blocks.begin(); ++tries)
            if ((--block)->serves(request)) {
                usage_.cached_bytes -= block->bytes;
                count_allocation(block->bytes);
                taken.splice(taken.end(), blocks, block);
                return taken;
            }
    }
    return taken;
}

PoolState::Blocks PoolState::take_finished(const Request &request) {
    const auto bytes_of = [](const Blocks &blocks) {
        return std::accumulate(blocks.begin(), blocks.end(), std::size_t{0},
                               [](std::size_t sum, const Block &block) { return sum + block.bytes; });
    };
    // The blocks leave the pool while the driver is asked about them.
    Blocks blocks;
    Blocks taken;
    std::unique_lock lock(mutex_);
    blocks.swap(cached_[request.size_class]);
    usage_.cached_bytes -= bytes_of(blocks);
    lock.unlock();
    try {
        if (const auto found = find_finished(blocks, request); found != blocks.end())
            taken.splice(taken.end(), blocks, found);
    } catch (const DeviceError &) {
        // A command has failed, which its own queue reports. The driver knows when such memory is free.
        blocks.clear();
    }
    lock.lock();
    Blocks &cached = cached_[request.size_class];
    usage_.cached_bytes += bytes_of(blocks);
    cached.splice(cached.begin(), blocks);
    if (!taken.empty())
        count_allocation(taken.front().bytes);
    return taken;
}

PoolState::Blocks::iterator PoolState::find_finished(Blocks &blocks, const Request &request) {
    using runtime::Progress;
    std::vector<Blocks::iterator> pile;
    for (auto block = blocks.begin(); block != blocks.end(); ++block) {
        if (block->serves(request))
            return block;
        if (!request.fits(block->bytes))
            continue;
        const Progress progress = block->is_exposed ? Progress::unknown : block->uses.poll();
        if (progress == Progress::done)
            return block;
        if (progress == Progress::running)
            break; // Those that were freed later are hardly done.
        pile.push_back(block);
    }
    if (pile.empty() ||
        (pile.size() < most_piled_blocks && pile.size() * request.bytes < std::min(most_piled_bytes, limit_ / 4)))
        return blocks.end();

    device_->finish_all();
    for (const Blocks::iterator block : pile) {
        block->is_exposed = false;
        EventList running; // Only another device's commands can be left, and the block goes on remembering those.
        block->uses.collect(running, nullptr);
    }
    return pile.front()->uses.poll() == Progress::done ? pile.front() : blocks.end();
}

/// Gives the size for a new block. It is exact, which wastes nothing and lets tools see accesses out of bounds, until
/// blocks of the class are seen not to fit. Then it is rounded up; where that is not allowed, such a block is dropped.
std::size_t PoolState::adapt_to_misfits(const Request &request) {
    Blocks released; // It is destroyed after the lock is released.
    const std::lock_guard lock(mutex_);
    Blocks &blocks = cached_[request.size_class];
    const auto is_misfit = [&](const Block &block) { return !request.fits(block.bytes); };
    const auto oldest = std::find_if(blocks.begin(), blocks.end(), is_misfit);
    if (oldest != blocks.end() && !request.is_exact)
        return std::min<std::size_t>(request.size_class, device_->hardware->info.max_buffer_size);
    if (std::count_if(oldest, blocks.end(), is_misfit) >= most_misfits) {
        usage_.cached_bytes -= oldest->bytes;
        released.splice(released.end(), blocks, oldest);
    }
    return request.bytes;
}

PoolState::Blocks PoolState::make_block(const Request &request) {
    Blocks made(1);
    Block &block = made.front();
    block.bytes = adapt_to_misfits(request);

    // Some drivers find room for a buffer only at its first use, or never refuse one, so the pool makes room itself.
    const std::size_t most = device_->hardware->info.global_memory / 8 * 7;
    trim(most - std::min(most, usage().used_bytes + block.bytes));
    block.memory = runtime::allocate_outside_pool(*device_, block.bytes);

    const std::lock_guard lock(mutex_);
    ++usage_.driver_allocations;
    count_allocation(block.bytes);
    return made;
}

void PoolState::count_allocation(std::size_t bytes) {
    ++usage_.allocations;
    usage_.used_bytes += bytes;
    usage_.peak_used_bytes = std::max(usage_.peak_used_bytes, usage_.used_bytes);
}

void PoolState::take_back(Storage &storage) noexcept {
    // In a forked child, the lock may be held by a thread that is gone.
    if (!support::drivers_usable())
        return;
    const std::size_t bytes = storage.block_bytes;
    const bool is_exposed = storage.is_exported || storage.uses.may_be_in_graph();
    const bool keeps = bytes <= limit_ && (!is_exposed || device_->can_reuse_lent_memory());
    try {
        std::unique_lock lock(mutex_);
        usage_.used_bytes -= bytes;
        if (!keeps)
            return;
        Block &block = cached_[size_class_of(bytes)].emplace_back();
        block.memory = std::move(storage.memory);
        block.bytes = bytes;
        block.serial = ++last_serial_;
        block.is_exposed = is_exposed;
        block.uses.take(storage.uses);
        usage_.cached_bytes += bytes;
        const bool is_over_limit = usage_.cached_bytes > limit_;
        lock.unlock();
        if (is_over_limit)
            trim(limit_);
    } catch (const std::bad_alloc &) {
        // The storage still has the memory, and gives it to the driver.
    }
}

MemoryUsage PoolState::usage() const {
    const std::lock_guard lock(mutex_);
    return usage_;
}

std::size_t PoolState::trim(std::size_t keep_bytes) {
    Blocks released; // They are destroyed after the lock is released.
    const std::lock_guard lock(mutex_);
    const std::size_t before = usage_.cached_bytes;
    if (before > keep_bytes)
        std::erase_if(cached_, [](const auto &size) { return size.second.empty(); });
    while (usage_.cached_bytes > keep_bytes) {
        const auto oldest = std::min_element(cached_.begin(), cached_.end(), [](const auto &a, const auto &b) {
            return a.second.front().serial < b.second.front().serial;
        });
        usage_.cached_bytes -= oldest->second.front().bytes;
        released.splice(released.end(), oldest->second, oldest->second.begin());
        if (oldest->second.empty())
            cached_.erase(oldest);
    }
    return before - usage_.cached_bytes;
}

void PoolState::set_limit(std::size_t bytes) {
    limit_ = bytes;
    trim(bytes);
}

MemoryUsage MemoryPool::usage() const {
    support::require_usable_drivers();
    return state().usage();
}

std::size_t MemoryPool::trim(std::size_t keep_bytes) const {
    support::require_usable_drivers();
    return state().trim(keep_bytes);
}

std::size_t MemoryPool::limit() const {
    return state().limit();
}

void MemoryPool::set_limit(std::size_t bytes) const {
    support::require_usable_drivers();
    state().set_limit(bytes);
}

std::size_t trim_memory_pools() {
    return empty_pools(nullptr);
}

} // namespace hotkern
