#pragma once

#include "backend/cuda/target.hpp"

#include <hotkern/define.hpp>

#include <string>
#include <vector>

namespace hotkern::backend::cuda {

struct NvrtcOptions {
    std::vector<std::string> options; ///< One a string, with any value joined to it
    std::vector<Define> defines;      ///< Those of -D options, unless there is a -U too
};

/// Raw options as NVRTC takes them. Those of nvcc that have a plain meaning are respelled, or left out if they are
/// about host code alone. Any other stays, for NVRTC to judge.
NvrtcOptions nvrtc_options(const std::vector<std::string> &raw, const Target &target);

} // namespace hotkern::backend::cuda
