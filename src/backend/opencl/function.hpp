#pragma once

#include "backend/opencl/module.hpp"

namespace hotkern::backend::opencl {

std::unique_ptr<Function> make_function(std::shared_ptr<ClModule> module, const KernelEntry &kernel);

} // namespace hotkern::backend::opencl
