#include <hotkern/multi_queue.hpp>

#include "runtime/multi/state.hpp"

#include <fmt/core.h>

#include <exception>

namespace hotkern {

namespace {

std::vector<Queue> make_queues(const Context &context, const MultiQueueOptions &options) {
    std::vector<Queue> queues;
    const std::size_t count = options.devices.empty() ? context.devices().size() : options.devices.size();
    queues.reserve(count);
    for (std::size_t index = 0; index < count; ++index)
        queues.emplace_back(context,
                            QueueOptions{options.devices.empty() ? index : options.devices[index], options.timing});
    return queues;
}

} // namespace

std::string runtime::describe(const Context &context, const std::vector<std::size_t> &devices) {
    std::string text;
    for (const std::size_t device : devices)
        text += (text.empty() ? "" : "; ") + describe(context, device);
    return text;
}

MultiQueue::MultiQueue(const Context &context, const MultiQueueOptions &options)
    : MultiQueue(make_queues(context, options)) {}

MultiQueue::MultiQueue(std::vector<Queue> queues) {
    if (queues.empty())
        throw ArgumentError("a multi-queue needs at least one device");
    const Context &context = queues[0].context();
    std::vector<bool> is_used(context.devices().size());
    for (const Queue &queue : queues) {
        if (queue.context() != context)
            throw ArgumentError(fmt::format("a multi-queue's queues must be of one Context, but one is on {}, and one, "
                                            "of another Context, on {}. List all the devices in one",
                                            runtime::describe(context, queues[0].device_index()),
                                            runtime::describe(queue.context(), queue.device_index())));
        if (is_used[queue.device_index()])
            throw ArgumentError(fmt::format("a multi-queue has one queue for each device, but two are on {}. To use "
                                            "a device twice, list it twice in the context",
                                            runtime::describe(context, queue.device_index())));
        is_used[queue.device_index()] = true;
    }
    state_ = std::make_shared<const detail::MultiQueueState>(detail::MultiQueueState{std::move(queues)});
}

const Context &MultiQueue::context() const {
    return queues()[0].context();
}

const std::vector<Queue> &MultiQueue::queues() const {
    return state().queues;
}

const Queue &MultiQueue::on(std::size_t device) const {
    for (const Queue &queue : queues())
        if (queue.device_index() == device)
            return queue;
    std::vector<std::size_t> own;
    for (const Queue &queue : queues())
        own.push_back(queue.device_index());
    throw ArgumentError(fmt::format("a queue on {} is needed, but the multi-queue has only {}",
                                    runtime::describe(context(), device), runtime::describe(context(), own)));
}

MultiQueue MultiQueue::select(const std::vector<std::size_t> &devices) const {
    std::vector<Queue> chosen;
    chosen.reserve(devices.size());
    for (const std::size_t device : devices)
        chosen.push_back(on(device));
    return MultiQueue(std::move(chosen));
}

void MultiQueue::finish() const {
    std::exception_ptr first_failure;
    // A driver may hold commands back until a flush, and the devices would then work one after another.
    for (const auto step : {&Queue::flush, &Queue::finish})
        for (const Queue &queue : queues())
            try {
                (queue.*step)();
            } catch (const DeviceError &) {
                first_failure = first_failure ? first_failure : std::current_exception();
            }
    if (first_failure)
        std::rethrow_exception(first_failure);
}

void MultiQueue::flush() const {
    for (const Queue &queue : queues())
        queue.flush();
}

std::vector<Event> MultiQueue::mark() const {
    std::vector<Event> events;
    for (const Queue &queue : queues())
        events.push_back(queue.mark());
    return events;
}

void MultiQueue::wait_for(const EventList &events) const {
    for (const Queue &queue : queues())
        queue.wait_for(events);
}

} // namespace hotkern
