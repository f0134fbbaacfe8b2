#include <hotkern/queue.hpp>

#include "runtime/device/ordering.hpp"
#include "runtime/device/state.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern {

detail::QueueState::QueueState(const Context &owner, const QueueOptions &options,
                               std::shared_ptr<backend::Queue> native)
    : context(owner), device_index(options.device), device(&Access::state(owner).at(device_index)),
      queue(std::move(native)),
      timeline(std::make_shared<runtime::Timeline>(Access::state(owner).opened[device_index], *queue)),
      waits_for_memory(options.wait_for_memory) {}

void detail::QueueState::blame(std::string_view operation, const DeviceError &error) const {
    std::vector<std::string> suspects;
    for (const auto &recent : recent_kernels)
        if (const char *name = recent.load(std::memory_order_acquire))
            if (std::find(suspects.begin(), suspects.end(), name) == suspects.end())
                suspects.emplace(suspects.begin(), name);
    const std::string after = suspects.empty() ? ""
                                               : fmt::format(", after kernel{} '{}'", suspects.size() > 1 ? "s" : "",
                                                             support::join(suspects, "', '"));
    throw DeviceError(
        fmt::format("{} on {}{}: {}", operation, runtime::describe(device->hardware->info), after, error.what()),
        error.code());
}

Queue::Queue(const Context &context, const QueueOptions &options) {
    support::require_usable_drivers();
    state_ = std::make_shared<detail::QueueState>(
        context, options, detail::Access::state(context).at(options.device).make_queue(options.timing));
}

Queue Queue::adopt(const Context &context, NativeHandle queue, const QueueOptions &options) {
    support::require_usable_drivers();
    const detail::ContextState &devices = detail::Access::state(context);
    devices.at(options.device);
    for (std::size_t step = 0; step < devices.opened.size(); ++step) {
        QueueOptions found = options;
        found.device = (options.device + step) % devices.opened.size();
        if (auto adopted = devices.at(found.device).adopt_queue(queue.as<backend::Native>(), options.timing)) {
            auto state = std::make_shared<detail::QueueState>(context, found, std::move(adopted));
            state->timeline->note_exposed();
            return detail::Access::wrap<Queue>(std::move(state));
        }
    }
    throw ArgumentError(fmt::format("Queue::adopt: the queue is of another context or device than {}. Adopt its own "
                                    "context with Context::adopt",
                                    runtime::describe(devices.at(options.device))));
}

const Context &Queue::context() const {
    return state().context;
}

const Device &Queue::device() const {
    return context().device(device_index());
}

std::size_t Queue::device_index() const {
    return state().device_index;
}

void Queue::finish() const {
    state().run("finish", [&] { state().timeline->finish_with([&] { state().queue->finish(); }); });
    state().note_idle();
}

void Queue::flush() const {
    state().run("flush", [&] { state().queue->flush(); });
}

Event Queue::mark() const {
    Event event;
    runtime::Ordering(*this, {}, &event).pass("mark");
    return event;
}

void Queue::wait_for(const EventList &events) const {
    runtime::Ordering(*this, events, nullptr).pass("wait_for");
}

NativeHandle Queue::native() const {
    state().timeline->note_exposed();
    return state().queue->native;
}

} // namespace hotkern
