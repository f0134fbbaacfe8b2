#pragma once

#include "backend/opencl/hardware.hpp"

namespace hotkern::backend::opencl {

/// Keeps PoCL 4 and 5 from aborting when one kernel runs on several queues at once. Does nothing for other drivers.
void mend_pocl_handle_counts(const ClHardware &hardware);

} // namespace hotkern::backend::opencl
