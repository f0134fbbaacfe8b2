// The way of a miss: waiting for others, claiming the key, explaining the miss and publishing the result.

#include "cache/activity.hpp"
#include "cache/disk_store.hpp"
#include "cache/flight.hpp"
#include "cache/reason.hpp"
#include "cache/search.hpp"
#include "support/background.hpp"
#include "support/clock.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::cache {

namespace {

constexpr std::size_t history_length = 12;

/// Keeps the time of one look-up's waiting, wherever it waits.
class Patience {
public:
    Patience(const std::string &name, double limit, std::function<void()> tick = {})
        : name_(name), limit_(limit), tick_(std::move(tick)) {}
    Patience(const Patience &) = delete;
    Patience &operator=(const Patience &) = delete;

    ~Patience() {
        if (waited_)
            Activity::with([&](Activity &activity) {
                ++activity.counts.waits;
                activity.counts.seconds_waiting += elapsed();
            });
    }

    /// How long to wait before looking again: a small share of the time so far. Empty once the time is up.
    std::optional<double> next_pause() {
        if (gave_up_ || support::should_give_up())
            return std::nullopt;
        const double so_far = elapsed();
        if (so_far >= limit_) {
            if (limit_ > 0)
                give_up("HOTKERN_CACHE_WAIT is over");
            return std::nullopt;
        }
        if (tick_)
            tick_();
        else if (so_far >= long_wait_seconds && !std::exchange(warned_, true))
            support::log(LogLevel::warn, fmt::format("waiting for another build of {}, for at most {:g} s in all "
                                                     "(HOTKERN_CACHE_WAIT)",
                                                     name_, limit_));
        waited_ = true;
        return std::min(std::clamp(so_far / 16, 0.001, 0.05), limit_ - so_far);
    }

    /// Sleeps before the next try at a lease that another holds. False once there is no use in that.
    bool wait_for(Lease &lease) {
        observe_holder(lease.holder_is_suspended());
        const std::optional<double> pause = next_pause();
        if (pause)
            support::sleep_seconds(*pause);
        return pause.has_value();
    }

private:
    static constexpr double long_wait_seconds = 10;

    /// A short suspension, such as a tracer causes, is waited out.
    void observe_holder(bool suspended) {
        if (!suspended)
            holder_ran_at_ = elapsed();
        else if (elapsed() - holder_ran_at_ > 2)
            give_up("its process is suspended");
    }

    double elapsed() const { return support::steady_seconds() - start_; }

    void give_up(const char *why) {
        gave_up_ = true;
        support::log(LogLevel::warn, fmt::format("stopped waiting for another build of {} after {:.1f} s, since {}",
                                                 name_, elapsed(), why));
    }

    const std::string &name_;
    double limit_;
    std::function<void()> tick_;
    double start_ = support::steady_seconds();
    double holder_ran_at_ = 0;
    bool waited_ = false;
    bool warned_ = false;
    bool gave_up_ = false;
};

// The history of a name is a manifest that holds the ids of its latest builds, the newest first.

support::Digest history_name(const std::string &name) {
    return support::hash(support::Writer().text("history").text(name).bytes());
}

std::vector<KeyId> parse_history(std::string_view bytes) {
    std::vector<KeyId> ids;
    for (support::Reader reader(bytes); reader.rest().size() >= 48 && ids.size() < history_length;)
        ids.push_back(read_id(reader));
    return ids;
}

} // namespace

class CacheClaim : public Claim {
public:
    CacheClaim(std::shared_ptr<Cache> owner, Key claimed) : cache(std::move(owner)), key(std::move(claimed)) {}

    const std::string &reason() const override { return why; }

    bool is_awaited() const override {
        const std::lock_guard guard(mutex);
        return (flight && flight->has_followers()) ||
               std::any_of(leases.begin(), leases.end(), [](const auto &lease) { return lease->is_awaited(); });
    }

    void publish(std::string payload, double build_seconds) override {
        const KeyId id = key.id();
        FoundPointer found = cache->save(key, id, std::move(payload), build_seconds);
        cache->add_to_history(key, id);
        Activity::with([&](Activity &activity) {
            activity.counts.seconds_building += build_seconds;
            activity.add_use(id, cache->setup_);
        });
        const std::lock_guard guard(mutex);
        leases.clear();
        if (flight)
            flight->set_result(std::move(found));
        flight.reset();
    }

    std::shared_ptr<Cache> cache;
    Key key;
    std::string why;
    mutable std::mutex mutex;
    std::optional<Flight> flight; ///< Empty after giving up on another thread.
    std::vector<std::unique_ptr<Lease>> leases;
};

