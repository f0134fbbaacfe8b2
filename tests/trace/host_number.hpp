#pragma once

#include <hotkern/trace/builder.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <variant>

// Arithmetic by the host compiler's own rules, on numbers whose type is chosen at run time.

namespace hotkern::test {

using Number = std::variant<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
                            std::int64_t, std::uint64_t, float, double>;

/// Thrown where C++ gives an operation no meaning, or the types do not allow it.
struct Undefined {};

inline const Type &type_of_number(const Number &number) {
    return *std::visit([](auto value) { return &type_of<decltype(value)>(); }, number);
}

inline bool is_real(const Number &number) {
    return type_of_number(number).scalar >= Scalar::f16;
}

template <class To>
To number_as(const Number &number) {
    return std::visit(
        [](auto value) {
            if constexpr (std::is_floating_point_v<decltype(value)> && std::is_integral_v<To> &&
                          !std::is_same_v<To, bool>)
                if (!(value > std::numeric_limits<To>::min() - 1.0L && value < std::numeric_limits<To>::max() + 1.0L))
                    throw Undefined();
            return static_cast<To>(value);
        },
        number);
}

inline Number cast_like(const Number &like, const Number &number) {
    return std::visit([&](auto model) -> Number { return number_as<decltype(model)>(number); }, like);
}

/// A zero of the type that the usual arithmetic conversions give.
inline Number common_zero(const Number &a, const Number &b) {
    return std::visit([](auto x, auto y) -> Number { return decltype(x + y)(); }, a, b);
}

template <class T>
T integer_arithmetic(detail::Operator op, T x, T y) {
    using enum detail::Operator;
    T result = 0;
    if (op <= multiply) {
        const bool overflows = op == add        ? __builtin_add_overflow(x, y, &result)
                               : op == subtract ? __builtin_sub_overflow(x, y, &result)
                                                : __builtin_mul_overflow(x, y, &result);
        return overflows && std::is_signed_v<T> ? throw Undefined() : result;
    }
    if (op >= bit_and)
        return op == bit_and ? x & y : op == bit_or ? x | y : x ^ y;
    if (y == 0 || (std::is_signed_v<T> && x == std::numeric_limits<T>::min() && y == T(-1)))
        throw Undefined();
    if (op == divide || op == remainder)
        return op == divide ? x / y : x % y;
    __extension__ using Wide = __int128;
    const Wide modulo = (Wide{x} % y + y) % y;
    return static_cast<T>(op == floor_modulo ? modulo : (x - modulo) / y);
}

template <class T>
Number arithmetic(detail::Operator op, T x, T y) {
    using enum detail::Operator;
    if (op >= less) {
        const bool answers[] = {x<y, x <= y, x> y, x >= y, x == y, x != y};
        return answers[static_cast<int>(op) - static_cast<int>(less)];
    }
    if (op == min || op == max)
        return op == min ? std::min(x, y) : std::max(x, y);
    if constexpr (std::is_floating_point_v<T>)
        return op == add        ? x + y
               : op == subtract ? x - y
               : op == multiply ? x * y
               : op == divide   ? x / y
                                : throw Undefined();
    else
        return integer_arithmetic(op, x, y);
}

inline Number evaluate(detail::Operator op, const Number &a, const Number &b) {
    const bool is_shift = op == detail::Operator::shift_left || op == detail::Operator::shift_right;
    if (is_shift && (is_real(a) || is_real(b)))
        throw Undefined();
    return std::visit(
        [&](auto zero) -> Number {
            using T = decltype(+zero);
            if constexpr (std::is_integral_v<T>)
                if (const auto count = is_shift ? number_as<std::uint64_t>(b) % (8 * sizeof(T)) : 0; is_shift)
                    return op == detail::Operator::shift_left ? number_as<T>(a) << count : number_as<T>(a) >> count;
            return arithmetic(op, number_as<T>(a), number_as<T>(b));
        },
        common_zero(a, is_shift ? a : b));
}

/// What a result is compared by. All NaNs are one.
inline std::uint64_t fingerprint(const Number &number) {
    if (!is_real(number))
        return number_as<std::uint64_t>(number);
    const auto real = number_as<double>(number);
    return std::isnan(real) ? 1 : std::bit_cast<std::uint64_t>(real);
}

} // namespace hotkern::test
