#pragma once

#include "backend/variables.hpp"

#include <string>

// What a driver's compiler depends on besides the driver's own library.

namespace hotkern::backend::opencl {

/// By the platform's name. A driver that is unknown here is taken to own the variables that begin with its name.
VariableRules variable_rules_of(const std::string &platform);

/// The driver's settings files and the compiler libraries that it loads by name, with no path in any field. Loads
/// nothing. `library` is the driver's own file.
support::Fields driver_files(const std::string &platform, const std::string &library);

} // namespace hotkern::backend::opencl
