#pragma once

#include "runtime/launch/program_state.hpp"

#include <string>
#include <string_view>

namespace hotkern::runtime {

/// Throws ArgumentError: "kernel 'saxpy': <problem>".
[[noreturn]] void refuse(const DeviceKernel &kernel, std::string_view problem);

/// Throws ArgumentError: "kernel 'saxpy': parameter 2 'a' is float, but <problem>".
[[noreturn]] void refuse(const DeviceKernel &kernel, std::size_t parameter, std::string_view problem);

/// Both types with their sizes, where the names alone would not show how they differ; else empty.
std::string size_remark(const Type &host, const Type &device);

} // namespace hotkern::runtime
