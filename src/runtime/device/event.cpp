#include <hotkern/event.hpp>

#include "runtime/device/state.hpp"

namespace hotkern {

namespace {

template <class Work>
auto with_event(const detail::EventState &state, Work work) {
    support::require_usable_drivers();
    return state.queue ? state.queue->run("waiting for an event", work) : work();
}

} // namespace

Event Event::adopt(const Context &context, NativeHandle event, std::size_t device) {
    support::require_usable_drivers();
    if (event == nullptr)
        throw ArgumentError("Event::adopt: the handle is null");
    auto adopted = detail::Access::state(context).at(device).adopt_event(event.as<backend::Native>());
    return detail::Access::wrap<Event>(std::make_shared<detail::EventState>(detail::EventState{std::move(adopted)}));
}

void Event::wait() const {
    if (state_)
        with_event(*state_, [&] { state_->event->wait(); });
}

bool Event::done() const {
    return !state_ || with_event(*state_, [&] { return state_->event->done(); });
}

double Event::milliseconds() const {
    wait();
    return state().event->milliseconds();
}

double Event::milliseconds_since(const Event &earlier) const {
    backend::Event &start = *earlier.state().event;
    if (start.domain != state().event->domain)
        throw ArgumentError("milliseconds_since: the events are of different contexts, whose clocks differ");
    earlier.wait();
    wait();
    return state().event->milliseconds_since(start);
}

NativeHandle Event::native() const {
    return state().event->native;
}

} // namespace hotkern
