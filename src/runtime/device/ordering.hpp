#pragma once

#include "runtime/device/state.hpp"
#include "runtime/device/view.hpp"

#include <vector>

namespace hotkern::runtime {

/// The events around one command, as a back end takes them. `queue` and `wait_for` must outlive it.
class Ordering {
public:
    Ordering(const Queue &queue, const EventList &wait_for, Event *signal);
    Ordering(const Queue &queue, const Order &order) : Ordering(queue, order.wait_for, order.signal) {}
    Ordering(const Ordering &) = delete;
    Ordering &operator=(const Ordering &) = delete;

    /// Also waits for what memory that the command uses is waiting for. Call `note_use` once it is enqueued.
    Ordering &uses(const detail::View &view);

    /// Calls `command(const backend::Sync &)`, and hands out its event.
    template <class Command>
    void enqueue(Command command) {
        std::shared_ptr<backend::Event> event;
        command(backend::Sync{{many_.empty() ? few_ : many_.data(), count_}, signal_ != nullptr ? &event : nullptr});
        if (signal_ != nullptr)
            hand_out(std::move(event));
    }

    /// The same for `command(backend::Queue &, const backend::Sync &)`, whose failure is named after `operation`.
    template <class Command>
    void enqueue(const char *operation, Command command) {
        const detail::QueueState &state = Access::state(queue_);
        enqueue([&](const backend::Sync &sync) { state.run(operation, [&] { command(*state.queue, sync); }); });
    }

    /// For a command with nothing to do, which must still keep its events in order.
    void pass(const char *operation);

private:
    void wait_for(const Event &event);
    void hand_out(std::shared_ptr<backend::Event> event);

    const Queue &queue_;
    Event *signal_;
    std::size_t count_ = 0;
    backend::Event *few_[8] = {};
    std::vector<backend::Event *> many_;
    EventList pending_; ///< Keeps them alive
};

} // namespace hotkern::runtime
