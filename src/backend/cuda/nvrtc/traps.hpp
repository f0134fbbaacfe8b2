#pragma once

#include "backend/cuda/nvrtc/prefix.hpp"

// Variants by define may share a precompiled header if its text does not depend on their values. No search of the text
// can tell that, since `##` makes new names. So the compiler proves it: while it reads the prefix, each free define is
// a trap, a macro whose every expansion is an error. It is defined all the same, so `#ifdef` sees no difference. The
// real values follow the prefix.

namespace hotkern::backend::cuda {

/// The job with a stop for precompiling after the prefix, and with traps up to there. Lines keep their numbers.
Job stopping_after(const Prefix &prefix, Job job);

/// The free defines that, by a log of such a job, the prefix expands, undefines or defines again.
std::set<std::string> sprung_traps(std::string_view log, const Prefix &prefix);

} // namespace hotkern::backend::cuda
