#pragma once

#include <hotkern/trace/operators.hpp>

#include <string_view>
#include <type_traits>

// Conversions and mathematics. On a vector each works lane by lane.

namespace hotkern {

namespace detail {
HOTKERN_API Expr math(std::string_view function, Operands arguments);
HOTKERN_API Expr bit_cast(const Type &type, const Operand &value);
} // namespace detail

/// As static_cast. A scalar fills every lane of a vector.
HOTKERN_API Expr cast(const Type &type, const Operand &value);

/// The same with the type as a template argument: `hk::cast<int>(x)`.
template <class T>
Expr cast(const Operand &value) {
    return cast(type_of<T>(), value);
}

/// As std::bit_cast, between numbers of one size.
template <class T>
Expr bit_cast(const Operand &value) {
    return detail::bit_cast(type_of<T>(), value);
}

/// Converts to the type of ids and sizes, which has 64 bits where the arrays or the launch need them.
HOTKERN_API Expr as_index(const Operand &value);

/// A vector from its lanes, a complex number from its parts, or a described struct from its members in the order of
/// HOTKERN_STRUCT: `hk::make<std::complex<float>>({re, im})`.
HOTKERN_API Expr make(const Type &type, Operands parts);

/// The same with the type as a template argument.
template <class T>
Expr make(Operands parts) {
    return make(type_of<T>(), parts);
}

/// As `?:`: the reads and statements within a side happen only if that side is chosen. Leave out `call`.
HOTKERN_API Expr select(const Operand &condition, const Operand &if_true, const Operand &if_false,
                        TracePosition call = {});

/// The same with each side as a lambda that returns its value.
template <class IfTrue, class IfFalse,
          std::enable_if_t<std::is_invocable_r_v<Expr, const IfTrue &> && std::is_invocable_r_v<Expr, const IfFalse &>,
                           int> = 0>
Expr select(const Operand &condition, const IfTrue &if_true, const IfFalse &if_false) {
    return detail::choose(condition, if_true, if_false);
}

/// As std::min: if either is a NaN it gives the first. `fmin` gives the one that is a number.
inline Expr min(const Operand &a, const Operand &b) {
    return detail::apply(detail::Operator::min, a, b);
}

/// As std::max: if either is a NaN it gives the first. `fmax` gives the one that is a number.
inline Expr max(const Operand &a, const Operand &b) {
    return detail::apply(detail::Operator::max, a, b);
}

/// `base` to the power of `exponent`. Integers give an integer.
inline Expr pow(const Operand &base, const Operand &exponent) {
    return detail::apply(detail::Operator::power, base, exponent);
}

/// The quotient rounded down, as Python's `//`.
inline Expr floor_div(const Operand &a, const Operand &b) {
    return detail::apply(detail::Operator::floor_divide, a, b);
}

/// The remainder with the divisor's sign, as Python's `%`.
inline Expr floor_mod(const Operand &a, const Operand &b) {
    return detail::apply(detail::Operator::floor_modulo, a, b);
}

#define HOTKERN_DETAIL_MATH_1(name)                                                                                    \
    inline Expr name(const Operand &x) {                                                                               \
        return detail::math(#name, {x});                                                                               \
    }
#define HOTKERN_DETAIL_MATH_2(name)                                                                                    \
    inline Expr name(const Operand &x, const Operand &y) {                                                             \
        return detail::math(#name, {x, y});                                                                            \
    }
#define HOTKERN_DETAIL_MATH_3(name)                                                                                    \
    inline Expr name(const Operand &x, const Operand &y, const Operand &z) {                                           \
        return detail::math(#name, {x, y, z});                                                                         \
    }

/// The square root.
HOTKERN_DETAIL_MATH_1(sqrt)
/// The reciprocal of the square root.
HOTKERN_DETAIL_MATH_1(rsqrt)
/// The cube root.
HOTKERN_DETAIL_MATH_1(cbrt)
/// e to the power of x.
HOTKERN_DETAIL_MATH_1(exp)
/// 2 to the power of x.
HOTKERN_DETAIL_MATH_1(exp2)
/// 10 to the power of x.
HOTKERN_DETAIL_MATH_1(exp10)
/// exp(x) - 1, accurate near 0.
HOTKERN_DETAIL_MATH_1(expm1)
/// The natural logarithm.
HOTKERN_DETAIL_MATH_1(log)
/// The logarithm to base 2.
HOTKERN_DETAIL_MATH_1(log2)
/// The logarithm to base 10.
HOTKERN_DETAIL_MATH_1(log10)
/// log(1 + x), accurate near 0.
HOTKERN_DETAIL_MATH_1(log1p)
/// The sine of an angle in radians.
HOTKERN_DETAIL_MATH_1(sin)
/// The cosine of an angle in radians.
HOTKERN_DETAIL_MATH_1(cos)
/// The tangent of an angle in radians.
HOTKERN_DETAIL_MATH_1(tan)
/// The inverse sine.
HOTKERN_DETAIL_MATH_1(asin)
/// The inverse cosine.
HOTKERN_DETAIL_MATH_1(acos)
/// The inverse tangent.
HOTKERN_DETAIL_MATH_1(atan)
/// The hyperbolic sine.
HOTKERN_DETAIL_MATH_1(sinh)
/// The hyperbolic cosine.
HOTKERN_DETAIL_MATH_1(cosh)
/// The hyperbolic tangent.
HOTKERN_DETAIL_MATH_1(tanh)
/// The inverse hyperbolic sine.
HOTKERN_DETAIL_MATH_1(asinh)
/// The inverse hyperbolic cosine.
HOTKERN_DETAIL_MATH_1(acosh)
/// The inverse hyperbolic tangent.
HOTKERN_DETAIL_MATH_1(atanh)
/// The sine of pi times x.
HOTKERN_DETAIL_MATH_1(sinpi)
/// The cosine of pi times x.
HOTKERN_DETAIL_MATH_1(cospi)
/// The error function.
HOTKERN_DETAIL_MATH_1(erf)
/// 1 - erf(x), accurate for large x.
HOTKERN_DETAIL_MATH_1(erfc)
/// The gamma function.
HOTKERN_DETAIL_MATH_1(tgamma)
/// The logarithm of the gamma function's absolute value.
HOTKERN_DETAIL_MATH_1(lgamma)
/// Rounds down.
HOTKERN_DETAIL_MATH_1(floor)
/// Rounds up.
HOTKERN_DETAIL_MATH_1(ceil)
/// Rounds towards zero.
HOTKERN_DETAIL_MATH_1(trunc)
/// Rounds to the nearest whole number, and halves away from zero.
HOTKERN_DETAIL_MATH_1(round)
/// Rounds to the nearest whole number, and halves to even.
HOTKERN_DETAIL_MATH_1(rint)
/// The absolute value of an integer, a real or a complex number.
HOTKERN_DETAIL_MATH_1(abs)
/// The absolute value as a floating-point number.
HOTKERN_DETAIL_MATH_1(fabs)
/// Whether x is a NaN.
HOTKERN_DETAIL_MATH_1(isnan)
/// Whether x is infinite.
HOTKERN_DETAIL_MATH_1(isinf)
/// Whether x is neither infinite nor a NaN.
HOTKERN_DETAIL_MATH_1(isfinite)
/// Whether the sign bit of x is set.
HOTKERN_DETAIL_MATH_1(signbit)
/// The number of bits that are set.
HOTKERN_DETAIL_MATH_1(popcount)
/// The number of leading zero bits.
HOTKERN_DETAIL_MATH_1(clz)
/// The complex conjugate.
HOTKERN_DETAIL_MATH_1(conj)
/// The phase angle of a complex number.
HOTKERN_DETAIL_MATH_1(arg)
/// The square of the absolute value.
HOTKERN_DETAIL_MATH_1(norm)
/// The angle of the point whose ordinate is x and whose abscissa is y, as std::atan2(x, y).
HOTKERN_DETAIL_MATH_2(atan2)
/// sqrt(x * x + y * y), without needless overflow.
HOTKERN_DETAIL_MATH_2(hypot)
/// The remainder of x / y, with the sign of x.
HOTKERN_DETAIL_MATH_2(fmod)
/// The smaller number; a NaN is ignored.
HOTKERN_DETAIL_MATH_2(fmin)
/// The larger number; a NaN is ignored.
HOTKERN_DETAIL_MATH_2(fmax)
/// x - y if that is positive, else 0.
HOTKERN_DETAIL_MATH_2(fdim)
/// x with the sign of y.
HOTKERN_DETAIL_MATH_2(copysign)
/// The floating-point number next to x in the direction of y.
HOTKERN_DETAIL_MATH_2(nextafter)
/// x less the nearest multiple of y.
HOTKERN_DETAIL_MATH_2(remainder)
/// The upper half of the full product of two integers.
HOTKERN_DETAIL_MATH_2(mul_hi)
/// The dot product of two vectors.
HOTKERN_DETAIL_MATH_2(dot)
/// x * y + z, rounded once.
HOTKERN_DETAIL_MATH_3(fma)
/// x, limited to the range from y to z.
HOTKERN_DETAIL_MATH_3(clamp)

#undef HOTKERN_DETAIL_MATH_1
#undef HOTKERN_DETAIL_MATH_2
#undef HOTKERN_DETAIL_MATH_3

} // namespace hotkern
