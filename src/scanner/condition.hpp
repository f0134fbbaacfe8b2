#pragma once

#include "scanner/macros.hpp"

namespace hotkern::scanner {

/// The token that stands for a truth value in a condition.
Token truth_token(Truth truth);

/// Evaluates what follows `#if`. What the compiler would refuse is `maybe`. If `guesses`, a macro of unknown meaning is
/// taken to be one operand, so that `0 && X` is `no`. The work is taken from `budget`. Throws NestedTooDeep.
Truth evaluate(Tokens condition, MacroTable &macros, bool guesses, std::size_t &budget);

} // namespace hotkern::scanner
