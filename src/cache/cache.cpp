#include "cache/cache.hpp"

#include "cache/activity.hpp"
#include "cache/bundle_store.hpp"
#include "cache/disk_store.hpp"
#include "cache/memory_store.hpp"
#include "cache/redis/store.hpp"
#include "cache/search.hpp"
#include "support/clock.hpp"
#include "support/forever.hpp"
#include "support/log.hpp"
#include "support/per_process.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hotkern::cache {

namespace {

struct OpenCaches {
    std::mutex mutex;
    std::vector<std::weak_ptr<Cache>> caches;
};

std::atomic<std::uint64_t> caches_made{0};

void count_rejection() {
    Activity::with([](Activity &activity) { ++activity.counts.rejected; });
}

} // namespace

Activity &Activity::instance() {
    return support::per_process<Activity>();
}

AddedBundles::~AddedBundles() {
    for (const Link *link = first_; link != nullptr;)
        delete std::exchange(link, link->next);
}

AddedBundles &AddedBundles::of_process() {
    return support::forever<AddedBundles>();
}

void AddedBundles::add(std::shared_ptr<Store> bundle) {
    auto *link = new Link{std::move(bundle), first_.load()};
    while (!first_.compare_exchange_weak(link->next, link)) {
    }
}

void AddedBundles::append_to(std::vector<std::shared_ptr<Store>> &stores) const {
    for (const Link *link = first_; link != nullptr; link = link->next)
        stores.push_back(link->store);
}

void count_bypass() {
    Activity::with([](Activity &activity) { ++activity.counts.bypasses; });
}

std::shared_ptr<Cache> Cache::open(const CacheSettings &settings, std::shared_ptr<const AddedBundles> own_bundles) {
    auto &open = support::per_process<OpenCaches>();
    const auto existing = [&]() -> std::shared_ptr<Cache> {
        for (const std::weak_ptr<Cache> &known : open.caches)
            if (auto cache = known.lock();
                cache && cache->settings() == settings && cache->setup_->own_bundles == own_bundles)
                return cache;
        return nullptr;
    };
    std::unique_lock guard(open.mutex);
    if (auto cache = existing())
        return cache;
    guard.unlock(); // making one may warn, and the log function may do anything
    auto made = std::make_shared<Cache>(settings, own_bundles);
    guard.lock();
    if (auto cache = existing())
        return cache;
    std::erase_if(open.caches, [](const std::weak_ptr<Cache> &known) { return known.expired(); });
    open.caches.push_back(made);
    return made;
}

Cache::Cache(const CacheSettings &settings, std::shared_ptr<const AddedBundles> own_bundles)
    : setup_(std::make_shared<Setup>(Setup{settings, std::move(own_bundles)})), serial_(++caches_made) {
    try {
        disk_ = std::make_shared<DiskStore>(settings);
    } catch (const Error &error) {
        support::warn_once(error.what(), fmt::format("{}. Until then nothing is cached on disk", error.what()));
    }
    for (const std::string &path : settings.bundles) {
        try {
            bundles_.push_back(bundle_store(path));
        } catch (const Error &error) {
            support::warn_once("bundle " + path, fmt::format("cannot use a bundle: {}", error.what()));
        }
    }
    try {
        if (!settings.remote.empty())
            remote_ = redis_store(settings);
    } catch (const Error &error) {
        support::warn_once("HOTKERN_REMOTE", fmt::format("{}. Builds go on without it", error.what()));
    }
}

Cache::~Cache() {
    MemoryStore::instance().forget(serial_);
}

std::vector<std::shared_ptr<Store>> Cache::stores() const {
    std::vector<std::shared_ptr<Store>> all;
    if (disk_)
        all.push_back(disk_);
    all.insert(all.end(), bundles_.begin(), bundles_.end());
    if (setup_->own_bundles)
        setup_->own_bundles->append_to(all);
    AddedBundles::of_process().append_to(all);
    if (remote_)
        all.push_back(remote_);
    return all;
}

bool Cache::Search::accepts(const FoundPointer &found) {
    if (!refused.empty() && std::count(refused.begin(), refused.end(), support::hash(found->payload)) > 0)
        return false;
    if (!accept || accept(found))
        return true;
    refused.push_back(support::hash(found->payload));
    rejection = "the stored entry was refused";
    return false;
}

FoundPointer Cache::search_store(Store &store, const KeyId &id, Search &state) {
    std::optional<std::string> bytes = store.get(id);
    if (!bytes)
        return nullptr;
    const bool copy_down = &store == remote_.get() && disk_;
    FoundPointer found;
    try {
        const EntryHead head = check_entry(*bytes);
        if (head.id != id)
            throw support::FormatError("it belongs to another key");
        std::string payload = copy_down ? take_payload(*bytes, head) : take_payload(std::move(*bytes), head);
        found = std::make_shared<Found>(Found{std::move(payload), id, head.build_seconds, store.kind()});
    } catch (const support::FormatError &error) {
        state.rejection = fmt::format("the stored entry was damaged: {}", error.what());
        support::warn_once(fmt::format("damaged {} entry", store.kind()),
                           fmt::format("the {} entry {} is damaged and is not used: {}", store.kind(),
                                       id.combined().hex(), error.what()));
        return nullptr;
    }
    if (!state.accepts(found))
        return nullptr;
    if (copy_down)
        disk_->put(id, *bytes); // NOLINT(bugprone-use-after-move): not moved in this case
    MemoryStore::instance().put({serial_, id.combined()}, {found, nullptr});
    return found;
}

