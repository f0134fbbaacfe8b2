#include "template/operators.hpp"

#include <cmath>
#include <complex>

namespace hotkern::templates {

namespace {

// Integers stay above the lowest 128-bit one, so that negating and dividing cannot overflow.
constexpr Integer largest_integer = static_cast<Integer>(~Inside::Bits{0} >> 1);

[[noreturn]] void fail_overflow() {
    fail("this integer needs more than 127 bits, which is the limit");
}

[[noreturn]] void fail_operands(Operator op, const Value &left, const Value &right) {
    const char *hint = left.kind() != Kind::text ? ""
                       : op == Operator::modulo  ? "; use an f-string"
                       : op == Operator::add     ? "; use str() or an f-string"
                                                 : "";
    fail("'{}' cannot take {} and {}{}", spelling(op), describe(left), describe(right), hint);
}

Integer magnitude(Integer number) {
    return number < 0 ? -number : number;
}

Integer checked_sum(Integer a, Integer b) {
    if (b > 0 ? a > largest_integer - b : a < -largest_integer - b)
        fail_overflow();
    return a + b;
}

Integer checked_product(Integer a, Integer b) {
    if ((magnitude(a) | magnitude(b)) > INT64_MAX && a != 0 && magnitude(b) > largest_integer / magnitude(a))
        fail_overflow();
    return a * b;
}

Integer checked_power(Integer base, Integer exponent) {
    Integer result = 1;
    for (; exponent > 0; exponent >>= 1) {
        if ((exponent & 1) != 0)
            result = checked_product(result, base);
        if (exponent > 1)
            base = checked_product(base, base);
    }
    return result;
}

Integer integer_operation(Operator op, Integer a, Integer b) {
    if ((op == Operator::shift_left || op == Operator::shift_right) && b < 0)
        fail("a shift cannot be negative");
    switch (op) {
    case Operator::bit_or:
        return a | b;
    case Operator::bit_xor:
        return a ^ b;
    case Operator::bit_and:
        return a & b;
    case Operator::shift_left:
        return a == 0 ? 0 : checked_product(a, checked_power(2, b));
    case Operator::shift_right:
        return a >> static_cast<int>(std::min<Integer>(b, 127));
    case Operator::add:
        return checked_sum(a, b);
    case Operator::subtract:
        return checked_sum(a, -b);
    case Operator::multiply:
        return checked_product(a, b);
    case Operator::floor_divide:
        return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
    case Operator::modulo:
        return a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
    default:
        return checked_power(a, b);
    }
}

Value checked_integer(Integer number) {
    if (number < -largest_integer)
        fail_overflow();
    return Inside::of(number);
}

double real_power(double base, double exponent) {
    if (base == 0 && exponent < 0)
        fail("division by zero");
    if (base < 0 && std::isfinite(exponent) && exponent != std::floor(exponent))
        fail("a negative number has no real power of {}", exponent);
    const double result = std::pow(base, exponent);
    if (std::isinf(result) && std::isfinite(base) && std::isfinite(exponent))
        fail("this power is too large for a float");
    return result;
}

template <class Number>
Number field_operation(Operator op, Number a, Number b) {
    return op == Operator::add ? a + b : op == Operator::subtract ? a - b : op == Operator::multiply ? a * b : a / b;
}

double real_operation(Operator op, double a, double b) {
    if (op <= Operator::divide)
        return field_operation(op, a, b);
    if (op == Operator::power)
        return real_power(a, b);
    const double remainder = std::fmod(a, b);
    const bool wraps = remainder != 0 && (remainder < 0) != (b < 0);
    if (op == Operator::modulo)
        return remainder == 0 ? std::copysign(0.0, b) : wraps ? remainder + b : remainder;
    // The quotient comes from the exact remainder, since a / b may round up to a whole number.
    const double quotient = std::round((a - remainder) / b) - (wraps ? 1 : 0);
    return quotient == 0 ? std::copysign(0.0, a / b) : quotient;
}

std::complex<double> complex_of(const Value &value) {
    const auto [real, imaginary] = value.as_complex();
    return {real, imaginary};
}

bool is_sequence(const Value &value) {
    return value.kind() == Kind::text || value.kind() == Kind::list;
}

template <class Sequence>
Sequence repeated(const Sequence &once, Integer times) {
    Sequence result;
    for (Integer i = 0; i < times && !once.empty(); ++i)
        result.insert(result.end(), once.begin(), once.end());
    return result;
}

Value repeat(const Value &sequence, Integer times, Budget &budget) {
    times = std::max<Integer>(times, 0);
    if (sequence.kind() == Kind::text) {
        budget.spend_text(checked_product(times, sequence.as_text().size()));
        return repeated(sequence.as_text(), times);
    }
    budget.spend_elements(checked_product(times, sequence.as_list().size()));
    return sequence_like(sequence, repeated(sequence.as_list(), times));
}

Value concatenate(const Value &left, const Value &right, Budget &budget) {
    if (left.kind() == Kind::text) {
        budget.spend_text(left.as_text().size() + right.as_text().size());
        return left.as_text() + right.as_text();
    }
    budget.spend_elements(left.as_list().size() + right.as_list().size());
    Values elements = left.as_list();
    elements.insert(elements.end(), right.as_list().begin(), right.as_list().end());
    return sequence_like(left, std::move(elements));
}

} // namespace

Value apply_unary(Operator op, const Value &operand) {
    if (op == Operator::negate)
        return !operand.as_bool();
    if (is_whole(operand)) {
        const Integer number = Inside::integer(operand);
        return checked_integer(op == Operator::invert ? ~number : op == Operator::subtract ? -number : number);
    }
    if (op == Operator::invert || (operand.kind() != Kind::real && operand.kind() != Kind::complex))
        fail("'{}' cannot take {}", spelling(op), describe(operand));
    if (op == Operator::add)
        return operand;
    if (operand.kind() == Kind::complex)
        return -complex_of(operand);
    return Inside::is_single(operand) ? Value(-static_cast<float>(operand.as_real())) : Value(-operand.as_real());
}

void apply_in_place(Operator op, Value &left, const Value &right, Budget &budget) {
    if (op != Operator::add || !is_sequence(left) || left.kind() != right.kind() || !Inside::append(left, right))
        left = apply_binary(op, left, right, budget);
    else if (left.kind() == Kind::text)
        budget.spend_text(right.as_text().size(), left.as_text().size());
    else
        budget.spend_elements(right.as_list().size());
}

Value apply_binary(Operator op, const Value &left, const Value &right, Budget &budget) {
    const auto is_numeric = [](const Value &value) { return is_number(value) || value.kind() == Kind::complex; };
    if (is_numeric(left) && is_numeric(right)) {
        if (op >= Operator::divide && op <= Operator::modulo && !right.as_bool())
            fail("division by zero");
        if (is_whole(left) && is_whole(right) && op != Operator::divide &&
            (op != Operator::power || Inside::integer(right) >= 0))
            return checked_integer(integer_operation(op, Inside::integer(left), Inside::integer(right)));
        if (op >= Operator::add && is_number(left) && is_number(right))
            return real_operation(op, left.as_real(), right.as_real());
        if (op >= Operator::add && op <= Operator::divide)
            return field_operation(op, complex_of(left), complex_of(right));
    }
    if (op == Operator::add && is_sequence(left) && left.kind() == right.kind())
        return concatenate(left, right, budget);
    if (op == Operator::multiply && is_sequence(left) && is_whole(right))
        return repeat(left, Inside::integer(right), budget);
    if (op == Operator::multiply && is_whole(left) && is_sequence(right))
        return repeat(right, Inside::integer(left), budget);
    if (const Value a = without_names(left, budget), b = without_names(right, budget);
        a.kind() != left.kind() || b.kind() != right.kind())
        return apply_binary(op, a, b, budget);
    fail_operands(op, left, right);
}

} // namespace hotkern::templates
