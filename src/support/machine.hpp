#pragma once

#include <string>

// What machine code depends on. Nothing here reads a file.

namespace hotkern::support {

/// The linker's build id, in hex, of the loaded library or program that holds `address`. Empty if it has none.
std::string build_id_of(const void *address);

/// The instruction sets that this process may use, as hex words. The same on every core.
std::string cpu_features();

} // namespace hotkern::support
