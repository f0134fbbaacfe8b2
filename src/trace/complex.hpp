#pragma once

#include "dialect/complex.hpp"
#include "trace/draft.hpp"

namespace hotkern::trace {

/// A real value of a trace, with the operators that the formulas of dialect/complex.hpp use.
struct RealNode {
    Draft &draft;
    Id id;

    RealNode operator+(const RealNode &other) const { return {draft, draft.binary(Operator::add, id, other.id)}; }
    RealNode operator-(const RealNode &other) const { return {draft, draft.binary(Operator::subtract, id, other.id)}; }
    RealNode operator*(const RealNode &other) const { return {draft, draft.binary(Operator::multiply, id, other.id)}; }
    RealNode operator/(const RealNode &other) const { return {draft, draft.binary(Operator::divide, id, other.id)}; }
    RealNode operator-() const { return {draft, draft.unary(Operator::negate, id)}; }
};

using ComplexNodes = dialect::Complex<RealNode>;

} // namespace hotkern::trace
