#pragma once

#include "backend/cuda/compiler.hpp"
#include "backend/cuda/search.hpp"

namespace hotkern::backend::cuda {

/// The nvcc whose toolkit's folder the recipe names, or else the first that meets the needs. It keeps to the variables
/// as they are now.
CudaCompiler &nvcc_compiler(Recipe recipe, const Needs &needs);

} // namespace hotkern::backend::cuda
