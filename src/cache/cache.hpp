#pragma once

#include "cache/entry.hpp"
#include "cache/key.hpp"

#include <hotkern/cache_settings.hpp>

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern::cache {

class DiskStore;
class Store;

/// Says whether an entry is of use, for example by giving it to a driver. One that is refused counts as damaged:
/// the search goes on in the next store, and what is built in the end replaces it. What it throws is passed on.
using Accept = std::function<bool(const FoundPointer &)>;

/// The duty to build one key. Other threads, processes and machines that want the key wait, for a bounded time,
/// until it is published or the claim is dropped. It may be handed to another thread.
class Claim {
public:
    virtual ~Claim() = default;

    /// Why the look-up missed: what differs from the nearest earlier build of the same name.
    virtual const std::string &reason() const = 0;

    /// Whether another thread, process or machine waits for this key. A holder that defers its store asks this.
    virtual bool is_awaited() const = 0;

    /// Stores the result wherever the mode allows, and ends the claim. A storage fault is a warning.
    virtual void publish(std::string payload, double build_seconds) = 0;
};

/// How a look-up waits for another's work on its key.
struct Waiting {
    double patience = 1; ///< Times CacheSettings::wait_seconds
    /// Called before each pause, in place of the warning about a long wait. What it throws is passed on.
    std::function<void()> tick{};
};

/// Exactly one of the two is set.
struct Obtained {
    FoundPointer found;
    std::unique_ptr<Claim> claim;
};

/// Bundles that were added by a call, newest first. It only grows, so that it is read without a lock.
class AddedBundles {
public:
    AddedBundles() = default;
    AddedBundles(const AddedBundles &) = delete;
    AddedBundles &operator=(const AddedBundles &) = delete;
    ~AddedBundles();

    /// Those that every cache of the process searches.
    static AddedBundles &of_process();

    void add(std::shared_ptr<Store> bundle);
    void append_to(std::vector<std::shared_ptr<Store>> &stores) const;

private:
    struct Link {
        std::shared_ptr<Store> store;
        const Link *next;
    };

    std::atomic<const Link *> first_{nullptr};
};

/// All that decides which stores a cache has.
struct Setup {
    CacheSettings settings;
    std::shared_ptr<const AddedBundles> own_bundles{}; ///< A configuration's; null for the process's caches
};

/// Memory, a folder, bundles and a remote store, searched in that order. No storage fault is ever thrown: it gives
/// one warning, and the look-up misses. Safe to share among threads.
class Cache : public std::enable_shared_from_this<Cache> {
public:
    /// The process's cache for these settings, whose mode must not be `off`. Checks the folder, once.
    static std::shared_ptr<Cache> open(const CacheSettings &settings,
                                       std::shared_ptr<const AddedBundles> own_bundles = nullptr);

    explicit Cache(const CacheSettings &settings, std::shared_ptr<const AddedBundles> own_bundles = nullptr);
    ~Cache();

    const CacheSettings &settings() const { return setup_->settings; }

    /// Takes no lock and needs no write. Null on a miss.
    FoundPointer find(const KeyId &id, const Accept &accept);

    /// Brings an entry into memory ahead of its use, and counts nothing. Null if no store has it.
    FoundPointer prefetch(const KeyId &id);

    /// For a machine without the compiler: searches the bundles by inputs and target alone.
    FoundPointer find_for_any_compiler(const KeyId &id, const Accept &accept);

    /// Call after `find` has missed. It waits for whoever builds the key, or else claims it. In the mode `require` it
    /// throws BuildError, with the reason for the miss, instead of claiming.
    Obtained obtain(const Key &key, const Accept &accept, const Waiting &waiting = {});

    /// A few other keys of that name: the latest that were built here, and those of bundles.
    std::vector<Key> keys_like(const std::string &name, const KeyId &id);

    /// Replaces an entry by an equivalent one that holds more.
    void improve(const Key &key, std::string payload, double build_seconds);

    /// A manifest is a small replaceable file that only saves work, such as the list of a program's headers. Empty if
    /// it is absent or damaged.
    std::string read_manifest(const support::Digest &name);
    void write_manifest(const support::Digest &name, std::string_view bytes);

    /// The whole, checked entry from any store, without counting a hit. Empty if none has it.
    std::string export_entry(const KeyId &id);

private:
    friend class CacheClaim;
    struct Search;

    std::vector<std::shared_ptr<Store>> stores() const;
    FoundPointer search(const KeyId &id, Search &state, bool remote_too);
    FoundPointer search_store(Store &store, const KeyId &id, Search &state);
    FoundPointer hit(FoundPointer found);
    FoundPointer save(const Key &key, const KeyId &id, std::string payload, double build_seconds);
    void add_to_history(const Key &key, const KeyId &id);
    std::string explain_miss(const Key &key, const KeyId &id, const Search &state);

    std::shared_ptr<const Setup> setup_;
    std::uint64_t serial_;            ///< Tells this cache's items in process-wide tables from those of others.
    std::shared_ptr<DiskStore> disk_; ///< Null if there is no folder that can be trusted.
    std::vector<std::shared_ptr<Store>> bundles_;
    std::shared_ptr<Store> remote_;
};

/// Waits, for at most that time in all, for the entries that others have claimed in the folder now: for those whose
/// names begin with one of `prefixes`, if any are given. A holder that could publish later then does so at once.
void wait_for_builds(const DiskStore &disk, const std::vector<std::string> &prefixes, double seconds);

/// Counts a build that bypassed the cache. Cache counts the hits, misses and waits by itself.
void count_bypass();

} // namespace hotkern::cache
