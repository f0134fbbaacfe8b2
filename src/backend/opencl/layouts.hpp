#pragma once

#include "backend/opencl/program.hpp"

namespace hotkern::backend::opencl {

/// Answers the request's layout queries.
std::vector<Layout> read_layouts(const Site &site, const CompileRequest &request);

} // namespace hotkern::backend::opencl
