#pragma once

#include "backend/cuda/toolkit.hpp"

namespace hotkern::backend::cuda {

/// What the compiler's output must run on. Zeros stand for anything.
struct Needs {
    int driver_version = 0;
    int architecture = 0;
};

template <class Installed>
struct Found {
    const Installed *toolkit = nullptr;
    std::string problem; ///< If there is none: where it was sought or why it does not do, and the remedy
};

using Choice = Found<Toolkit>;
using NvccChoice = Found<NvccToolkit>;

/// The first installed NVRTC that meets the needs, in the order that docs/cuda.md gives. Loads nothing.
Choice choose_toolkit(const Needs &needs);

/// The same for nvcc. Starts nothing.
NvccChoice choose_nvcc(const Needs &needs);

} // namespace hotkern::backend::cuda
