#include <hotkern/context.hpp>

#include "backend/backend.hpp"
#include "runtime/device/memory_pool.hpp"
#include "runtime/device/state.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern {

namespace {

std::shared_ptr<detail::ContextState> make_context(std::vector<std::shared_ptr<backend::Device>> opened) {
    auto state = std::make_shared<detail::ContextState>();
    for (const auto &device : opened) {
        state->devices.push_back(runtime::device_of(*device->hardware));
        state->pools.push_back(detail::PoolState::of(device));
    }
    state->opened = std::move(opened);
    return state;
}

std::shared_ptr<detail::ContextState> open_devices(const std::vector<Device> &devices) {
    support::require_usable_drivers();
    if (devices.empty())
        throw ArgumentError("a context needs at least one device");
    std::vector<std::shared_ptr<backend::Device>> opened(devices.size());
    for (const Api api : apis()) {
        std::vector<backend::Hardware *> hardware;
        std::vector<std::size_t> places;
        for (std::size_t index = 0; index < devices.size(); ++index)
            if (devices[index].info().api == api) {
                hardware.push_back(&runtime::hardware_of(devices[index]));
                places.push_back(index);
            }
        if (hardware.empty())
            continue;
        const auto of_api = backend::backend_of(api).open(hardware);
        for (std::size_t index = 0; index < places.size(); ++index)
            opened[places[index]] = of_api[index];
    }
    return make_context(std::move(opened));
}

} // namespace

backend::Device &detail::ContextState::at(std::size_t index) const {
    if (index >= opened.size())
        throw ArgumentError(
            fmt::format("device {} was asked for, but the context has {}, counted from 0", index, opened.size()));
    return *opened[index];
}

std::string runtime::describe(const Context &context, std::size_t device) {
    return fmt::format("device {}, {}", device, describe(Access::state(context).at(device)));
}

std::size_t runtime::place_of(const Context &context, const detail::QueueState &queue) {
    if (context == queue.context)
        return queue.device_index;
    // Another Context object may stand for the same native context.
    const auto &opened = Access::state(context).opened;
    const auto is_same = [&](const auto &device) {
        return device->domain == queue.device->domain && device->hardware == queue.device->hardware;
    };
    return std::find_if(opened.begin(), opened.end(), is_same) - opened.begin();
}

Context::Context() : Context(std::string_view()) {}

Context::Context(std::string_view choice) : Context(choose_devices(choice)) {}

Context::Context(const Device &device) : Context(std::vector{device}) {}

Context::Context(const std::vector<Device> &devices) : Context(open_devices(devices)) {}

Context::Context(const std::function<bool(const DeviceInfo &)> &filter) : Context(runtime::best_device(filter)) {}

Context Context::adopt(Api api, NativeHandle context) {
    support::require_usable_drivers();
    return Context(make_context(backend::backend_of(api).adopt(context.as<backend::Native>())));
}

Context Context::with(const Configuration &configuration) const {
    std::shared_ptr<detail::ContextState> configured = make_context(state().opened);
    configured->configuration = configuration;
    return Context(std::move(configured));
}

const Configuration &Context::configuration() const {
    return state().configuration;
}

const std::vector<Device> &Context::devices() const {
    return state().devices;
}

const Device &Context::device(std::size_t index) const {
    state().at(index);
    return state().devices[index];
}

MemoryPool Context::memory_pool(std::size_t device) const {
    state().at(device);
    return detail::Access::wrap<MemoryPool>(state().pools[device]);
}

NativeHandle Context::native(std::size_t device) const {
    return state().at(device).native;
}

} // namespace hotkern
