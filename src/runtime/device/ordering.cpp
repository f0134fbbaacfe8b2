#include "runtime/device/ordering.hpp"

namespace hotkern::runtime {

Ordering::Ordering(const Queue &queue, const EventList &wait_for, Event *signal) : queue_(queue), signal_(signal) {
    for (std::size_t index = 0; index < wait_for.size(); ++index)
        this->wait_for(wait_for[index]);
}

Ordering &Ordering::uses(const detail::View &view) {
    const std::size_t before = pending_.size();
    view.storage->collect_waits(pending_, Access::state(queue_));
    for (std::size_t index = before; index < pending_.size(); ++index)
        wait_for(pending_[index]);
    return *this;
}

void Ordering::pass(const char *operation) {
    enqueue(operation, [](backend::Queue &queue, const backend::Sync &sync) {
        if (!sync.wait.empty() || sync.signal != nullptr)
            queue.mark(sync);
    });
}

void Ordering::wait_for(const Event &event) {
    backend::Event *native = Access::state(event).event.get();
    if (!Access::state(queue_).queue->reaches(*native)) {
        event.wait();
        return;
    }
    if (native->may_be_captured)
        Access::state(queue_).timeline->note_exposed();
    if (count_ == std::size(few_))
        many_.assign(few_, few_ + count_);
    if (count_ < std::size(few_))
        few_[count_] = native;
    else
        many_.push_back(native);
    ++count_;
}

void Ordering::hand_out(std::shared_ptr<backend::Event> event) {
    *signal_ = Access::wrap<Event>(
        std::make_shared<detail::EventState>(detail::EventState{std::move(event), Access::shared(queue_)}));
}

} // namespace hotkern::runtime
