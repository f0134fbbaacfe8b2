#pragma once

// Kernels written as C++ functions. Opt-in, so that the main header stays light.

#include <hotkern/hotkern.hpp>
#include <hotkern/trace/algorithms.hpp>
#include <hotkern/trace/control.hpp>
#include <hotkern/trace/function.hpp>
#include <hotkern/trace/groups.hpp>
#include <hotkern/trace/kernel.hpp>
#include <hotkern/trace/math.hpp>
#include <hotkern/trace/matrix.hpp>
#include <hotkern/trace/memory.hpp>
#include <hotkern/trace/random.hpp>
#include <hotkern/trace/standard_math.hpp>
