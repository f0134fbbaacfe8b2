#include "runtime/build/deferred_entry.hpp"
#include "runtime/build/exit.hpp"
#include "runtime/build/preload.hpp"
#include "support/background.hpp"
#include "support/clock.hpp"
#include "support/log.hpp"
#include "support/per_process.hpp"

#include <hotkern/program.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>

// Decides when late entries are stored, on a thread that exists only while some are pending.

namespace hotkern::runtime {

namespace {

/// Another process cannot wake this one, so its wish for an entry is polled for.
constexpr auto awaited_poll_interval = std::chrono::milliseconds(20);

/// A log function may call exit() from within a store, and must not wait for that very one.
thread_local int stores_on_this_thread = 0;

struct PendingStore {
    std::shared_ptr<DeferredEntry> entry;
    double due = 0;
    bool needs_own_driver = false; ///< A worker could not do it
};

struct LateSchedule {
    std::mutex mutex;
    std::condition_variable changed;
    std::vector<PendingStore> pending;
    std::shared_ptr<DeferredEntry> in_worker; ///< What the thread has given to a worker
    int storing_here = 0;
    int compiling = 0;
    int flushing = 0; ///< Nothing goes to a worker meanwhile: a flush would not wait for it
    bool has_thread = false;
    bool is_closed = false;

    void store_here(std::unique_lock<std::mutex> &lock, std::shared_ptr<DeferredEntry> entry) {
        ++storing_here;
        lock.unlock();
        ++stores_on_this_thread;
        entry->store_here();
        --stores_on_this_thread;
        entry.reset();
        lock.lock();
        --storing_here;
        changed.notify_all();
    }

    void store_in_worker(std::unique_lock<std::mutex> &lock, std::shared_ptr<DeferredEntry> entry) {
        in_worker = entry;
        lock.unlock();
        const bool stored = entry->store_through_worker();
        lock.lock();
        // If `in_worker` is gone, a flush has taken the entry over.
        if (std::exchange(in_worker, nullptr) && !stored)
            pending.push_back({std::move(entry), 0, true});
    }

    void serve() {
        std::unique_lock lock(mutex);
        while (!pending.empty() && !is_closed) {
            const double now = support::steady_seconds();
            auto next = std::find_if(pending.begin(), pending.end(),
                                     [](const PendingStore &store) { return store.entry->is_awaited(); });
            const bool is_awaited = next != pending.end();
            if (!is_awaited)
                next = std::find_if(pending.begin(), pending.end(), [&](const PendingStore &store) {
                    return store.due <= now && flushing == 0 && (!store.needs_own_driver || compiling == 0);
                });
            if (next == pending.end()) {
                changed.wait_for(lock, awaited_poll_interval);
                continue;
            }
            PendingStore store = std::move(*next);
            pending.erase(next);
            if (is_awaited || store.needs_own_driver)
                store_here(lock, std::move(store.entry));
            else
                store_in_worker(lock, std::move(store.entry));
        }
        has_thread = false;
    }
};

LateSchedule &late_schedule() {
    return support::per_process<LateSchedule>();
}

} // namespace

DriverBusy::DriverBusy() {
    const std::lock_guard lock(late_schedule().mutex);
    ++late_schedule().compiling;
}

DriverBusy::~DriverBusy() {
    const std::lock_guard lock(late_schedule().mutex);
    --late_schedule().compiling;
}

void store_later(std::shared_ptr<DeferredEntry> entry, double delay) {
    watch_for_exit();
    LateSchedule &schedule = late_schedule();
    std::unique_lock lock(schedule.mutex);
    const double due = support::steady_seconds() + delay;
    for (PendingStore &store : schedule.pending)
        if (store.entry == entry) {
            store.due = due;
            return;
        }
    schedule.pending.push_back({std::move(entry), due});
    if (!schedule.has_thread && !schedule.is_closed)
        schedule.has_thread = support::start_background_thread([&schedule] { schedule.serve(); });
}

void finish_deferred_entries(bool exiting) {
    LateSchedule &schedule = late_schedule();
    std::unique_lock lock(schedule.mutex);
    schedule.is_closed = schedule.is_closed || exiting;
    ++schedule.flushing;
    if (schedule.in_worker)
        schedule.pending.push_back({std::move(schedule.in_worker)});

    // Fetching a binary takes about as long as building it did, so a fixed deadline would never store a large program.
    double deadline = support::steady_seconds() + 10;
    for (const PendingStore &store : schedule.pending)
        deadline += 4 * store.entry->build_seconds();
    while (!schedule.pending.empty() && !(exiting && support::steady_seconds() > deadline)) {
        std::shared_ptr<DeferredEntry> entry = std::move(schedule.pending.front().entry);
        schedule.pending.erase(schedule.pending.begin());
        schedule.store_here(lock, std::move(entry));
    }
    --schedule.flushing;
    schedule.changed.wait(lock, [&] { return schedule.storing_here == stores_on_this_thread; });
    if (const std::size_t left = schedule.pending.size(); exiting && left != 0) {
        lock.unlock();
        support::log(LogLevel::info, fmt::format("{} programs were not stored before the exit", left));
    }
}

} // namespace hotkern::runtime

void hotkern::flush_cache() {
    runtime::save_preload_lists();
    runtime::finish_deferred_entries(false);
}
