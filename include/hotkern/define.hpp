#pragma once

#include <hotkern/export.hpp>

#include <string>
#include <type_traits>
#include <utility>

namespace hotkern {

namespace detail {
/// The shortest C literal that reads back as exactly `value`, whatever the locale.
HOTKERN_API std::string float_literal(float value);
HOTKERN_API std::string float_literal(double value);
} // namespace detail

/// A macro for the compiler. The name may have parameters, as in `{"SQUARE(x)", "((x) * (x))"}`.
struct Define {
    std::string name;
    std::string value;

    Define(std::string macro, std::string text = "1") : name(std::move(macro)), value(std::move(text)) {}
    Define(const char *macro) : Define(std::string(macro)) {}

    /// A number keeps its type: 0.5f becomes `0.5f`, 2.0 becomes `2.0` and true becomes `1`.
    template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
    Define(std::string macro, Number number) : name(std::move(macro)) {
        if constexpr (std::is_floating_point_v<Number>)
            value = detail::float_literal(number);
        else
            value = std::to_string(+number);
    }
};

/// A header that exists only in memory. `#include "name"` and `#include <name>` find it before any file.
struct Header {
    std::string name;
    std::string text;
};

} // namespace hotkern
