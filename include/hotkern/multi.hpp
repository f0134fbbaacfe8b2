#pragma once

// Opt-in: one launch on several devices, with multi-queues and multi-arrays.

#include <hotkern/multi_array.hpp>
#include <hotkern/typed_kernel.hpp>

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace hotkern {

/// A Launch for several devices. Each size is one for all, or comes from `per_device` or from a multi-array.
struct MultiLaunch {
    PerDevice<Range> global{};            ///< As Launch::global
    PerDevice<Range> at_least{};          ///< As Launch::at_least
    PerDevice<Range> groups{};            ///< As Launch::groups
    PerDevice<Range> local{};             ///< As Launch::local
    PerDevice<Range> offset{};            ///< As Launch::offset
    PerDevice<Range> cluster{};           ///< As Launch::cluster
    bool cooperative = false;             ///< As Launch::cooperative
    bool dependent = false;               ///< As Launch::dependent
    EventList wait_for{};                 ///< Every device waits for all of these
    std::vector<Event> *signal = nullptr; ///< Is given an event for each queue, in their order
};

/// An argument for a list that is put together at run time, which may differ among the devices.
class HOTKERN_API MultiArgument {
public:
    /// Every device gets the same.
    MultiArgument(const Argument &for_all) : values_(PerDevice<Argument>(for_all)) {}

    /// Each device gets its own.
    MultiArgument(PerDevice<Argument> values) : values_(std::move(values)) {}

    /// Each device gets its part.
    MultiArgument(AnyMultiArray array, bool is_const = false)
        : values_(Argument(nullptr)), array_(std::move(array)), is_const_(is_const) {}

    /// Throws ArgumentError, which names both places, if it has nothing that the queue's device may use.
    Argument on(const Queue &queue) const;

private:
    PerDevice<Argument> values_;
    AnyMultiArray array_;
    bool is_const_ = false;
};

/// One device's launch, as `Kernel::launch` takes it.
using DeviceCall = std::function<void(const Queue &, const Launch &, std::span<const Argument>)>;

/// Finds every device's sizes and arguments, and then makes the call for each queue in turn. Returns at once.
HOTKERN_API void launch_each_list(const DeviceCall &call, const MultiQueue &queues, const MultiLaunch &launch,
                                  std::span<const MultiArgument> arguments);

namespace detail {

template <class T>
concept MultiArrayLike = std::is_base_of_v<AnyMultiArray, std::remove_cv_t<T>>;

/// What one device is given for `value`, with its type and constness.
template <class T>
decltype(auto) on_device(T &value, std::size_t device) {
    if constexpr (MultiArrayLike<T>) {
        using Part = decltype(value.part(device));
        return static_cast<std::conditional_t<std::is_const_v<T>, const Part, Part>>(value.part(device));
    } else if constexpr (is_per_device<std::remove_cv_t<T>>)
        return value[device];
    else
        return value;
}

/// As much of `value` as tells where it may be used. The rest need be nothing that an Argument can hold.
template <class T>
MultiArgument whereabouts(T &value) {
    if constexpr (MultiArrayLike<T>)
        return MultiArgument(value);
    else if constexpr (is_per_device<std::remove_cv_t<T>>) {
        std::vector<Argument> each;
        for (const auto &element : value.values())
            if constexpr (std::is_base_of_v<Memory, std::remove_cvref_t<decltype(element)>>)
                each.push_back(element ? Argument(element) : Argument(nullptr));
            else
                each.emplace_back(nullptr);
        return value.varies() ? MultiArgument(per_device(std::move(each))) : MultiArgument(each[0]);
    } else if constexpr (std::is_base_of_v<Memory, std::remove_cv_t<T>> ||
                         std::is_same_v<std::remove_cv_t<T>, Argument> || fills_two<std::remove_cv_t<T>>)
        return Argument(value);
    else
        return Argument(nullptr);
}

} // namespace detail

/// Calls `kernel(queue, launch, arguments...)` for each queue, where a multi-array stands for the device's part and a
/// PerDevice for the device's value. `kernel` is any kernel, typed, static or traced, or a function of your own.
/// For some of the devices, pass `queues.select({0, 2})`. Returns at once.
template <class AnyKernel, class... Arguments>
void launch_each(AnyKernel &&kernel, const MultiQueue &queues, const MultiLaunch &launch, Arguments &&...arguments) {
    const auto call = [&](const Queue &queue, const Launch &own, std::span<const Argument>) {
        kernel(queue, own, detail::on_device(arguments, queue.device_index())...);
    };
    const std::initializer_list<MultiArgument> list{detail::whereabouts(arguments)...};
    launch_each_list(std::cref(call), queues, launch, list);
}

} // namespace hotkern
