#pragma once

#include <hotkern/export.hpp>

#include <cstddef>
#include <type_traits>

namespace hotkern {

namespace detail {
[[noreturn]] HOTKERN_API void throw_negative_size(long long size);

template <class T>
concept Integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;
} // namespace detail

/// A count or an index, from any integer type. A negative one is refused.
struct Size {
    std::size_t value = 0;

    constexpr Size() = default;

    template <detail::Integer T>
    constexpr Size(T size) : value(static_cast<std::size_t>(size)) {
        if constexpr (std::is_signed_v<T>)
            if (size < 0)
                detail::throw_negative_size(size);
    }

    constexpr operator std::size_t() const { return value; }
};

/// Sizes in one to three dimensions, x first. A default-made range is "not given".
struct Range {
    std::size_t sizes[3] = {};
    unsigned rank = 0;

    constexpr Range() = default;
    template <detail::Integer T>
    constexpr Range(T x) : sizes{Size(x)}, rank(1) {}
    constexpr Range(Size x, Size y) : sizes{x, y}, rank(2) {}
    constexpr Range(Size x, Size y, Size z) : sizes{x, y, z}, rank(3) {}

    constexpr std::size_t operator[](std::size_t dimension) const { return sizes[dimension]; }
    bool operator==(const Range &) const = default;
};

} // namespace hotkern
