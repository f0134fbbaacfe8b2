#pragma once

#include "cache/entry.hpp"

#include <list>
#include <map>
#include <mutex>

namespace hotkern::cache {

/// What the process used lately, for all of its caches together, within a few megabytes.
class MemoryStore {
public:
    static constexpr std::size_t capacity = std::size_t{4} << 20U;

    /// A cache's serial number, and the name of an entry or a manifest in it.
    using Slot = std::pair<std::uint64_t, support::Digest>;

    struct Item {
        FoundPointer found;
        std::shared_ptr<const Key> key; ///< Only for what was built here, and so may be in no other store.
    };

    static MemoryStore &instance();

    Item get(const Slot &slot);
    void put(const Slot &slot, Item item);
    void forget(std::uint64_t cache);
    void clear();

private:
    struct Kept {
        Slot slot;
        Item item;
        std::size_t size;
    };
    using Index = std::map<Slot, std::list<Kept>::iterator>;

    Index::iterator erase(Index::iterator place);

    std::mutex mutex_;
    std::list<Kept> by_use_; ///< The latest first.
    Index index_;
    std::size_t size_ = 0;
};

} // namespace hotkern::cache
