#pragma once

#include "backend/cuda/compiler.hpp"
#include "backend/cuda/search.hpp"

namespace hotkern::backend::cuda {

/// The NVRTC that the recipe names, or else the first that meets the needs.
CudaCompiler &nvrtc_compiler(Recipe recipe, const Needs &needs);

} // namespace hotkern::backend::cuda
