#pragma once

#include "backend/opencl/hardware.hpp"

namespace hotkern::backend::opencl {

/// Reads the driver's variables and files for the first time. Call it as soon as the driver has started.
void watch_driver(const ClHardware &hardware);

/// All that decides a device's binaries, with the variables as they are now.
CompilerTraits read_traits(const ClHardware &hardware);

} // namespace hotkern::backend::opencl
