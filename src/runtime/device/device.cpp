#include <hotkern/device.hpp>

#include "backend/backend.hpp"
#include "dialect/dialect.hpp"
#include "runtime/device/state.hpp"
#include "support/environment.hpp"
#include "support/forever.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

namespace hotkern {

namespace {

struct DeviceRegistry {
    std::mutex mutex;
    std::map<const backend::Hardware *, Device> devices;
    std::string default_choice;
};

const backend::Inventory &inventory_of(Api api) {
    support::require_usable_drivers();
    return backend::backend_of(api).inventory();
}

int preference_of(DeviceType type) {
    return type == DeviceType::gpu ? 2 : type == DeviceType::other ? 1 : 0;
}

/// Loads an API's driver only if `wants_api` allows it and no earlier API has a device that fits.
template <class WantsApi, class Fits>
backend::Hardware *find_best(WantsApi wants_api, Fits fits) {
    backend::Hardware *best = nullptr;
    for (const Api api : apis()) {
        if (best != nullptr || !wants_api(api))
            continue;
        for (backend::Hardware *hardware : inventory_of(api).hardware)
            if (fits(*hardware) &&
                (best == nullptr || preference_of(hardware->info.type) > preference_of(best->info.type)))
                best = hardware;
    }
    return best;
}

[[noreturn]] void throw_no_device(const std::string &what) {
    std::string message = what + ". This machine has:";
    for (const Api api : apis()) {
        const backend::Inventory &inventory = inventory_of(api);
        for (const backend::Hardware *hardware : inventory.hardware)
            message += "\n  " + runtime::describe(hardware->info);
        if (inventory.hardware.empty())
            message += fmt::format("\n  no {} device: {}", to_string(api), inventory.problem);
    }
    throw DeviceError(message);
}

Device choose_one(std::string_view written, Language language, std::string_view origin) {
    const std::string word = support::lower_case(written);
    const std::string_view prefix = std::string_view(word).substr(0, word.find(':'));
    const bool names_api = std::any_of(apis().begin(), apis().end(), [&](Api api) { return prefix == to_string(api); });
    const auto wants_api = [&](Api api) {
        return (!names_api || prefix == to_string(api)) && dialect::can_run(api, language);
    };
    const auto fits = [&](const backend::Hardware &hardware) {
        return names_api ? word == prefix || word == hardware.info.id
                         : support::contains(support::lower_case(hardware.info.name), word);
    };
    if (backend::Hardware *best = find_best(wants_api, fits))
        return runtime::device_of(*best);
    throw_no_device(fmt::format(
        "no device{}{}", dialect::is_portable(language) ? "" : fmt::format(" that runs {} source", to_string(language)),
        word.empty() ? " was found" : fmt::format(" fits '{}'{}", written, origin)));
}

} // namespace

Device runtime::device_of(backend::Hardware &hardware) {
    auto &registry = support::forever<DeviceRegistry>();
    const std::lock_guard lock(registry.mutex);
    Device &device = registry.devices[&hardware];
    if (!device)
        device = Access::wrap<Device>(std::make_shared<const detail::DeviceState>(detail::DeviceState{&hardware}));
    return device;
}

Device runtime::best_device(const std::function<bool(const DeviceInfo &)> &filter) {
    if (!filter)
        throw ArgumentError("Context: the filter is an empty function");
    const auto fits = [&](const backend::Hardware &hardware) { return filter(hardware.info); };
    if (backend::Hardware *best = find_best([](Api) { return true; }, fits))
        return device_of(*best);
    throw_no_device("no device passes the filter");
}

std::string runtime::describe(const DeviceInfo &info) {
    return fmt::format("{} ({})", info.id, info.name);
}

std::string runtime::describe(const backend::Device &device) {
    return fmt::format("{} in context {:#x}", describe(device.hardware->info), device.native);
}

const DeviceInfo &Device::info() const {
    return state().hardware->info;
}

bool Device::can_run(Language language) const {
    return dialect::can_run(info().api, language);
}

NativeHandle Device::native() const {
    return state().hardware->native;
}

std::vector<Device> devices() {
    std::vector<Device> found;
    for (const Api api : apis())
        for (backend::Hardware *hardware : inventory_of(api).hardware)
            found.push_back(runtime::device_of(*hardware));
    return found;
}

std::vector<Device> choose_devices(std::string_view choice, Language language) {
    std::string words(support::trim(choice));
    const char *origin = "";
    if (words.empty()) {
        auto &registry = support::forever<DeviceRegistry>();
        const std::lock_guard lock(registry.mutex);
        words = registry.default_choice;
    }
    if (words.empty()) {
        words = support::trim(support::environment("HOTKERN_DEVICE"));
        origin = ", from HOTKERN_DEVICE";
    }
    if (words.empty())
        return {choose_one("", language, origin)};

    std::vector<Device> chosen;
    for (const std::string_view word : support::split(words, ',')) {
        if (support::trim(word).empty())
            throw DeviceError(fmt::format("the choice of devices '{}'{} has an empty part", words, origin));
        chosen.push_back(choose_one(support::trim(word), language, origin));
    }
    return chosen;
}

void set_default_device(std::string choice) {
    auto &registry = support::forever<DeviceRegistry>();
    const std::lock_guard lock(registry.mutex);
    registry.default_choice = std::move(choice);
}

ApiStatus status_of(Api api) {
    const std::string &problem = inventory_of(api).problem;
    const backend::CompilerStatus compiler = backend::backend_of(api).compiler_status();
    return {api, problem, compiler.description, compiler.problem};
}

} // namespace hotkern
