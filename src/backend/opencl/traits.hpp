#pragma once

#include "backend/opencl/hardware.hpp"
#include "backend/variables.hpp"

#include <string>

namespace hotkern::backend::opencl {

/// Reads the driver's variables and files for the first time. Call it as soon as the driver has started.
void watch_driver(const ClHardware &hardware);

/// All that decides a device's binaries, with the variables as they are now.
CompilerTraits read_traits(const ClHardware &hardware);

// What a driver's compiler depends on besides the driver's own library. known_drivers.cpp has the table.

/// By the platform's name. A driver that is unknown here is taken to own the variables that begin with its name.
VariableRules variable_rules_of(const std::string &platform);

/// The driver's settings files and the compiler libraries that it loads by name, with no path in any field. Loads
/// nothing. `library` is the driver's own file.
support::Fields driver_files(const std::string &platform, const std::string &library);

} // namespace hotkern::backend::opencl
