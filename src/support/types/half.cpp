#include <hotkern/type.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace hotkern {

Half::Half(double value) {
    const unsigned sign = std::signbit(value) ? 0x8000 : 0;
    const double magnitude = std::fabs(value);
    if (std::isnan(value))
        bits = sign | 0x7E00U;
    else if (magnitude >= 65520) // half-way from the largest half to 2^16
        bits = sign | 0x7C00U;
    else {
        // Counting in units of the last place lets a carry run on into the exponent by itself.
        const int exponent = magnitude == 0 ? -14 : std::max(std::ilogb(magnitude), -14);
        const double units = std::ldexp(magnitude, 10 - exponent);
        const auto rounded = static_cast<unsigned>(units - std::remainder(units, 1.0));
        bits = sign | ((exponent + 14) * 1024 + rounded);
    }
}

Half::operator float() const {
    const int exponent = (bits >> 10U) & 31;
    const int fraction = bits & 1023;
    const float special =
        fraction == 0 ? std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
    const float magnitude = exponent == 31  ? special
                            : exponent == 0 ? std::ldexp(static_cast<float>(fraction), -24)
                                            : std::ldexp(static_cast<float>(fraction + 1024), exponent - 25);
    return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

} // namespace hotkern
