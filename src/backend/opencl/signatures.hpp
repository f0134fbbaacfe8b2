#pragma once

#include "backend/opencl/program.hpp"

#include <functional>

namespace hotkern::backend::opencl {

/// The kernels of `compiled`, which was built from `request`. Costs one more compile if a parameter's type is not a
/// built-in one.
std::vector<KernelEntry> read_kernels(const Site &site, const CompileRequest &request, const Compiled &compiled);

/// Builds the same program again with additions, for one that has no argument info.
using TwinBuilder = std::function<Compiled(const Additions &)>;

/// The two halves of `read_kernels`. The first gives only the types' names.
std::vector<KernelEntry> read_declarations(const Site &site, const Compiled &compiled, const std::string &name,
                                           const TwinBuilder &build_twin);
void resolve_types(const Site &site, const CompileRequest &request, std::vector<KernelEntry> &kernels);

} // namespace hotkern::backend::opencl
