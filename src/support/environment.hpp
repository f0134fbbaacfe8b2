#pragma once

#include <string>

namespace hotkern::support {

/// The variable's value; empty if it is unset.
std::string environment(const char *name);

/// The cores that this process may use.
unsigned usable_cores();

} // namespace hotkern::support
