#include <hotkern/define.hpp>

#include <charconv>
#include <cmath>

namespace hotkern::detail {

namespace {

template <class Float>
std::string shortest_literal(Float value, const std::string &suffix) {
    // NVRTC has no INFINITY or NAN without a header.
    if (!std::isfinite(value))
        return (std::isnan(value) ? "(0.0" : value < 0 ? "(-1.0" : "(1.0") + suffix + " / 0.0" + suffix + ")";
    char digits[32];
    std::string text(digits, std::to_chars(digits, digits + sizeof digits, value).ptr);
    if (text.find_first_of(".e") == std::string::npos)
        text += ".0";
    return text + suffix;
}

} // namespace

std::string float_literal(float value) {
    return shortest_literal(value, "f");
}

std::string float_literal(double value) {
    return shortest_literal(value, "");
}

// A decimal literal has the first of `int` and `long` that holds it. The suffix is left out where that is the type.
std::string integer_literal(std::int64_t value, std::size_t size) {
    // The least value has no literal: its magnitude would take a wider type.
    if (value == (size == 8 ? INT64_MIN : INT32_MIN))
        return "(" + std::to_string(value + 1) + " - 1)";
    return std::to_string(value) + (size == 8 && value >= -INT32_MAX && value <= INT32_MAX ? "L" : "");
}

std::string integer_literal(std::uint64_t value, std::size_t size) {
    return std::to_string(value) + (size == 8 ? "UL" : size == 4 ? "U" : "");
}

} // namespace hotkern::detail
