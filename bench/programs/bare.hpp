#pragma once

// The driver with no layer over it: the floor of each comparison. Both forms of `Bare` have the same members.

#ifdef BENCH_CUDA
#include "bare_cuda.hpp"
#else
#include "bare_opencl.hpp"
#endif
