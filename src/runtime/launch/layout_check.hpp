#pragma once

#include "runtime/launch/program_state.hpp"

namespace hotkern::runtime {

/// If the parameter's type is a struct, and `host` is a described struct, a vector or a complex number, throws
/// ArgumentError unless both are laid out alike, naming the first member that differs. The device compiler is asked
/// once, through the cache.
void check_layout(const DeviceKernel &kernel, std::size_t parameter, const Type &host);

} // namespace hotkern::runtime
