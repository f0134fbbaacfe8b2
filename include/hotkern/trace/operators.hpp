#pragma once

#include <hotkern/trace/expr.hpp>

#include <type_traits>

namespace hotkern::detail {

HOTKERN_API Expr apply(Operator op, const Operand &operand);
HOTKERN_API Expr apply(Operator op, const Operand &left, const Operand &right);
HOTKERN_API void update(Operator op, Ref place, const Operand &value);
HOTKERN_API Expr choose(const Operand &condition, Callback<Expr()> if_true, Callback<Expr()> if_false);
HOTKERN_API Expr short_circuit(Operator op, const Operand &left, Callback<Expr()> right);

template <class T>
concept AnyTraced = std::is_base_of_v<operators::Traced, std::remove_cvref_t<T>>;

/// The left side of `&&` or `||`. C++ makes it before it evaluates the right side, so it knows where that begins.
struct HOTKERN_API ShortCircuit {
    template <AnyTraced Value>
    ShortCircuit(const Value &value, SourceLocation at = SourceLocation::here()) : condition(value, at) {}

    Expr join(Operator op, const Operand &right) const;

    Operand condition;
};

HOTKERN_API Expr join_host_bool(Operator op, bool left, const Operand &right);
HOTKERN_API Expr join_host_value(Operator op, const Operand &left, const Operand &right, bool is_left_named);

/// What an assignment to `target` changes.
template <class T>
Ref place_of(T &&target) {
    constexpr bool is_variable = std::is_base_of_v<AnyVar, std::remove_cvref_t<T>>;
    constexpr bool is_place = is_variable ? !std::is_const_v<std::remove_reference_t<T>> : std::is_same_v<T, Element>;
    static_assert(is_place || is_variable, "hotkern: only a variable or array[i] itself can be changed. Declare the "
                                           "value as a variable: hk::Var name = value");
    static_assert(is_place || !is_variable, "hotkern: this variable is const. Capture it by reference: [&]");
    if constexpr (is_place)
        return target.place();
    else
        return {};
}

namespace operators {

#define HOTKERN_DETAIL_BINARY(symbol, name)                                                                            \
    inline Expr operator symbol(const Operand &left, const Operand &right) {                                           \
        return apply(Operator::name, left, right);                                                                     \
    }
#define HOTKERN_DETAIL_COMPOUND(symbol, name)                                                                          \
    HOTKERN_DETAIL_BINARY(symbol, name)                                                                                \
    template <AnyTraced Target>                                                                                        \
    void operator symbol##=(Target &&target, const Operand &value) {                                                   \
        update(Operator::name, place_of(std::forward<Target>(target)), value);                                         \
    }                                                                                                                  \
    template <class Host, std::enable_if_t<std::is_arithmetic_v<Host>, int> = 0>                                       \
    void operator symbol##=(Host &, const Traced &) {                                                                  \
        static_assert(never<Host>, "hotkern: a host variable cannot hold a traced value. Declare it as hk::Var");      \
    }

HOTKERN_DETAIL_COMPOUND(+, add)
HOTKERN_DETAIL_COMPOUND(-, subtract)
HOTKERN_DETAIL_COMPOUND(*, multiply)
HOTKERN_DETAIL_COMPOUND(/, divide)
HOTKERN_DETAIL_COMPOUND(%, remainder)
HOTKERN_DETAIL_COMPOUND(&, bit_and)
HOTKERN_DETAIL_COMPOUND(|, bit_or)
HOTKERN_DETAIL_COMPOUND(^, bit_xor)
HOTKERN_DETAIL_COMPOUND(<<, shift_left)
HOTKERN_DETAIL_COMPOUND(>>, shift_right)
HOTKERN_DETAIL_BINARY(<, less)
HOTKERN_DETAIL_BINARY(<=, less_equal)
HOTKERN_DETAIL_BINARY(>, greater)
HOTKERN_DETAIL_BINARY(>=, greater_equal)
HOTKERN_DETAIL_BINARY(==, equal)
HOTKERN_DETAIL_BINARY(!=, not_equal)

// The right side is short-circuited. These are templates so that they beat the built-in operators, which could reach
// the conversion to bool.
#define HOTKERN_DETAIL_LOGICAL(symbol, name)                                                                           \
    template <AnyTraced Right>                                                                                         \
    Expr operator symbol(const ShortCircuit &left, const Right &right) {                                               \
        return left.join(Operator::name, {right, left.condition.where});                                               \
    }                                                                                                                  \
    template <AnyTraced Left, class Right, std::enable_if_t<OperandLike<const Right &> && !AnyTraced<Right>, int> = 0> \
    Expr operator symbol(Left &&left, const Right &right) {                                                            \
        return join_host_value(Operator::name, {left, {}}, {right, {}}, std::is_reference_v<Left>);                    \
    }                                                                                                                  \
    template <AnyTraced Left>                                                                                          \
    Expr operator symbol(Left &&left, bool right) {                                                                    \
        return join_host_value(Operator::name, {left, {}}, {right, {}}, std::is_reference_v<Left>);                    \
    }                                                                                                                  \
    template <AnyTraced Right>                                                                                         \
    Expr operator symbol(bool left, const Right &right) {                                                              \
        return join_host_bool(Operator::name, left, {right, {}});                                                      \
    }                                                                                                                  \
    template <AnyTraced Left, class Right, std::enable_if_t<std::is_invocable_r_v<Expr, const Right &>, int> = 0>      \
    Expr operator symbol(Left &&left, const Right &right) {                                                            \
        return short_circuit(Operator::name, {left, {}}, right);                                                       \
    }

HOTKERN_DETAIL_LOGICAL(&&, logical_and)
HOTKERN_DETAIL_LOGICAL(||, logical_or)

#undef HOTKERN_DETAIL_LOGICAL
#undef HOTKERN_DETAIL_COMPOUND
#undef HOTKERN_DETAIL_BINARY

inline Expr operator+(const Operand &operand) {
    return Expr(operand.ref);
}

inline Expr operator-(const Operand &operand) {
    return apply(Operator::negate, operand);
}

inline Expr operator~(const Operand &operand) {
    return apply(Operator::bit_not, operand);
}

template <AnyTraced Value>
Expr operator!(const Value &operand) {
    return apply(Operator::logical_not, {operand, {}});
}

/// Adds or subtracts one, and returns the value before or after.
HOTKERN_API Expr step(Operator op, Ref place, bool returns_old);

template <AnyTraced Target>
Expr operator++(Target &&target) {
    return step(Operator::add, place_of(std::forward<Target>(target)), false);
}

template <AnyTraced Target>
Expr operator--(Target &&target) {
    return step(Operator::subtract, place_of(std::forward<Target>(target)), false);
}

template <AnyTraced Target>
Expr operator++(Target &&target, int) {
    return step(Operator::add, place_of(std::forward<Target>(target)), true);
}

template <AnyTraced Target>
Expr operator--(Target &&target, int) {
    return step(Operator::subtract, place_of(std::forward<Target>(target)), true);
}

} // namespace operators

} // namespace hotkern::detail
