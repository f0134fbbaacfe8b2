#pragma once

#include <hotkern/trace/operators.hpp>

#include <string_view>

// Conversions and mathematics. On a vector each works lane by lane.

namespace hotkern {

namespace detail {
HOTKERN_API Expr math(std::string_view function, Operands arguments);
HOTKERN_API Expr bit_cast(const Type &type, const Operand &value);
} // namespace detail

/// As static_cast. A scalar fills every lane of a vector.
HOTKERN_API Expr cast(const Type &type, const detail::Operand &value);

template <class T>
Expr cast(const detail::Operand &value) {
    return cast(type_of<T>(), value);
}

template <class T>
Expr bit_cast(const detail::Operand &value) {
    return detail::bit_cast(type_of<T>(), value);
}

/// In the type of ids and sizes, which has 64 bits where the arrays or the launch need them.
HOTKERN_API Expr as_index(const detail::Operand &value);

/// A vector from its lanes, a complex number from its parts, or a described struct from its members in the order of
/// HOTKERN_STRUCT: `hk::make<std::complex<float>>({re, im})`.
HOTKERN_API Expr make(const Type &type, detail::Operands parts);

template <class T>
Expr make(detail::Operands parts) {
    return make(type_of<T>(), parts);
}

/// As `?:`. What only one side reads is read only if that side is chosen.
HOTKERN_API Expr select(const detail::Operand &condition, const detail::Operand &if_true,
                        const detail::Operand &if_false);

/// The same for sides that hold statements, each as a lambda that returns its value.
inline Expr select(const detail::Operand &condition, detail::Callback<Expr()> if_true,
                   detail::Callback<Expr()> if_false) {
    return detail::choose(condition, if_true, if_false);
}

/// As std::min and std::max: if either is a NaN they give the first. `fmin` and `fmax` give the other.
inline Expr min(const detail::Operand &a, const detail::Operand &b) {
    return detail::apply(detail::Operator::min, a, b);
}

inline Expr max(const detail::Operand &a, const detail::Operand &b) {
    return detail::apply(detail::Operator::max, a, b);
}

/// Integers give an integer.
inline Expr pow(const detail::Operand &base, const detail::Operand &exponent) {
    return detail::apply(detail::Operator::power, base, exponent);
}

/// The quotient rounded down, and the remainder with the divisor's sign.
inline Expr floor_div(const detail::Operand &a, const detail::Operand &b) {
    return detail::apply(detail::Operator::floor_divide, a, b);
}

inline Expr floor_mod(const detail::Operand &a, const detail::Operand &b) {
    return detail::apply(detail::Operator::floor_modulo, a, b);
}

#define HOTKERN_DETAIL_MATH_1(name)                                                                                    \
    inline Expr name(const detail::Operand &x) {                                                                       \
        return detail::math(#name, {x});                                                                               \
    }
#define HOTKERN_DETAIL_MATH_2(name)                                                                                    \
    inline Expr name(const detail::Operand &x, const detail::Operand &y) {                                             \
        return detail::math(#name, {x, y});                                                                            \
    }
#define HOTKERN_DETAIL_MATH_3(name)                                                                                    \
    inline Expr name(const detail::Operand &x, const detail::Operand &y, const detail::Operand &z) {                   \
        return detail::math(#name, {x, y, z});                                                                         \
    }

// clang-format off
HOTKERN_DETAIL_MATH_1(sqrt) HOTKERN_DETAIL_MATH_1(rsqrt) HOTKERN_DETAIL_MATH_1(cbrt)
HOTKERN_DETAIL_MATH_1(exp) HOTKERN_DETAIL_MATH_1(exp2) HOTKERN_DETAIL_MATH_1(exp10)
HOTKERN_DETAIL_MATH_1(expm1) HOTKERN_DETAIL_MATH_1(log) HOTKERN_DETAIL_MATH_1(log2)
HOTKERN_DETAIL_MATH_1(log10) HOTKERN_DETAIL_MATH_1(log1p) HOTKERN_DETAIL_MATH_1(sin)
HOTKERN_DETAIL_MATH_1(cos) HOTKERN_DETAIL_MATH_1(tan) HOTKERN_DETAIL_MATH_1(asin)
HOTKERN_DETAIL_MATH_1(acos) HOTKERN_DETAIL_MATH_1(atan) HOTKERN_DETAIL_MATH_1(sinh)
HOTKERN_DETAIL_MATH_1(cosh) HOTKERN_DETAIL_MATH_1(tanh) HOTKERN_DETAIL_MATH_1(asinh)
HOTKERN_DETAIL_MATH_1(acosh) HOTKERN_DETAIL_MATH_1(atanh) HOTKERN_DETAIL_MATH_1(sinpi)
HOTKERN_DETAIL_MATH_1(cospi) HOTKERN_DETAIL_MATH_1(erf) HOTKERN_DETAIL_MATH_1(erfc)
HOTKERN_DETAIL_MATH_1(tgamma) HOTKERN_DETAIL_MATH_1(lgamma) HOTKERN_DETAIL_MATH_1(floor)
HOTKERN_DETAIL_MATH_1(ceil) HOTKERN_DETAIL_MATH_1(trunc) HOTKERN_DETAIL_MATH_1(round)
HOTKERN_DETAIL_MATH_1(rint) HOTKERN_DETAIL_MATH_1(abs) HOTKERN_DETAIL_MATH_1(fabs)
HOTKERN_DETAIL_MATH_1(isnan) HOTKERN_DETAIL_MATH_1(isinf) HOTKERN_DETAIL_MATH_1(isfinite)
HOTKERN_DETAIL_MATH_1(signbit) HOTKERN_DETAIL_MATH_1(popcount) HOTKERN_DETAIL_MATH_1(clz)
HOTKERN_DETAIL_MATH_1(conj) HOTKERN_DETAIL_MATH_1(arg) HOTKERN_DETAIL_MATH_1(norm)
HOTKERN_DETAIL_MATH_2(atan2) HOTKERN_DETAIL_MATH_2(hypot) HOTKERN_DETAIL_MATH_2(fmod)
HOTKERN_DETAIL_MATH_2(fmin) HOTKERN_DETAIL_MATH_2(fmax) HOTKERN_DETAIL_MATH_2(fdim)
HOTKERN_DETAIL_MATH_2(copysign) HOTKERN_DETAIL_MATH_2(nextafter) HOTKERN_DETAIL_MATH_2(remainder)
HOTKERN_DETAIL_MATH_2(mul_hi) HOTKERN_DETAIL_MATH_2(dot)
HOTKERN_DETAIL_MATH_3(fma) HOTKERN_DETAIL_MATH_3(clamp)
// clang-format on

#undef HOTKERN_DETAIL_MATH_1
#undef HOTKERN_DETAIL_MATH_2
#undef HOTKERN_DETAIL_MATH_3

} // namespace hotkern