FoundPointer Cache::search(const KeyId &id, Search &state, bool remote_too) {
    const MemoryStore::Slot slot{serial_, id.combined()};
    if (MemoryStore::Item item = MemoryStore::instance().get(slot); item.found) {
        // The entry is copied and labelled "memory" at its first hit here, so a process that asks once makes no copy.
        if (std::string_view(item.found->store) != "memory") {
            item.found = std::make_shared<Found>(Found{item.found->payload, id, item.found->build_seconds, "memory"});
            MemoryStore::instance().put(slot, item);
        }
        if (state.accepts(item.found))
            return item.found;
    }
    for (const std::shared_ptr<Store> &store : stores())
        if (remote_too || store != remote_)
            if (FoundPointer found = search_store(*store, id, state))
                return found;
    return nullptr;
}

FoundPointer Cache::hit(FoundPointer found) {
    Activity::with([&](Activity &activity) {
        CacheCounters &counts = activity.counts;
        ++counts.hits;
        const std::string_view store = found->store;
        ++(store == "memory"   ? counts.memory_hits
           : store == "disk"   ? counts.disk_hits
           : store == "bundle" ? counts.bundle_hits
                               : counts.remote_hits);
        counts.seconds_saved += found->build_seconds;
        activity.add_use(found->id, setup_);
    });
    return found;
}

FoundPointer Cache::find(const KeyId &id, const Accept &accept) {
    Search state{accept};
    FoundPointer found = search(id, state, true);
    if (!state.rejection.empty())
        count_rejection();
    return found ? hit(std::move(found)) : nullptr;
}

FoundPointer Cache::prefetch(const KeyId &id) {
    const Accept any;
    Search state{any};
    return search(id, state, true);
}

FoundPointer Cache::find_for_any_compiler(const KeyId &id, const Accept &accept) {
    Search state{accept};
    for (const std::shared_ptr<Store> &store : stores())
        for (const KeyId &match : store->for_any_compiler(id))
            if (FoundPointer found = search_store(*store, match, state))
                return hit(std::move(found));
    return nullptr;
}

FoundPointer Cache::save(const Key &key, const KeyId &id, std::string payload, double build_seconds) {
    FoundPointer found = std::make_shared<Found>(Found{std::move(payload), id, build_seconds, "memory"});
    MemoryStore::instance().put({serial_, id.combined()}, {found, std::make_shared<Key>(key)});
    if (settings().mode == CacheMode::read_only || (!disk_ && !remote_))
        return found;
    try {
        const std::string entry = encode_entry(key, found->payload, build_seconds, support::wall_clock_ns());
        for (const std::shared_ptr<Store> &store : stores())
            store->put(id, entry);
    } catch (const std::exception &error) {
        support::warn_once("entry not stored", fmt::format("{} is not cached: {}", key.name, error.what()));
    }
    return found;
}

void Cache::improve(const Key &key, std::string payload, double build_seconds) {
    save(key, key.id(), std::move(payload), build_seconds);
}

// A manifest is in memory only if it could not be written, and is then newer than any file.

std::string Cache::read_manifest(const support::Digest &name) {
    if (const FoundPointer kept = MemoryStore::instance().get({serial_, name}).found)
        return kept->payload;
    std::optional<std::string> bytes = disk_ ? disk_->read(name, FileRole::manifest) : std::nullopt;
    return bytes ? decode_manifest(name, std::move(*bytes)) : std::string();
}

void Cache::write_manifest(const support::Digest &name, std::string_view bytes) {
    const bool written = disk_ && disk_->try_write(name, FileRole::manifest, encode_manifest(name, bytes));
    MemoryStore &memory = MemoryStore::instance();
    if (!written || memory.get({serial_, name}).found)
        memory.put({serial_, name}, {std::make_shared<Found>(Found{std::string(bytes), {}}), nullptr});
}

std::string Cache::export_entry(const KeyId &id) {
    const MemoryStore::Item kept = MemoryStore::instance().get({serial_, id.combined()});
    for (const std::shared_ptr<Store> &store : stores()) {
        std::optional<std::string> bytes = store->get(id);
        try {
            if (!bytes)
                continue;
            const EntryHead head = check_entry(*bytes);
            // What was built here may replace an entry that was refused, and that could not be overwritten.
            if (head.id == id && (!kept.key || take_payload(*bytes, head) == kept.found->payload))
                return std::move(*bytes);
        } catch (const support::FormatError &) {
            continue;
        }
    }
    if (!kept.key)
        return {};
    return encode_entry(*kept.key, kept.found->payload, kept.found->build_seconds, support::wall_clock_ns());
}

} // namespace hotkern::cache
