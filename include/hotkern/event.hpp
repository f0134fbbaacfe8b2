#pragma once

#include <hotkern/handle.hpp>

#include <cstddef>
#include <initializer_list>
#include <utility>
#include <vector>

namespace hotkern {

class Context;

namespace detail {
struct EventState;
}

/// The end of one command. An empty event counts as done. Safe to share among threads.
class HOTKERN_API Event : public detail::Handle<detail::EventState> {
public:
    /// Borrows a `cl_event`, which is retained, or a `CUevent`, which must outlive this object.
    static Event adopt(const Context &context, NativeHandle event, std::size_t device = 0);

    /// Returns when the command is done. Throws DeviceError if it failed.
    void wait() const;

    /// Whether the command is done. It does not wait.
    bool done() const;

    /// How long the command ran on the device. Waits for it. Its queue must have been made with `.timing = true`.
    double milliseconds() const;

    /// The device's time from the end of `earlier` to the end of this. Waits for both.
    double milliseconds_since(const Event &earlier) const;

    /// A `cl_event` or a `CUevent`. It is lent.
    NativeHandle native() const;
};

/// Events to wait for. The first few need no allocation.
class EventList {
public:
    EventList() = default;                                             ///< No events
    EventList(const Event &event) { push_back(event); }                ///< One event
    EventList(std::initializer_list<Event> events) { append(events); } ///< From `{a, b}`
    EventList(const std::vector<Event> &events) { append(events); }    ///< From a vector

    /// Leaves out an empty event.
    void push_back(Event event) {
        if (!event)
            return;
        if (size_ < inline_count)
            first_[size_] = std::move(event);
        else
            rest_.push_back(std::move(event));
        ++size_;
    }

    std::size_t size() const { return size_; } ///< The number of events
    bool empty() const { return size_ == 0; }  ///< Whether there are none

    /// Unchecked.
    const Event &operator[](std::size_t index) const {
        return index < inline_count ? first_[index] : rest_[index - inline_count];
    }

private:
    template <class Events>
    void append(const Events &events) {
        for (const Event &event : events)
            push_back(event);
    }

    static constexpr std::size_t inline_count = 3;
    std::size_t size_ = 0;
    Event first_[inline_count];
    std::vector<Event> rest_;
};

/// Orders a command among those of other queues. Commands of one queue always run in order.
struct Order {
    EventList wait_for{};    ///< The command starts after all of these
    Event *signal = nullptr; ///< Is given the command's event. With none, no event is made.
};

} // namespace hotkern
