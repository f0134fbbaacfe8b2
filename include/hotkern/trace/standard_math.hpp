#pragma once

#include <hotkern/trace/operators.hpp>

#include <type_traits>

// `std::sqrt(x)` of a traced value would fill a screen with candidates. These overloads say what to write instead.
// Only a traced argument reaches them, and as templates they give way to hotkern's own in `using std::sqrt; sqrt(x)`.
// Their parameter is no type, so that they do not make `std::popcount<unsigned>` ambiguous.

/// @cond INTERNAL
namespace hotkern::detail {

struct OnlyTraced {
    template <AnyTraced T>
    OnlyTraced(const T &);
};

struct OnlyNumber {
    template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
    OnlyNumber(const T &);
};

} // namespace hotkern::detail

#define HOTKERN_DETAIL_REFUSE(name, ...)                                                                               \
    template <int Never = 0>                                                                                           \
    hotkern::Expr name(__VA_ARGS__) {                                                                                  \
        static_assert(Never != 0, "hotkern: std::" #name                                                               \
                                  " runs on the host, where a traced value is not known. Write hk::" #name);           \
        return hotkern::Expr(hotkern::detail::Ref{});                                                                  \
    }
#define HOTKERN_DETAIL_1(name) HOTKERN_DETAIL_REFUSE(name, hotkern::detail::OnlyTraced)
#define HOTKERN_DETAIL_2(name)                                                                                         \
    HOTKERN_DETAIL_REFUSE(name, hotkern::detail::OnlyTraced, const hotkern::Operand &)                                 \
    HOTKERN_DETAIL_REFUSE(name, hotkern::detail::OnlyNumber, hotkern::detail::OnlyTraced)
#define HOTKERN_DETAIL_3(name)                                                                                         \
    HOTKERN_DETAIL_REFUSE(name, hotkern::detail::OnlyTraced, const hotkern::Operand &, const hotkern::Operand &)       \
    HOTKERN_DETAIL_REFUSE(name, hotkern::detail::OnlyNumber, hotkern::detail::OnlyTraced, const hotkern::Operand &)
#define HOTKERN_DETAIL_EACH_OF_4(F, a, b, c, d) F(a) F(b) F(c) F(d)

// NOLINTBEGIN(bugprone-std-namespace-modification)
namespace std {
HOTKERN_DETAIL_EACH_OF_4(HOTKERN_DETAIL_1, sqrt, cbrt, exp, exp2)
HOTKERN_DETAIL_EACH_OF_4(HOTKERN_DETAIL_1, expm1, log, log2, log10)
HOTKERN_DETAIL_EACH_OF_4(HOTKERN_DETAIL_1, log1p, sin, cos, tan)
HOTKERN_DETAIL_EACH_OF_4(HOTKERN_DETAIL_1, asin, acos, atan, sinh)
HOTKERN_DETAIL_EACH_OF_4(HOTKERN_DETAIL_1, cosh, tanh, asinh, acosh)
HOTKERN_DETAIL_EACH_OF_4(HOTKERN_DETAIL_1, atanh, erf, erfc, tgamma)
HOTKERN_DETAIL_EACH_OF_4(HOTKERN_DETAIL_1, lgamma, floor, ceil, trunc)
HOTKERN_DETAIL_EACH_OF_4(HOTKERN_DETAIL_1, round, rint, abs, fabs)
HOTKERN_DETAIL_EACH_OF_4(HOTKERN_DETAIL_1, isnan, isinf, isfinite, signbit)
HOTKERN_DETAIL_EACH_OF_4(HOTKERN_DETAIL_1, popcount, conj, arg, norm)
HOTKERN_DETAIL_EACH_OF_4(HOTKERN_DETAIL_2, pow, atan2, hypot, fmod)
HOTKERN_DETAIL_EACH_OF_4(HOTKERN_DETAIL_2, fmin, fmax, fdim, copysign)
HOTKERN_DETAIL_EACH_OF_4(HOTKERN_DETAIL_2, nextafter, remainder, min, max)
HOTKERN_DETAIL_3(fma)
HOTKERN_DETAIL_3(clamp)
} // namespace std
// NOLINTEND(bugprone-std-namespace-modification)

#undef HOTKERN_DETAIL_1
#undef HOTKERN_DETAIL_2
#undef HOTKERN_DETAIL_3
#undef HOTKERN_DETAIL_EACH_OF_4
#undef HOTKERN_DETAIL_REFUSE
/// @endcond
