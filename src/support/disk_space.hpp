#pragma once

#include <cstdint>
#include <string>

namespace hotkern::support {

/// Makes the folder if it is absent, and tries whether a file of `bytes` fits into it. Throws FileError if not. Unlike
/// the free space that a file system reports, this heeds quotas and permissions.
void try_room(const std::string &folder, std::uint64_t bytes);

} // namespace hotkern::support
