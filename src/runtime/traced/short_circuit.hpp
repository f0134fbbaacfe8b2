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

/// Throws TraceError if the current block has a statement after the node `after`, which may be none.
///
/// This is for a side whose start is not known. An operator with a host bool on one side must match both operands
/// exactly to beat the built-in one, so no conversion can note the position between them.
void require_no_statement(detail::Ref after, const char *problem);

} // namespace hotkern::runtime
