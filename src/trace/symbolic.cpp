#include "trace/symbolic.hpp"

#include "trace/types.hpp"

#include <algorithm>
#include <utility>

namespace hotkern::trace {

namespace {

/// A longer condition keeps its outermost comparisons, and is no longer exact.
constexpr std::size_t max_comparisons = 16;

SymbolicValue negated(SymbolicValue test) {
    std::swap(test.if_true, test.if_false);
    return test;
}

/// The value's term, if it is the same for all work-items.
std::optional<TermId> uniform_term(const SymbolicValue &value) {
    const Affine *const affine = value.affine();
    return affine != nullptr && affine->is_uniform() ? std::optional(affine->base) : std::nullopt;
}

} // namespace

ConditionId SymbolicEvaluator::all_negative(std::vector<Affine> values) {
    conditions_.push_back({{std::move(values)}});
    return static_cast<ConditionId>(conditions_.size() - 1);
}

ConditionId SymbolicEvaluator::both(ConditionId outer, ConditionId inner) {
    Condition joined = (*this)[outer];
    joined.is_exact &= (*this)[inner].is_exact;
    for (const Affine &value : (*this)[inner].negative)
        if (joined.negative.size() == max_comparisons)
            joined.is_exact = false;
        else if (std::find(joined.negative.begin(), joined.negative.end(), value) == joined.negative.end())
            joined.negative.push_back(value);
    conditions_.push_back({std::move(joined), outer});
    return static_cast<ConditionId>(conditions_.size() - 1);
}

ConditionId SymbolicEvaluator::either(ConditionId a, ConditionId b) {
    ConditionId common = a;
    for (ConditionId other = b; common != other;) {
        ConditionId &later = common > other ? common : other;
        later = conditions_[later].parent;
    }
    return common == a || common == b ? common : both(common, unknown_condition);
}

SymbolicValue SymbolicEvaluator::of_affine(const Affine &affine) const {
    SymbolicValue value{Index{affine}};
    for (unsigned dimension = 0; dimension != 3; ++dimension)
        if (affine.factors[id_index(WorkItem::global_id, dimension)] != zero_term ||
            affine.factors[id_index(WorkItem::group_id, dimension)] != zero_term)
            value.dimensions |= 1U << dimension;
    return value;
}

SymbolicValue SymbolicEvaluator::of_constant(const Node &node) {
    if (node.type->scalar == Scalar::boolean) {
        const SymbolicValue truth{.if_true = no_condition, .if_false = all_negative({Affine{}})};
        return node.payload != 0 ? truth : negated(truth);
    }
    // With the top bit of an unsigned type set, it is there to make arithmetic wrap.
    if (is_unsigned(node.type->scalar) && node.payload > (node.type->size == 8 ? INT64_MAX : INT32_MAX))
        return {};
    return of_affine({pool.constant(static_cast<std::int64_t>(node.payload))});
}

SymbolicValue SymbolicEvaluator::of_work_item(const Node &node) {
    const auto what = static_cast<WorkItem>(node.variant);
    if (what >= WorkItem::sub_group_id)
        return {};
    Affine affine;
    if (what <= WorkItem::group_id)
        affine.factors[id_index(what, node.payload)] = pool.constant(1);
    else
        affine.base = pool.leaf(what == WorkItem::global_size  ? Term::Kind::global_size
                                : what == WorkItem::local_size ? Term::Kind::local_size
                                                               : Term::Kind::group_count,
                                static_cast<std::int64_t>(node.payload));
    return of_affine(affine);
}

SymbolicValue SymbolicEvaluator::of_arithmetic(const Node &node, const SymbolicValue &left,
                                               const SymbolicValue &right) {
    using enum detail::Operator;
    auto op = static_cast<Operator>(node.variant);
    const std::optional<TermId> first = uniform_term(left);
    std::optional<TermId> second = uniform_term(right);
    if ((op == shift_left || op == shift_right) && second)
        if (const Term count = pool.terms()[*second]; count.kind == Term::Kind::constant && count.value < 31) {
            second = pool.constant(std::int64_t{1} << count.value);
            op = op == shift_left ? multiply : divide;
        }
    if (left.affine() != nullptr && right.affine() != nullptr) {
        if (op == add)
            return of_affine(pool.sum(*left.affine(), *right.affine()));
        if (op == subtract)
            return of_affine(pool.difference(*left.affine(), *right.affine()));
        if (op == multiply && (first || second))
            return of_affine(second ? pool.scaled(*left.affine(), *second) : pool.scaled(*right.affine(), *first));
    }
    if (first && second && (op == divide || op == remainder))
        return of_affine({pool.apply(op == divide ? Term::Kind::divide : Term::Kind::remainder, *first, *second)});
    if (first && second && (op == min || op == max) && !is_unsigned(node.type->scalar))
        return of_affine({pool.apply(op == min ? Term::Kind::min : Term::Kind::max, *first, *second)});
    if (op == divide && second && left.integer && left.integer->is_an_id(pool.constant(1))) {
        SymbolicValue quotient = left;
        TermId &divisor = quotient.integer->divisor;
        divisor = divisor == zero_term ? *second : pool.apply(Term::Kind::multiply, divisor, *second);
        return quotient;
    }
    // These are no larger than one of their operands.
    if (op == remainder)
        return {.dimensions = right.dimensions};
    if ((op == min || op == bit_and) && (left.dimensions == 0 || right.dimensions == 0))
        return {};
    return {.dimensions = static_cast<std::uint8_t>(left.dimensions | right.dimensions)};
}

SymbolicValue SymbolicEvaluator::less(const SymbolicValue &left, const SymbolicValue &right, bool is_unsigned) {
    if (left.affine() == nullptr || right.affine() == nullptr)
        return {};
    const Affine &a = *left.affine();
    const Affine &b = *right.affine();
    const auto at_least = [&](const Affine &x, const Affine &y) {
        return pool.sum(pool.difference(y, x), {pool.constant(-1)});
    };
    std::vector<Affine> if_true{pool.difference(a, b)};
    std::vector<Affine> if_false{at_least(a, b)};
    if (is_unsigned) { // a negative number wraps to a large one, so the smaller side is not negative
        if_true.push_back(at_least(a, {}));
        if_false.push_back(at_least(b, {}));
    }
    return {.if_true = all_negative(std::move(if_true)), .if_false = all_negative(std::move(if_false))};
}

SymbolicValue SymbolicEvaluator::of_test(Id id, const SymbolicValue &left, const SymbolicValue &right) {
    const Node &node = graph_[id];
    if (node.is(Operator::logical_and) || node.is(Operator::bit_and))
        return {.if_true = both(left.if_true, right.if_true)};
    if (node.is(Operator::logical_or) || node.is(Operator::bit_or))
        return {.if_false = both(left.if_false, right.if_false)};
    if (left.affine() == nullptr || right.affine() == nullptr)
        return {};
    const bool wraps = is_unsigned(graph_[graph_.operand(id, 0)].type->scalar);
    if (node.is(Operator::less) || node.is(Operator::greater_equal))
        return node.is(Operator::less) ? less(left, right, wraps) : negated(less(left, right, wraps));
    if (node.is(Operator::greater) || node.is(Operator::less_equal))
        return node.is(Operator::greater) ? less(right, left, wraps) : negated(less(right, left, wraps));
    const ConditionId is_not_less = less(left, right, false).if_false;
    SymbolicValue equal{.if_true = both(is_not_less, less(right, left, false).if_false)};
    if (const Affine gap = pool.difference(*left.affine(), *right.affine()); gap.is_uniform())
        equal.if_false = less({Index{}}, of_affine(pool.scaled(gap, gap.base)), false).if_true;
    return node.is(Operator::equal) ? equal : negated(equal);
}

SymbolicValue SymbolicEvaluator::of_select(Id id, std::span<const SymbolicValue> operands) {
    // In checked mode, the other side only stands in for a value that has been reported.
    if (graph_[graph_.operand(id, 0)].op == Op::in_bounds)
        return operands[1];
    const Affine *const wrapped = operands[1].affine();
    const Affine *const plain = operands[2].affine();
    const Condition &test = (*this)[operands[0].if_true];
    if (wrapped == nullptr || plain == nullptr || wrapped->factors != plain->factors || !test.is_exact ||
        test.negative != std::vector{*plain})
        return {.dimensions = static_cast<std::uint8_t>(operands[1].dimensions | operands[2].dimensions)};
    SymbolicValue value = operands[2];
    value.integer->wrap = pool.difference({wrapped->base}, {plain->base}).base;
    return value;
}

SymbolicValue SymbolicEvaluator::evaluate(Id id, std::span<const SymbolicValue> operands) {
    const Node &node = graph_[id];
    SymbolicValue opaque;
    if (node.op != Op::element) // an element does not grow with its index
        for (const SymbolicValue &operand : operands)
            opaque.dimensions |= operand.dimensions;
    if (node.type == nullptr || !is_integer(*node.type))
        return opaque;
    const bool is_bool = node.type->scalar == Scalar::boolean;
    switch (node.op) {
    case Op::constant:
        return of_constant(node);
    case Op::parameter: {
        const SymbolicValue value = of_affine({pool.leaf(Term::Kind::slot, static_cast<std::int64_t>(node.payload))});
        return is_bool ? less({Index{}}, value, false) : value;
    }
    case Op::work_item:
        return of_work_item(node);
    case Op::cast:
        if (const Type &from = *graph_[graph_.operand(id, 0)].type;
            &from == node.type || (node.type->size >= 4 && from.scalar != Scalar::boolean))
            return operands[0];
        return {};
    case Op::unary:
        if (is_bool)
            return negated(operands[0]);
        if (static_cast<Operator>(node.variant) == Operator::negate && operands[0].affine() != nullptr)
            return of_affine(pool.difference({}, *operands[0].affine()));
        return opaque;
    case Op::binary:
        return is_bool ? of_test(id, operands[0], operands[1]) : of_arithmetic(node, operands[0], operands[1]);
    case Op::select:
        return of_select(id, operands);
    default:
        return opaque;
    }
}

std::optional<SymbolicValue> SymbolicEvaluator::last_of_range(const SymbolicValue &begin, const SymbolicValue &end,
                                                              const SymbolicValue &step) {
    const std::optional<TermId> stride = uniform_term(step);
    if (!stride || begin.affine() == nullptr || end.affine() == nullptr)
        return std::nullopt;
    const Affine most = pool.sum(*end.affine(), {pool.constant(-1)});
    if (*stride == pool.constant(1))
        return of_affine(most);
    const Affine length = pool.difference(most, *begin.affine());
    if (!length.is_uniform())
        return std::nullopt;
    return of_affine(pool.difference(most, {pool.apply(Term::Kind::remainder, length.base, *stride)}));
}

} // namespace hotkern::trace
