#pragma once

#include "backend/opencl/program.hpp"

// Separate compilation, with the driver's own linker.

namespace hotkern::backend::opencl {

/// Links a compiled program, which may be null, with the request's objects. The result has no program if that fails.
Compiled link_objects(const Site &site, cl_program first, const CompileRequest &request);

/// Does a request of Stage::object or Stage::link.
Artifact build_separately(const Site &site, const CompileRequest &request);

} // namespace hotkern::backend::opencl
