#include "runtime/device/uses.hpp"

#include "runtime/device/state.hpp"

#include <algorithm>
#include <utility>

namespace hotkern::runtime {

void Uses::add(const std::shared_ptr<Timeline> &timeline, Epoch epoch) {
    timeline->note_needed(epoch);
    const std::lock_guard lock(mutex_);
    Use &use = place_for(*timeline);
    if (use.timeline != timeline)
        use = {timeline, epoch};
    use.epoch = std::max(use.epoch, epoch);
    if (capture_checks_left_ > 0 && timeline->may_be_captured()) {
        may_be_in_graph_ = --capture_checks_left_ == 0 || timeline->is_being_captured();
        if (!may_be_in_graph_)
            return last_.store(0, std::memory_order_relaxed); // so that the next use comes here too
        capture_checks_left_ = 0;
    }
    last_.store(epoch, std::memory_order_relaxed);
}

Uses::Use &Uses::place_for(const Timeline &timeline) {
    for (std::size_t index = 0; index < size(); ++index)
        if (at(index).timeline.get() == &timeline)
            return at(index);
    forget_retired();
    for (std::size_t index = 0; index < size(); ++index)
        if (at(index).is_done())
            return at(index);
    return others_.emplace_back();
}

/// Keeps the list short in a program that makes a queue for each step.
void Uses::forget_retired() {
    const Timeline *unmarked = nullptr;
    for (std::size_t index = 0; index < size(); ++index) {
        Use &use = at(index);
        if (use.is_done() || !use.timeline->poll_retired())
            continue;
        if (unmarked != nullptr && unmarked->device().domain == use.timeline->device().domain)
            use = {}; // the wait for the device that ends the one also ends the other
        else
            unmarked = use.timeline.get();
    }
}

bool Uses::all_precede(const Timeline *next) const {
    const std::lock_guard lock(mutex_);
    return first_.precedes(next) &&
           std::all_of(others_.begin(), others_.end(), [&](const Use &use) { return use.precedes(next); });
}

bool Uses::are_done() const {
    return all_precede(nullptr);
}

bool Uses::precede(const Timeline &next) const {
    return all_precede(&next);
}

/// A copy, since the host may wait for them and other threads' launches must go on.
std::vector<Uses::Use> Uses::not_preceding(const Timeline *next) const {
    std::vector<Use> open;
    const std::lock_guard lock(mutex_);
    for (std::size_t index = 0; index < size(); ++index)
        if (!at(index).precedes(next))
            open.push_back(at(index));
    return open;
}

Progress Uses::poll() const {
    Progress worst = Progress::done;
    for (const Use &use : not_preceding(nullptr))
        worst = std::max(worst, use.timeline->poll(use.epoch));
    return worst;
}

void Uses::collect(EventList &events, const Timeline *next) const {
    for (const Use &use : not_preceding(next))
        if (auto event = use.timeline->event_after(use.epoch))
            events.push_back(
                Access::wrap<Event>(std::make_shared<detail::EventState>(detail::EventState{std::move(event), {}})));
}

void Uses::take(Uses &other) noexcept {
    first_ = std::exchange(other.first_, {});
    others_ = std::exchange(other.others_, {});
    last_.store(other.last_.load(std::memory_order_relaxed), std::memory_order_relaxed);
    other.last_.store(0, std::memory_order_relaxed);
}

} // namespace hotkern::runtime
