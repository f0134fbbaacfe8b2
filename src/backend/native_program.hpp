#pragma once

#include "backend/device.hpp"

#include <memory>
#include <span>

// What <hotkern/native_program.hpp> needs beyond a back end's interfaces. Only OpenCL has such programs.

namespace hotkern::backend {

inline constexpr Api native_program_api = Api::opencl;
inline constexpr Language native_program_language = Language::opencl;

/// As the public function.
void use_opencl_functions(Native table);

/// Whether the device's driver is known to look for every header in the working folder before its -I folders.
bool searches_working_folder_first(const Hardware &hardware);

/// One native program for some devices of one context, from the driver's binary for each. It is built with the load
/// options of `like`, one device's artifact, so an object is not built. The module has nothing but its handle.
std::shared_ptr<Module> load_binaries(std::span<const std::shared_ptr<Device>> devices,
                                      std::span<const SharedBytes> binaries, const Artifact &like);

} // namespace hotkern::backend
