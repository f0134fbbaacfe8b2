#pragma once

#include <hotkern/export.hpp>

#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

namespace hotkern {

template <class T>
class PerDevice;

namespace detail {

template <class T>
inline constexpr bool is_per_device = false;
template <class T>
inline constexpr bool is_per_device<PerDevice<T>> = true;

[[noreturn]] HOTKERN_API void throw_no_value_for(std::size_t device, std::size_t count);

} // namespace detail

/// One value for all devices of a context, or, from `per_device`, one for each, in the context's order.
template <class T>
class PerDevice {
public:
    /// `T()` for all.
    PerDevice() : values_(1) {}

    /// `T(parts...)` for all.
    template <class... Parts>
    requires(sizeof...(Parts) != 0 && !(detail::is_per_device<Parts> || ...) &&
             std::is_constructible_v<T, const Parts &...>) PerDevice(const Parts &...parts) {
        values_.emplace_back(parts...);
    }

    /// Converts each value.
    template <class Other>
    requires(!std::is_same_v<Other, T> && std::is_constructible_v<T, const Other &>)
        PerDevice(const PerDevice<Other> &other)
        : varies_(other.varies()) {
        for (const Other &value : other.values())
            values_.emplace_back(value);
    }

    /// A value for each device, in the context's order.
    static PerDevice each(std::vector<T> values) { return PerDevice(Each{}, std::move(values)); }

    bool varies() const { return varies_; }                  ///< Whether each device has its own
    const std::vector<T> &values() const { return values_; } ///< One for each device, or one for all

    /// The device's value. Throws ArgumentError if there is none for it.
    typename std::vector<T>::const_reference operator[](std::size_t device) const { return values_[place_of(device)]; }

    /// The same, to be changed.
    typename std::vector<T>::reference operator[](std::size_t device) { return values_[place_of(device)]; }

private:
    struct Each {};
    PerDevice(Each, std::vector<T> &&values) : values_(std::move(values)), varies_(true) {}

    std::size_t place_of(std::size_t device) const {
        if (varies_ && device >= values_.size())
            detail::throw_no_value_for(device, values_.size());
        return varies_ ? device : 0;
    }

    std::vector<T> values_;
    bool varies_ = false;
};

/// A value for each device of the context: `per_device({256, 64})`.
template <class T>
PerDevice<T> per_device(std::vector<T> values) {
    return PerDevice<T>::each(std::move(values));
}

/// The same from a braced list.
template <class T>
PerDevice<T> per_device(std::initializer_list<T> values) {
    return PerDevice<T>::each(values);
}

} // namespace hotkern
