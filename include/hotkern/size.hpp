#pragma once

#include <hotkern/export.hpp>

#include <cstddef>
#include <type_traits>

namespace hotkern {

namespace detail {
[[noreturn]] HOTKERN_API void throw_negative_size(long long size);
}

/// Any integer type but `bool`.
template <class T>
concept AnyInteger = std::is_integral_v<T> && !std::is_same_v<T, bool>;

/// A count or an index, from any integer type. A negative one is refused.
struct Size {
    std::size_t value = 0; ///< The count or index

    constexpr Size() = default; ///< Zero

    /// Throws ArgumentError for a negative number.
    template <AnyInteger T>
    constexpr Size(T size) : value(static_cast<std::size_t>(size)) {
        if constexpr (std::is_signed_v<T>)
            if (size < 0)
                detail::throw_negative_size(size);
    }

    /// Gives `value`.
    constexpr operator std::size_t() const { return value; }
};

/// Sizes in one to three dimensions, x first. A default-made range is "not given".
struct Range {
    std::size_t sizes[3] = {}; ///< Zeros past the rank
    unsigned rank = 0;         ///< The number of dimensions; 0 for "not given"

    constexpr Range() = default; ///< Not given

    /// One dimension.
    template <AnyInteger T>
    constexpr Range(T x) : sizes{Size(x)}, rank(1) {}
    constexpr Range(Size x, Size y) : sizes{x, y}, rank(2) {}            ///< Two dimensions
    constexpr Range(Size x, Size y, Size z) : sizes{x, y, z}, rank(3) {} ///< Three dimensions

    constexpr std::size_t operator[](std::size_t dimension) const { return sizes[dimension]; } ///< Unchecked
    bool operator==(const Range &) const = default; ///< Compares the rank and the sizes
};

} // namespace hotkern
