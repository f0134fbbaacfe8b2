#pragma once

#include "runtime/build/plan.hpp"

namespace hotkern::runtime {

/// Saves all that the compiler is given, in a folder of this build's own under the plan's `keep_folder`.
/// Throws Error if it cannot.
void keep_inputs(const Plan &plan, const ResolvedInputs &inputs);

} // namespace hotkern::runtime
