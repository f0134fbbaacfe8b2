#pragma once

#include "backend/opencl/hardware.hpp"

namespace hotkern::backend::opencl {

/// All that decides a device's binaries. Opens no file.
CompilerTraits read_traits(const ClHardware &hardware);

} // namespace hotkern::backend::opencl
