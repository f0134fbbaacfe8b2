#pragma once

#include "backend/compiler.hpp"
#include "backend/cuda/target.hpp"

namespace hotkern::backend::cuda {

/// With the first NVRTC whose output the driver can load. `is_own_target`: the target is the GPU's own architecture,
/// so PTX for an older one will do if NVRTC does not know it.
Compiler &compiler_for_gpu(const Target &target, bool is_own_target, int driver_version);

/// A recipe is a target's name, which may be followed by lines that say how to compile for it and with which NVRTC.
Compiler &compiler_from_recipe(const std::string &recipe);

} // namespace hotkern::backend::cuda
