#pragma once

#include <hotkern/export.hpp>

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

namespace hotkern {

namespace detail {
/// The shortest C literal that reads back as exactly `value`, whatever the locale.
HOTKERN_API std::string float_literal(float value);
HOTKERN_API std::string float_literal(double value);

/// A literal of the type with this size and sign, which `#if` can read too. Narrower types promote to `int` anyway.
HOTKERN_API std::string integer_literal(std::int64_t value, std::size_t size);
HOTKERN_API std::string integer_literal(std::uint64_t value, std::size_t size);
} // namespace detail

/// A macro for the compiler. The name may have parameters, as in `{"SQUARE(x)", "((x) * (x))"}`.
struct Define {
    std::string name;       ///< With its parameters, if it has any
    std::string value;      ///< The replacement text
    bool is_number = false; ///< Whether `value` was written for a number

    /// A macro that stands for `text`.
    Define(std::string macro, std::string text = "1") : name(std::move(macro)), value(std::move(text)) {}

    /// A macro that stands for 1.
    Define(const char *macro) : Define(std::string(macro)) {}

    /// A number keeps its type: 0.5f becomes `0.5f`, 2.0 becomes `2.0`, `std::size_t{4}` becomes `4UL` and true
    /// becomes `1`.
    template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
    Define(std::string macro, Number number) : name(std::move(macro)), is_number(true) {
        if constexpr (std::is_floating_point_v<Number>)
            value = detail::float_literal(number);
        else if constexpr (std::is_signed_v<Number>)
            value = detail::integer_literal(std::int64_t{number}, sizeof number);
        else
            value = detail::integer_literal(std::uint64_t{number}, sizeof number);
    }
};

/// A header that exists only in memory. An include of its name, in quotes or angle brackets, finds it before any file.
struct Header {
    std::string name; ///< As an include spells it
    std::string text; ///< Its content
};

} // namespace hotkern
