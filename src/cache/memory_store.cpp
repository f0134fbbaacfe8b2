#include "cache/memory_store.hpp"

#include "support/per_process.hpp"

namespace hotkern::cache {

namespace {

std::size_t footprint(const MemoryStore::Item &item) {
    constexpr std::size_t bookkeeping = 512;
    std::size_t size = bookkeeping + item.found->payload.capacity();
    if (item.key)
        for (const support::Fields *part : {&item.key->inputs, &item.key->target, &item.key->compiler})
            for (const support::Field &field : *part)
                size += sizeof field + field.label.capacity() + field.value.capacity();
    return size;
}

} // namespace

MemoryStore &MemoryStore::instance() {
    return support::per_process<MemoryStore>();
}

MemoryStore::Item MemoryStore::get(const Slot &slot) {
    const std::lock_guard guard(mutex_);
    const auto place = index_.find(slot);
    if (place == index_.end())
        return {};
    by_use_.splice(by_use_.begin(), by_use_, place->second);
    return place->second->item;
}

void MemoryStore::put(const Slot &slot, Item item) {
    const std::size_t size = footprint(item);
    const std::lock_guard guard(mutex_);
    if (const auto old = index_.find(slot); old != index_.end())
        erase(old);
    if (size > capacity / 2)
        return;
    while (size_ + size > capacity)
        erase(index_.find(by_use_.back().slot));
    by_use_.push_front({slot, std::move(item), size});
    index_.emplace(slot, by_use_.begin());
    size_ += size;
}

void MemoryStore::forget(std::uint64_t cache) {
    const std::lock_guard guard(mutex_);
    for (auto place = index_.lower_bound({cache, {}}); place != index_.end() && place->first.first == cache;)
        place = erase(place);
}

void MemoryStore::clear() {
    const std::lock_guard guard(mutex_);
    index_.clear();
    by_use_.clear();
    size_ = 0;
}

MemoryStore::Index::iterator MemoryStore::erase(Index::iterator place) {
    size_ -= place->second->size;
    by_use_.erase(place->second);
    return index_.erase(place);
}

} // namespace hotkern::cache
