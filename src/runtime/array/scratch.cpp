#include <hotkern/scratch.hpp>

#include "runtime/device/view.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <numeric>

namespace hotkern {

std::size_t ScratchPlan::index_of(const AnyScratchId &id) const {
    if (id.index >= entries_.size() || entries_[id.index].serial != id.serial)
        throw ArgumentError(fmt::format("scratch array {} is not of this plan, which has {} arrays. Use the ids that "
                                        "its own add gave, before it was allocated",
                                        id.index, entries_.size()));
    return id.index;
}

AnyScratchId ScratchPlan::add(const Type &type, const Shape &shape, const std::vector<AnyScratchId> &live_with) {
    static std::atomic<std::uint64_t> last_serial{0};
    Entry entry{++last_serial, &type, shape, runtime::count_elements(shape, type.size) * type.size, {}};
    for (const AnyScratchId &other : live_with)
        entry.live_with.push_back(index_of(other));
    for (const std::size_t other : entry.live_with)
        entries_[other].live_with.push_back(entries_.size());
    entries_.push_back(std::move(entry));
    return {entries_.size() - 1, entries_.back().serial};
}

void ScratchPlan::live_together(const std::vector<AnyScratchId> &arrays) {
    std::vector<std::size_t> indices(arrays.size());
    std::transform(arrays.begin(), arrays.end(), indices.begin(), [&](const AnyScratchId &id) { return index_of(id); });
    for (const std::size_t index : indices)
        entries_[index].live_with.insert(entries_[index].live_with.end(), indices.begin(), indices.end());
}

// Largest first, each array takes the first block that holds none that it lives with. Arrays that are live together
// never share a block, since OpenCL does not define the use of a buffer beside its own sub-buffer.
ScratchArrays::ScratchArrays(const Queue &queue, ScratchPlan plan)
    : plan_(std::move(plan)), arrays_(plan_.entries_.size()) {
    const std::vector<ScratchPlan::Entry> &entries = plan_.entries_;
    std::vector<std::size_t> order(entries.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
        return std::pair(entries[b].bytes, a) < std::pair(entries[a].bytes, b);
    });

    std::vector<Buffer> blocks;
    std::vector<std::size_t> block_of(entries.size());
    for (const std::size_t index : order) {
        const ScratchPlan::Entry &entry = entries[index];
        std::vector<bool> is_taken(blocks.size());
        for (const std::size_t other : entry.live_with)
            if (arrays_[other])
                is_taken[block_of[other]] = true;
        block_of[index] = std::find(is_taken.begin(), is_taken.end(), false) - is_taken.begin();
        if (block_of[index] == blocks.size())
            bytes_ += blocks.emplace_back(queue, entry.bytes).size_bytes();
        arrays_[index] =
            AnyArray(blocks[block_of[index]], *entry.type, entry.shape, runtime::row_major_strides(entry.shape));
    }

    // A launch refuses two arrays of one block, since each would overwrite the other.
    for (std::size_t index = 0; index < entries.size(); ++index) {
        if (entries[index].bytes == 0 || std::count(block_of.begin(), block_of.end(), block_of[index]) == 1)
            continue;
        detail::Placement placement = detail::Access::state(arrays_[index]);
        placement.scratch_serial = entries[index].serial;
        arrays_[index] = detail::Access::wrap<AnyArray>(runtime::make_view(std::move(placement)));
    }
}

AnyArray ScratchArrays::operator[](const AnyScratchId &id) const {
    return arrays_[plan_.index_of(id)];
}

} // namespace hotkern