Obtained Cache::obtain(const Key &key, const Accept &accept, const Waiting &waiting) {
    const KeyId id = key.id();
    Search state{accept};
    Patience patience(key.name, settings().wait_seconds * waiting.patience, waiting.tick);
    auto claim = std::make_unique<CacheClaim>(shared_from_this(), key);
    const auto share = [&](FoundPointer found) {
        if (claim->flight)
            claim->flight->set_result(found);
        return Obtained{hit(std::move(found)), nullptr};
    };

    // First among this process's threads,
    while (!claim->flight.emplace(MemoryStore::Slot{serial_, id.combined()}).leads()) {
        std::optional<double> pause = patience.next_pause();
        while (pause && !claim->flight->wait_for_end(*pause))
            pause = patience.next_pause();
        const FoundPointer result = claim->flight->result();
        claim->flight.reset();
        if (result && state.accepts(result))
            return share(result);
        if (!pause)
            break;
    }
    // then among the folder's processes, then among the machines: only one of each kind goes on to the next.
    for (const std::shared_ptr<Store> &store : stores()) {
        std::unique_ptr<Lease> lease = settings().mode == CacheMode::on ? store->lease(id) : nullptr;
        if (!lease)
            continue;
        bool taken = false;
        while (!(taken = lease->try_take()) && patience.wait_for(*lease)) {
            // A holder that hangs may have been overtaken by one that lost patience.
            if (FoundPointer found = search_store(*store, id, state))
                return share(std::move(found));
        }
        if (taken)
            claim->leases.push_back(std::move(lease));
        if (store != remote_ && remote_)
            if (FoundPointer found = search(id, state, false))
                return share(std::move(found));
    }
    if (FoundPointer found = search(id, state, true))
        return share(std::move(found));

    Activity::with([](Activity &activity) { ++activity.counts.misses; });
    claim->why = explain_miss(key, id, state);
    if (settings().mode == CacheMode::require)
        throw BuildError(fmt::format("{} is not in the cache, and the cache mode is 'require' (HOTKERN_CACHE): {}",
                                     key.name, claim->why));
    if (support::log_enabled(LogLevel::info))
        support::log(LogLevel::info, fmt::format("{} is not in the cache: {}", key.name, claim->why));
    return {nullptr, std::move(claim)};
}

void wait_for_builds(const DiskStore &disk, const std::vector<std::string> &prefixes, double seconds) {
    const double deadline = support::steady_seconds() + seconds;
    disk.folder().for_each_file([&](const OwnFile &file) {
        if (file.role != FileRole::lock)
            return;
        const std::string name = file.name.hex();
        const auto is_start = [&](const std::string &prefix) { return name.starts_with(support::lower_case(prefix)); };
        if (!prefixes.empty() && std::none_of(prefixes.begin(), prefixes.end(), is_start))
            return;
        Patience patience(name, deadline - support::steady_seconds());
        const std::unique_ptr<Lease> lease = disk.lease_of(file.name);
        while (!lease->try_take() && patience.wait_for(*lease)) {
        }
    });
}

void Cache::add_to_history(const Key &key, const KeyId &id) {
    const support::Digest name = history_name(key.name);
    std::vector<KeyId> ids = parse_history(read_manifest(name));
    if (!ids.empty() && ids.front() == id)
        return;
    std::erase(ids, id);
    ids.insert(ids.begin(), id);
    ids.resize(std::min(ids.size(), history_length));
    support::Writer writer;
    for (const KeyId &each : ids)
        write_id(writer, each);
    write_manifest(name, writer.bytes());
}

std::vector<Key> Cache::keys_like(const std::string &name, const KeyId &id) {
    std::vector<Key> earlier;
    for (const KeyId &other : parse_history(read_manifest(history_name(name)))) {
        if (const auto kept = MemoryStore::instance().get({serial_, other.combined()}).key)
            earlier.push_back(*kept);
        else if (auto summary = disk_ ? disk_->summary(other.combined()) : std::nullopt)
            earlier.push_back(std::move(summary->key));
    }
    for (const std::shared_ptr<Store> &store : stores())
        for (Key &other : store->keys_like(name, id))
            earlier.push_back(std::move(other));
    return earlier;
}

std::string Cache::explain_miss(const Key &key, const KeyId &id, const Search &state) {
    if (!state.rejection.empty())
        return state.rejection;
    const std::vector<KeyId> history = parse_history(read_manifest(history_name(key.name)));
    if (std::find(history.begin(), history.end(), id) != history.end())
        return "it was built before, but its entry was evicted, removed or could not be stored";
    if (std::string difference = difference_from_nearest(key, keys_like(key.name, id)); !difference.empty())
        return difference;
    if (!disk_ && history.empty())
        return "there is no usable cache folder";
    return history.empty() ? "no earlier build of it is in the cache" : "its earlier builds were evicted or removed";
}

} // namespace hotkern::cache
