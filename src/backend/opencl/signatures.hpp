#pragma once

#include "backend/opencl/program.hpp"

namespace hotkern::backend::opencl {

/// The kernels of `compiled`, which was built from `request`. Costs one more compile if a parameter's type is not a
/// built-in one.
std::vector<KernelEntry> read_kernels(const Site &site, const CompileRequest &request, const Compiled &compiled);

/// Answers the request's layout queries. Throws CompileFailure if a struct lacks a member.
std::vector<Layout> read_layouts(const Site &site, const CompileRequest &request);

} // namespace hotkern::backend::opencl
