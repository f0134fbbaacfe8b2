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

} // namespace hotkern::detail
