// Decides when deferred entries are updated, on a thread that exists only while some are pending.

#include "runtime/build/background.hpp"
#include "runtime/build/deferred_entry.hpp"
#include "runtime/cache/flush.hpp"
#include "support/background.hpp"
#include "support/clock.hpp"
#include "support/per_process.hpp"

#include <hotkern/async.hpp>

#include <algorithm>
#include <condition_variable>
#include <limits>
#include <utility>
#include <vector>

namespace hotkern::runtime {

namespace {

class UpdateSchedule {
public:
    void add(std::shared_ptr<DeferredEntry> entry, double due) {
        const std::lock_guard lock(mutex_);
        std::erase_if(pending_, [&](const Update &update) { return update.entry == entry; });
        pending_.push_back({std::move(entry), due});
        changed_.notify_all();
        if (!has_thread_ && !support::is_exiting())
            has_thread_ = support::start_background_thread([this] { serve(); });
    }

    /// Updates every entry on the calling thread. It does not wait for the background thread's worker, which may be
    /// compiling for minutes, but takes that entry over.
    void finish(DeferredEntry::Occasion occasion) {
        const std::lock_guard one_at_a_time(finishing_);
        std::unique_lock lock(mutex_);
        std::vector<Update> updates = std::exchange(pending_, {});
        if (in_progress_)
            updates.push_back({std::move(in_progress_)});
        changed_.notify_all();
        lock.unlock();

        // A large program's binary takes about as long as its build, so a fixed deadline would never store one.
        double deadline = occasion == DeferredEntry::Occasion::exit ? support::steady_seconds() + 10
                                                                    : std::numeric_limits<double>::infinity();
        for (const Update &update : updates)
            deadline += 4 * update.entry->build_seconds();
        for (const Update &update : updates)
            if (const auto again = update.entry->update(occasion, deadline); again && !support::is_exiting())
                add(update.entry, *again);
    }

private:
    struct Update {
        std::shared_ptr<DeferredEntry> entry;
        double due = 0;
    };

    void serve() {
        std::unique_lock lock(mutex_);
        while (!pending_.empty() && !support::is_exiting()) {
            const auto next = std::min_element(pending_.begin(), pending_.end(),
                                               [](const Update &a, const Update &b) { return a.due < b.due; });
            if (const double left = next->due - support::steady_seconds(); left > 0) {
                changed_.wait_for(lock, std::chrono::duration<double>(left));
                continue;
            }
            const BuildInProgress build;
            if (!build.is_awaited())
                break;
            std::shared_ptr<DeferredEntry> entry = in_progress_ = std::move(next->entry);
            pending_.erase(next);
            lock.unlock();
            const std::optional<double> again = entry->update(
                DeferredEntry::Occasion::background, support::steady_seconds() + job_settings().compile_timeout);
            lock.lock();
            // An exit may have killed the worker, and then the entry is left for the exiting thread.
            if (std::exchange(in_progress_, nullptr) && (again || support::is_exiting()))
                pending_.push_back({std::move(entry), again.value_or(0)});
        }
        has_thread_ = false;
    }

    std::recursive_mutex finishing_; ///< Recursive, since a log function may call exit() during a flush
    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<Update> pending_;
    std::shared_ptr<DeferredEntry> in_progress_; ///< On the background thread
    bool has_thread_ = false;
};

const FlushHook flush_deferred_entries([] {
    support::per_process<UpdateSchedule>().finish(DeferredEntry::Occasion::flush);
});

} // namespace

void update_later(std::shared_ptr<DeferredEntry> entry, double due) {
    BuildInProgress::await_at_exit();
    support::at_exit(support::ExitStep::store_entries,
                     [] { support::per_process<UpdateSchedule>().finish(DeferredEntry::Occasion::exit); });
    support::per_process<UpdateSchedule>().add(std::move(entry), due);
}

} // namespace hotkern::runtime
