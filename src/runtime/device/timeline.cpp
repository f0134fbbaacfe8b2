#include "runtime/device/timeline.hpp"

#include "support/fork.hpp"

#include <exception>
#include <utility>

namespace hotkern::runtime {

namespace {

Epoch new_epoch() {
    static std::atomic<Epoch> last{0};
    return ++last;
}

} // namespace

Timeline::Timeline(std::shared_ptr<backend::Device> device, backend::Queue &queue)
    : device_(std::move(device)), native_(queue.native), is_per_thread_(queue.is_per_thread), epoch_(new_epoch()),
      queue_(queue) {}

bool Timeline::precedes(const Timeline &next) const {
    // The handle of a queue that is gone may have been given to another.
    return native_ == next.native_ && device_->domain == next.device_->domain && !is_per_thread_ && !is_retired_;
}

Epoch Timeline::end_epoch() {
    Epoch ended = epoch_.load();
    while (!epoch_.compare_exchange_weak(ended, new_epoch())) {
    }
    return ended;
}

void Timeline::raise(std::atomic<Epoch> &known, Epoch epoch) {
    Epoch old = known.load();
    while (old < epoch && !known.compare_exchange_weak(old, epoch)) {
    }
}

/// Call under the lock.
bool Timeline::try_to_mark(Epoch ended) {
    auto event = is_retired_ ? nullptr : queue_.try_mark();
    if (!event)
        return false;
    mark_ = std::move(event);
    marked_ = ended;
    return true;
}

Progress Timeline::poll(Epoch epoch) {
    const std::lock_guard lock(mutex_);
    while (!is_done(epoch)) {
        // A mark that is under way is not replaced, or a queue that is always busy would never be seen to get on.
        if (is_done(marked_) && !try_to_mark(end_epoch()))
            return Progress::unknown;
        if (!mark_->done())
            return Progress::running;
        note_done(marked_);
    }
    return Progress::done;
}

void Timeline::note_exposed() {
    // A new epoch makes the memory that the queue has already used look again.
    if (queue_.can_be_captured && !may_be_captured() && !may_be_captured_.exchange(true))
        end_epoch();
}

std::shared_ptr<backend::Event> Timeline::event_after(Epoch epoch) {
    support::require_usable_drivers();
    std::unique_lock lock(mutex_);
    if (is_done(epoch))
        return nullptr;
    if (epoch <= marked_) {
        if (!mark_->done())
            return mark_;
        note_done(marked_);
        return nullptr;
    }
    const Epoch ended = end_epoch();
    if (try_to_mark(ended))
        return mark_;
    awaited_ = ended;
    lock.unlock();
    device_->finish_all();
    note_done(ended);
    return nullptr;
}

void Timeline::retire() noexcept {
    if (!support::drivers_usable())
        return;
    const std::lock_guard lock(mutex_);
    is_retired_ = true;
    const Epoch ended = end_epoch();
    const Epoch needed = needed_.load();
    if (is_done(needed) || needed <= marked_)
        return;
    try {
        if (auto event = queue_.try_mark()) {
            mark_ = std::move(event);
            marked_ = ended;
        }
    } catch (const std::exception &) {
        // The device has failed or the driver has shut down. A later wait for the device reports that.
    }
}

bool Timeline::poll_retired() noexcept {
    if (!is_retired_)
        return false;
    const std::lock_guard lock(mutex_);
    if (needed_.load() > marked_)
        return awaited_ < needed_.load();
    try {
        if (mark_ && mark_->done())
            note_done(marked_);
    } catch (const std::exception &) {
        // Whoever waits for the event is told of the failure.
    }
    return false;
}

} // namespace hotkern::runtime
