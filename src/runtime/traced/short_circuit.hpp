#pragma once

#include <hotkern/trace/operators.hpp>

// C++ evaluates every operand of a function or an overloaded operator, so the sides of `select`, `&&` and `||` have
// been recorded by the time these are called. The printer short-circuits plain reads by itself. Where a side has
// statements, these functions move all that it recorded into a branch.

namespace hotkern::runtime {

/// `call` is a default argument, so it was made either before all the operands or after them.
detail::Ref lazy_select(const Operand &condition, const Operand &if_true, const Operand &if_false, TracePosition call);

/// `left` was made before the host began to evaluate `right`.
detail::Ref lazy_logic(detail::Operator op, const Operand &left, const Operand &right);

/// For the right side of a host bool that decides the result, where nothing tells at which node that side begins.
/// Throws TraceError if the side uses the result of the statement just before it.
void require_no_effect(const Operand &right);

} // namespace hotkern::runtime
