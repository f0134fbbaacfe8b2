#pragma once

#include "backend/opencl/program.hpp"

namespace hotkern::backend::opencl {

/// The kernels of `compiled`, which was built from `request`. Costs one more compile if a parameter's type is not a
/// built-in one.
std::vector<KernelEntry> read_kernels(const Site &site, const CompileRequest &request, const Compiled &compiled);

/// The two halves of that. The first gives the types' names, of a program that has argument info.
std::vector<KernelEntry> read_declarations(const Site &site, cl_program program);
void resolve_types(const Site &site, const CompileRequest &request, std::vector<KernelEntry> &kernels);

} // namespace hotkern::backend::opencl
