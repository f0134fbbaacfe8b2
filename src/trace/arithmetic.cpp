// The operators. Those on vectors and complex numbers, and Python's, become plain arithmetic on scalars, which means
// the same on both APIs.

#include "trace/complex.hpp"
#include "trace/draft.hpp"
#include "trace/matrix.hpp"
#include "trace/types.hpp"

#include <fmt/core.h>

namespace hotkern::trace {

namespace {

using enum detail::Operator;

bool is_comparison(Operator op) {
    return op >= less && op <= not_equal;
}

Id plain_binary(Draft &draft, Operator op, Id left, Id right, bool is_weak = false) {
    const Type &type = op >= less ? type_of(Scalar::boolean) : draft.type(left);
    return draft.add({Op::binary, &type, 0, static_cast<std::uint8_t>(op), is_weak && op < less}, {left, right});
}

[[noreturn]] void refuse_operands(const Draft &draft, Id left, Id right, const char *rule) {
    draft.fail(
        fmt::format("this operator does not take {} and {}: {}", draft.type_name(left), draft.type_name(right), rule));
}

Id shift(Draft &draft, Operator op, Id left, Id right) {
    left = draft.cast(promoted(draft.type(left).scalar), left);
    const std::uint64_t mask = 8 * draft.type(left).size - 1;
    right = draft.cast(Scalar::i32, right);
    right = draft.graph[right].op == Op::constant
                ? draft.constant(Scalar::i32, draft.graph[right].payload & mask)
                : plain_binary(draft, bit_and, right, draft.constant(Scalar::i32, mask));
    return plain_binary(draft, op, left, right);
}

/// The divisor, or 1 where the division has no result, which is then reported.
Id checked_divisor(Draft &draft, Id dividend, Id divisor) {
    if (const std::optional<std::int64_t> known = draft.integer_of(divisor); known && *known != -1)
        return divisor;
    const Type &type = draft.type(divisor);
    const auto is = [&](Id id, std::uint64_t bits) {
        return draft.binary(equal, id, draft.constant(type.scalar, bits));
    };
    const auto code = [&](DivisionFault fault) {
        return draft.constant(Scalar::i32, static_cast<std::uint64_t>(fault));
    };
    Id fault = code({});
    if (!is_unsigned(type.scalar)) {
        const Id is_least = is(dividend, std::uint64_t{1} << (8 * type.size - 1));
        fault = draft.select(draft.binary(bit_and, is_least, is(divisor, UINT64_MAX)), code(DivisionFault::overflow),
                             fault);
    }
    fault = draft.select(is(divisor, 0), code(DivisionFault::by_zero), fault);
    return draft.select(draft.check(fault, draft.constant(Scalar::i32, 1), ""), divisor,
                        draft.constant(type.scalar, 1));
}

/// Python's `//` and `%`, from C's. Both operands have one type.
Id floored(Draft &draft, Operator op, Id left, Id right) {
    const Scalar scalar = draft.type(left).scalar;
    if (is_unsigned(scalar))
        return draft.binary(op == floor_divide ? divide : remainder, left, right);
    const Id zero = draft.cast(scalar, draft.constant(Scalar::i32, 0));
    const Id rest = draft.binary(remainder, left, right);
    const Id is_inexact = draft.binary(not_equal, rest, zero);
    const Id is_negative = draft.binary(less, rest, zero);
    const Id must_adjust = draft.integer_of(right).value_or(0) > 0
                               ? is_negative
                               : draft.binary(logical_and, is_inexact,
                                              draft.binary(not_equal, is_negative, draft.binary(less, right, zero)));
    if (op == floor_modulo) {
        const Id modulo = draft.select(must_adjust, draft.binary(add, rest, right), rest);
        return is_floating(scalar) ? draft.math("copysign", {modulo, right}) : modulo;
    }
    if (!is_floating(scalar))
        return draft.binary(subtract, draft.binary(divide, left, right), must_adjust);
    // floor(a / b) would be wrong where the quotient rounds up to a whole number.
    const Id near =
        draft.binary(subtract, draft.binary(divide, draft.binary(subtract, left, rest), right), must_adjust);
    const Id below = draft.math("floor", {near});
    const Id whole =
        draft.binary(add, below, draft.binary(greater, draft.binary(subtract, near, below), draft.real(scalar, 0.5)));
    return draft.math("copysign", {whole, draft.binary(divide, left, right)});
}

Id multiply_out(Draft &draft, Id base, std::int64_t exponent) {
    if (exponent == 1)
        return base;
    const Id half = multiply_out(draft, base, exponent / 2);
    const Id square = draft.binary(multiply, half, half);
    return exponent % 2 == 0 ? square : draft.binary(multiply, square, base);
}

Id scalar_binary(Draft &draft, Operator op, Id left, Id right) {
    const Scalar scalar = draft.common_scalar(left, right);
    if (op >= bit_and && op <= shift_right && is_floating(scalar))
        refuse_operands(draft, left, right, "it needs integers");
    if (op == shift_left || op == shift_right)
        return shift(draft, op, left, right);
    const bool are_bools = draft.type(left).scalar == Scalar::boolean && draft.type(right).scalar == Scalar::boolean;
    if (are_bools && (op == equal || op == not_equal || (op >= bit_and && op <= bit_xor)))
        return plain_binary(draft, op, left, right);
    if (op == true_divide && !is_floating(scalar))
        return plain_binary(draft, divide, draft.cast(Scalar::f64, left), draft.cast(Scalar::f64, right), true);
    if (op >= divide && op <= floor_modulo && !is_floating(scalar) && draft.integer_of(right) == 0)
        draft.fail("this divides an integer by zero");

    const bool is_weak = draft.stay_weak(left, right);
    const std::int64_t exponent = draft.integer_of(right).value_or(0);
    left = draft.cast(scalar, left);
    right = draft.cast(scalar, right);
    if (op == floor_divide || op == floor_modulo)
        return draft.weaken(floored(draft, op, left, right), is_weak);
    if (op == power && exponent >= 1 && exponent <= (is_floating(scalar) ? 2 : 16))
        return draft.weaken(multiply_out(draft, left, exponent), is_weak);
    if (!is_floating(scalar)) {
        if ((op == divide || op == remainder) && draft.graph.checks_division)
            right = checked_divisor(draft, left, right);
        return plain_binary(draft, op, left, right, is_weak);
    }
    if (op == power || op == remainder)
        return draft.weaken(draft.math(op == power ? "pow" : "fmod", {left, right}), is_weak);
    if (op == min || op == max) {
        const Id takes_right =
            op == min ? plain_binary(draft, less, right, left) : plain_binary(draft, less, left, right);
        return draft.weaken(draft.select(takes_right, right, left), is_weak);
    }
    return plain_binary(draft, op == true_divide ? divide : op, left, right, is_weak);
}

Id complex_binary(Draft &draft, Operator op, Id left, Id right) {
    const Type &type = draft.common_type(left, right);
    const auto apply = [&](Operator what, Id x, Id y) { return draft.binary(what, x, y); };
    const auto make = [&](Id re, Id im) {
        const Id parts[] = {re, im};
        return draft.weaken(draft.compose(type, parts), draft.stay_weak(left, right));
    };
    if (op == power) {
        const std::int64_t exponent = draft.integer_of(right).value_or(0);
        if (exponent >= 1 && exponent <= 16)
            return multiply_out(draft, left, exponent);
        const Id usual = draft.math("exp", {apply(multiply, draft.math("log", {draft.cast(type, left)}), right)});
        // Zero has no logarithm, but it has these powers.
        const Id zero = draft.real(type.scalar, 0);
        const Id is_one = apply(equal, right, zero);
        const Id is_positive = apply(greater, draft.lane(draft.cast(type, right), 0), zero);
        const Id is_exact = apply(logical_or, is_one, apply(logical_and, apply(equal, left, zero), is_positive));
        return make(draft.select(is_exact, draft.cast(type.scalar, is_one), draft.lane(usual, 0)),
                    draft.select(is_exact, zero, draft.lane(usual, 1)));
    }
    if (op > divide && op != true_divide)
        refuse_operands(draft, left, right, "complex numbers have +, -, *, /, == and !=");
    const Id x = draft.cast(type, left);
    const Id y = draft.cast(type, right);
    const Id a = draft.lane(x, 0), b = draft.lane(x, 1), c = draft.lane(y, 0), d = draft.lane(y, 1);
    const ComplexNodes p{{draft, a}, {draft, b}}, q{{draft, c}, {draft, d}};
    const auto made = [&](const ComplexNodes &z) { return make(z.re.id, z.im.id); };
    if (op == add || op == subtract)
        return make(apply(op, a, c), is_scalar(draft.type(right)) ? b : apply(op, b, d));
    if (is_scalar(draft.type(right)))
        return made(op == multiply ? product(p, q.re) : quotient(p, q.re));
    if (op == multiply)
        return made(is_scalar(draft.type(left)) ? ComplexNodes{p.re * q.re, p.re * q.im} : product(p, q));
    // Scaled, so that the divisor's square neither overflows nor vanishes.
    const RealNode scale{draft, draft.math("fmax", {draft.math("fabs", {c}), draft.math("fabs", {d})})};
    const auto [u, v] = quotient(q, scale);
    return made(quotient(ComplexNodes{p.re * u + p.im * v, p.im * u - p.re * v}, q.re * u + q.im * v));
}

Id lanewise_binary(Draft &draft, Operator op, Id left, Id right) {
    const Type &type = draft.common_type(left, right);
    if (is_comparison(op) && op != equal && op != not_equal)
        refuse_operands(draft, left, right, "compare one lane or part at a time");
    if (type.kind == TypeKind::complex) {
        if (!is_comparison(op))
            return complex_binary(draft, op, left, right);
        left = draft.cast(type, left);
        right = draft.cast(type, right);
    }
    std::vector<Id> lanes;
    for (std::size_t index = 0; index != type.lanes; ++index)
        lanes.push_back(
            scalar_binary(draft, op, draft.lane_or_scalar(left, index), draft.lane_or_scalar(right, index)));
    if (!is_comparison(op))
        return draft.recompose(draft.type(has_lanes(draft.type(left)) ? left : right), lanes);
    Id all = lanes[0];
    for (std::size_t index = 1; index != lanes.size(); ++index)
        all = draft.binary(op == equal ? logical_and : logical_or, all, lanes[index]);
    return all;
}

} // namespace

Id Draft::recompose(const Type &source, Ids lanes) {
    const Scalar computed = type(lanes[0]).scalar;
    if (computed == Scalar::boolean)
        fail("there are no vectors of bool. Test one lane at a time");
    if (source.kind == TypeKind::complex)
        return compose(complex_type_of(computed), lanes);
    return compose(computed == promoted(source.scalar) ? source : type_of(computed, source.lanes), lanes);
}

Id Draft::unary(Operator op, Id operand) {
    const Type &given = type(operand);
    if (op == logical_not)
        return add({Op::unary, &type_of(Scalar::boolean), 0, static_cast<std::uint8_t>(op)}, {truth(operand)});
    if (is_matrix(given))
        return for_each_element(*this, {&operand, 1}, [&](Ids one) { return unary(op, one[0]); });
    if (op < negate || given.kind == TypeKind::structure || (op == bit_not && is_floating(given.scalar)))
        fail(fmt::format("this operator does not take {}", to_string(given)));
    if (has_lanes(given)) {
        std::vector<Id> lanes;
        for (std::size_t index = 0; index != given.lanes; ++index)
            lanes.push_back(unary(op, lane(operand, index)));
        return recompose(given, lanes);
    }
    const bool is_weak = graph[operand].is_weak;
    const Scalar scalar = promoted(given.scalar);
    operand = cast(scalar, operand);
    Node node = graph[operand];
    if (node.op != Op::constant || op != negate)
        return add({Op::unary, &type_of(scalar), 0, static_cast<std::uint8_t>(op), is_weak}, {operand});
    if (!is_floating(scalar))
        return weaken(constant(scalar, 0 - node.payload), is_weak);
    node.payload ^= std::uint64_t{1} << 63;
    return declare(node);
}

Id Draft::binary(Operator op, Id left, Id right) {
    if (op == logical_and || op == logical_or)
        return plain_binary(*this, op, truth(left), truth(right));
    if (is_matrix(type(left)) || is_matrix(type(right)))
        return matrix_binary(*this, op, left, right);
    if (op >= negate || type(left).kind == TypeKind::structure || type(right).kind == TypeKind::structure)
        refuse_operands(*this, left, right, "work on one member at a time");
    if (has_lanes(type(left)) || has_lanes(type(right)))
        return lanewise_binary(*this, op, left, right);
    return scalar_binary(*this, op, left, right);
}

Id Draft::select(Id condition, Id if_true, Id if_false) {
    const Type &common = common_type(if_true, if_false);
    return add({.op = Op::select, .type = &common, .is_weak = stay_weak(if_true, if_false)},
               {truth(condition), cast(common, if_true), cast(common, if_false)});
}

} // namespace hotkern::trace
