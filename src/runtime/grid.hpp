#pragma once

#include "runtime/program_state.hpp"

#include <hotkern/launch.hpp>

namespace hotkern::runtime {

/// Checks a launch's sizes against the kernel's and the device's limits, and chooses a local size if it has none.
/// False if the launch is empty. Throws ArgumentError.
bool plan_grid(const DeviceKernel &kernel, const Launch &launch, backend::Grid &grid);

} // namespace hotkern::runtime
