// The floating-point formats of one and two bytes, on the host.

#include <hotkern/float8.hpp>
#include <hotkern/type.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace hotkern {

namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

/// A format with a sign, an exponent, a fraction and subnormal numbers.
struct FloatFormat {
    int exponent_bits;
    int fraction_bits;
    bool has_infinity; ///< Without one, only the highest pattern is no number

    int lowest_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
    unsigned sign_bit() const { return 1U << (exponent_bits + fraction_bits); }

    /// The first pattern past the finite numbers.
    unsigned overflow() const { return sign_bit() - (has_infinity ? 1U << fraction_bits : 1U); }

    unsigned encode(double value) const {
        const unsigned sign = std::signbit(value) ? sign_bit() : 0;
        if (!std::isfinite(value))
            return sign | overflow() | (std::isnan(value) ? 1U << (fraction_bits - 1) : 0);
        // Counting in units of the last place lets a carry run on into the exponent by itself.
        const int exponent = value == 0 ? lowest_exponent() : std::max(std::ilogb(value), lowest_exponent());
        const double units = std::ldexp(std::fabs(value), fraction_bits - exponent);
        const auto rounded = static_cast<unsigned>(units - std::remainder(units, 1.0));
        const unsigned magnitude = (static_cast<unsigned>(exponent - lowest_exponent()) << fraction_bits) + rounded;
        return sign | std::min(magnitude, overflow());
    }

    float decode(unsigned bits) const {
        const unsigned magnitude = bits & (sign_bit() - 1);
        const unsigned steps = std::max(magnitude >> fraction_bits, 1U) - 1; // from the lowest exponent
        float value = has_infinity && magnitude == overflow() ? std::numeric_limits<float>::infinity() : not_a_number;
        if (magnitude < overflow())
            value = std::ldexp(static_cast<float>(magnitude - (steps << fraction_bits)),
                               static_cast<int>(steps) + lowest_exponent() - fraction_bits);
        return (bits & sign_bit()) != 0 ? -value : value;
    }
};

constexpr FloatFormat half_format{5, 10, true};
constexpr FloatFormat bfloat16_format{8, 7, true};
constexpr FloatFormat signed_float8_formats[] = {{4, 3, false}, {5, 2, true}};

// E8M0 is only an exponent.
constexpr int e8m0_bias = 127;
constexpr std::uint8_t e8m0_nan = 255;

std::uint8_t e8m0_bits(double value) {
    if (!std::isfinite(value) || value <= 0)
        return e8m0_nan;
    const int exponent = std::ilogb(value);
    const int nearest = exponent + (std::ldexp(value, -exponent) >= 1.5 ? 1 : 0);
    return static_cast<std::uint8_t>(std::clamp<int>(nearest + e8m0_bias, 0, e8m0_nan));
}

} // namespace

Half::Half(double value) : bits(static_cast<std::uint16_t>(half_format.encode(value))) {}

Half::operator float() const {
    return half_format.decode(bits);
}

BFloat16::BFloat16(double value) : bits(static_cast<std::uint16_t>(bfloat16_format.encode(value))) {}

BFloat16::operator float() const {
    return bfloat16_format.decode(bits);
}

std::uint8_t detail::float8_bits(Float8Format format, double value) {
    if (format == Float8Format::e8m0)
        return e8m0_bits(value);
    return static_cast<std::uint8_t>(signed_float8_formats[static_cast<std::size_t>(format)].encode(value));
}

float detail::float8_value(Float8Format format, std::uint8_t bits) {
    if (format == Float8Format::e8m0)
        return bits == e8m0_nan ? not_a_number : std::ldexp(1.0F, bits - e8m0_bias);
    return signed_float8_formats[static_cast<std::size_t>(format)].decode(bits);
}

const Type &type_of(Float8Format format) {
    // The names are those of ml_dtypes and PyTorch, so that Python's description gives the same Type.
    const auto named = [](const char *name) { return &make_struct_type(name, 1, 1, {{name, &type_of(Scalar::u8)}}); };
    static const std::array types{named("float8_e4m3fn"), named("float8_e5m2"), named("float8_e8m0fnu")};
    return *types.at(static_cast<std::size_t>(format));
}

} // namespace hotkern
