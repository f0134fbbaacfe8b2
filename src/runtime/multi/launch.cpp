#include <hotkern/multi.hpp>

#include "runtime/launch/binding.hpp"
#include "runtime/multi/state.hpp"

#include <fmt/core.h>

#include <utility>

namespace hotkern {

namespace {

/// The drivers would take another device's array where both share a native context, but not define the outcome.
void require_on_device(const detail::View &view, const Queue &queue) {
    const detail::Storage &storage = *view.storage;
    const backend::Device *device = detail::Access::state(queue).device;
    if (view.size == 0 || storage.device == device ||
        (storage.context != queue.context() && storage.device->domain == device->domain))
        return;
    throw ArgumentError(fmt::format("the array is on {}, but the launch is on {}. Pass a multi-array, which may be "
                                    "cloned, or per_device arrays",
                                    runtime::describe(storage.context, storage.device_index()),
                                    runtime::describe(queue.context(), queue.device_index())));
}

Launch launch_on(const MultiLaunch &launch, const Queue &queue) {
    const auto own = [&](const char *what, const PerDevice<Range> &sizes) {
        runtime::require_one_each(what, sizes, queue.context());
        return sizes[queue.device_index()];
    };
    return {own("global", launch.global),
            own("at_least", launch.at_least),
            own("groups", launch.groups),
            own("local", launch.local),
            own("offset", launch.offset),
            own("cluster", launch.cluster),
            launch.cooperative,
            launch.dependent,
            launch.wait_for};
}

std::vector<Argument> arguments_on(std::span<const MultiArgument> arguments, const Queue &queue) {
    std::vector<Argument> own;
    own.reserve(arguments.size());
    try {
        for (const MultiArgument &argument : arguments)
            own.push_back(argument.on(queue));
    } catch (const ArgumentError &error) {
        throw ArgumentError(fmt::format("argument {} of a launch on several devices: {}", own.size(), error.what()));
    }
    return own;
}

} // namespace

void detail::throw_no_value_for(std::size_t device, std::size_t count) {
    throw ArgumentError(
        fmt::format("the value for device {} is needed, but per_device was given {}, counted from 0", device, count));
}

void runtime::require_one_each(std::string_view what, bool varies, std::size_t count, const Context &context) {
    if (varies && count != context.devices().size())
        throw ArgumentError(fmt::format("{} has {} values, but needs one for each of the context's {} devices, "
                                        "whether it is used or not",
                                        what, count, context.devices().size()));
}

Argument MultiArgument::on(const Queue &queue) const {
    if (array_) {
        runtime::require_same_context("launch", array_, queue);
        AnyArray part = array_.part(queue.device_index());
        return is_const_ ? Argument(std::as_const(part)) : Argument(part);
    }
    runtime::require_one_each("per_device", values_, queue.context());
    const Argument &argument = values_[queue.device_index()];
    if (const detail::View *view = runtime::view_in(detail::erase(argument)))
        require_on_device(*view, queue);
    return argument;
}

void launch_each_list(const DeviceCall &call, const MultiQueue &queues, const MultiLaunch &launch,
                      std::span<const MultiArgument> arguments) {
    std::vector<std::pair<Launch, std::vector<Argument>>> calls;
    calls.reserve(queues.size());
    for (const Queue &queue : queues)
        calls.emplace_back(launch_on(launch, queue), arguments_on(arguments, queue));

    std::vector<Event> events(launch.signal != nullptr ? calls.size() : 0);
    for (std::size_t index = 0; index < calls.size(); ++index) {
        auto &[own, own_arguments] = calls[index];
        own.signal = launch.signal != nullptr ? &events[index] : nullptr;
        call(queues.queues()[index], own, own_arguments);
    }
    if (launch.signal != nullptr)
        *launch.signal = std::move(events);
}

} // namespace hotkern
