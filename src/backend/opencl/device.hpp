#pragma once

#include "backend/opencl/context.hpp"
#include "backend/opencl/hardware.hpp"

namespace hotkern::backend::opencl {

std::shared_ptr<Device> make_device(std::shared_ptr<ClContext> context, ClHardware &hardware);

} // namespace hotkern::backend::opencl
