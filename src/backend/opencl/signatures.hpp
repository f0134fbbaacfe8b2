#pragma once

#include "backend/opencl/program.hpp"

namespace hotkern::backend::opencl {

/// The kernels of `compiled`, which was built from `request`. Costs one more compile if a parameter's type is not a
/// built-in one.
std::vector<KernelEntry> read_kernels(const Site &site, const CompileRequest &request, const Compiled &compiled);

} // namespace hotkern::backend::opencl
