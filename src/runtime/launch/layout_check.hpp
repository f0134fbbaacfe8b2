#pragma once

#include "runtime/launch/program_state.hpp"

namespace hotkern::runtime {

void compare_layouts(const DeviceKernel &kernel, std::size_t parameter, const Type &host);

/// If `host` is a described struct and the parameter's type is a struct, throws ArgumentError unless both are laid out
/// alike, naming the first member that differs. The device compiler is asked once, through the cache.
inline void check_layout(const DeviceKernel &kernel, std::size_t parameter, const Type &host) {
    if (host.member_count != 0)
        compare_layouts(kernel, parameter, host);
}

} // namespace hotkern::runtime
