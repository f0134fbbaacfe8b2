#pragma once

#include <hotkern/type.hpp>

#include <cstdint>

// CUDA's own classes for these formats, which are known by name.
struct __nv_fp8_e4m3; // NOLINT(bugprone-reserved-identifier)
struct __nv_fp8_e5m2; // NOLINT(bugprone-reserved-identifier)
struct __nv_fp8_e8m0; // NOLINT(bugprone-reserved-identifier)

namespace hotkern {

/// The Open Compute Project's floating-point formats of one byte.
enum class Float8Format : std::uint8_t {
    e4m3, ///< Up to 448, with no infinity: PyTorch's `float8_e4m3fn`
    e5m2, ///< Up to 57344, with infinities: `float8_e5m2`
    e8m0, ///< The powers of two from 2^-127 to 2^127, for scales: `float8_e8m0fnu`
};

/// The Type of a format. It is a struct of one byte, since device compilers know these only as libraries' classes.
HOTKERN_API const Type &type_of(Float8Format format);

namespace detail {
HOTKERN_API std::uint8_t float8_bits(Float8Format format, double value);
HOTKERN_API float float8_value(Float8Format format, std::uint8_t bits);
} // namespace detail

/// A number of one byte, for storage and for passing to kernels.
template <Float8Format Format>
struct Float8 {
    std::uint8_t bits = 0; ///< As the format has them

    Float8() = default; ///< All bits zero
    /// Rounds to nearest, ties to even. What is out of range becomes an infinity, or NaN in a format that has none.
    explicit Float8(double value) : bits(detail::float8_bits(Format, value)) {}

    /// The exact value.
    operator float() const { return detail::float8_value(Format, bits); }
};

using Float8E4M3 = Float8<Float8Format::e4m3>; ///< For `__nv_fp8_e4m3` and `cutlass::float_e4m3_t`
using Float8E5M2 = Float8<Float8Format::e5m2>; ///< For `__nv_fp8_e5m2` and `cutlass::float_e5m2_t`
using Float8E8M0 = Float8<Float8Format::e8m0>; ///< For `__nv_fp8_e8m0` and `cutlass::float_ue8m0_t`

} // namespace hotkern

/// @cond
template <hotkern::Float8Format Format>
const hotkern::Type &hotkern_describe(const hotkern::Float8<Format> *, HotkernGlobalScope *) {
    return hotkern::type_of(Format);
}
inline const hotkern::Type &hotkern_describe(const __nv_fp8_e4m3 *, HotkernGlobalScope *) {
    return hotkern::type_of(hotkern::Float8Format::e4m3);
}
inline const hotkern::Type &hotkern_describe(const __nv_fp8_e5m2 *, HotkernGlobalScope *) {
    return hotkern::type_of(hotkern::Float8Format::e5m2);
}
inline const hotkern::Type &hotkern_describe(const __nv_fp8_e8m0 *, HotkernGlobalScope *) {
    return hotkern::type_of(hotkern::Float8Format::e8m0);
}
/// @endcond
