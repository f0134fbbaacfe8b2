#pragma once

#include <hotkern/trace/expr.hpp>

// Refuses a side of `&&`, `||` or `select` that the host has recorded in a way that cannot be short-circuited.

namespace hotkern::runtime {

inline constexpr const char *remedy_for_logic = "a && [&] { return b; }";

/// C++ has evaluated `side` before the operator sees it. Its reads can still be moved under the condition, but not the
/// statements of an atomic, or of a helper that has a variable and touches memory.
void require_short_circuit(const Operand &side, const char *remedy);

/// The same for all that was recorded from the node `first` on, where the side is known to begin.
void require_short_circuit_since(std::uint32_t first, const SourceLocation &where);

/// C++ evaluates a call's arguments in any order, and a read that has `other`'s statements after it cannot be
/// short-circuited.
void require_no_statements_beside(const Operand &side, const Operand &other);

} // namespace hotkern::runtime
