#pragma once

#include <cstdint>
#include <string>

namespace hotkern::support {

/// The bytes that this process and its children can still take without swapping or being killed: the least of what the
/// machine has available and what each of their cgroups, of version 1 or 2, has left. A limit that cannot be read does
/// not count. `root` stands before every path.
std::uint64_t free_memory(const std::string &root = "");

} // namespace hotkern::support
