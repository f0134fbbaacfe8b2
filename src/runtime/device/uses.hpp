#pragma once

#include "runtime/device/timeline.hpp"

#include <hotkern/event.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

namespace hotkern::runtime {

/// The queues that have used some memory, each with the epoch of its last use. Safe on any thread.
class Uses {
public:
    /// Call after a command that uses the memory is enqueued. A repeat is one comparison. It allocates only when the
    /// memory is in use on more queues at once than ever before.
    void note(const std::shared_ptr<Timeline> &timeline) {
        if (const Epoch epoch = timeline->epoch(); !has_noted(epoch))
            add(timeline, epoch);
    }

    /// Whether `note` has nothing to do in this epoch.
    bool has_noted(Epoch epoch) const { return epoch == last_.load(std::memory_order_relaxed); }

    /// Whether all uses are known to be over, without asking the driver.
    bool are_done() const;

    /// Whether later commands of `next` follow all uses by themselves. It does not ask the driver either.
    bool precede(const Timeline &next) const;

    /// Adds events for the uses that later commands of `next`, which may be null, would not follow. The host may wait:
    /// see Timeline::event_after.
    void collect(EventList &events, const Timeline *next) const;

    /// The worst progress among the uses. It asks the driver, but never waits.
    Progress poll() const;

    /// Starts to look out for uses in a stream capture, whose graph the host may launch where hotkern does not see it.
    /// Asking the driver slows a launch, so only the first few uses on queues that may be captured are looked at, and
    /// memory that has more counts as captured. No other thread may use this object yet.
    void watch_for_capture() {
        capture_checks_left_ = 32;
        may_be_in_graph_ = false;
        last_.store(0, std::memory_order_relaxed);
    }
    bool may_be_in_graph() const { return may_be_in_graph_; }

    /// Replaces these uses by those of `other`, which is left with none. No other thread may use either.
    void take(Uses &other) noexcept;

private:
    struct Use {
        std::shared_ptr<Timeline> timeline;
        Epoch epoch = 0;

        bool is_done() const { return !timeline || timeline->is_done(epoch); }
        bool precedes(const Timeline *next) const {
            return is_done() || (next != nullptr && timeline->precedes(*next));
        }
    };

    void add(const std::shared_ptr<Timeline> &timeline, Epoch epoch);
    Use &place_for(const Timeline &timeline);
    void forget_retired();
    bool all_precede(const Timeline *next) const;
    std::vector<Use> not_preceding(const Timeline *next) const;

    std::size_t size() const { return 1 + others_.size(); }
    Use &at(std::size_t index) { return index == 0 ? first_ : others_[index - 1]; }
    const Use &at(std::size_t index) const { return index == 0 ? first_ : others_[index - 1]; }

    std::atomic<Epoch> last_{0};
    mutable std::mutex mutex_;
    int capture_checks_left_ = 0;
    bool may_be_in_graph_ = false;
    Use first_;
    std::vector<Use> others_;
};

} // namespace hotkern::runtime
