#pragma once

#include <hotkern/trace/expr.hpp>

// Refuses a side of `&&`, `||` or `select` that the host has recorded in a way that no guard can stop.

namespace hotkern::runtime {

inline constexpr const char *remedy_for_logic = "a && [&] { return b; }";

/// C++ has evaluated `side` before the operator sees it. Its reads can still be moved under the guard, but not the
/// statements of an atomic, or of a helper that has a variable and touches memory.
void require_guardable(const detail::Operand &side, const char *remedy);

/// The same for all that was recorded from the node `first` on, where the side is known to begin.
void require_guardable_since(std::uint32_t first, const detail::Location &where);

/// C++ evaluates a call's arguments in any order, and a read that has `other`'s statements after it takes no guard.
void require_no_statements_beside(const detail::Operand &side, const detail::Operand &other);

} // namespace hotkern::runtime
