#pragma once

#include <cstdint>
#include <string>

namespace hotkern::support {

/// False if the folder is absent or its file system reports less room than `bytes`. It costs one system call, and is
/// only a hint: quotas do not show, and some file systems report no sizes.
bool seems_to_have_room(const std::string &folder, std::uint64_t bytes) noexcept;

/// Makes the folder if it is absent, and tries whether a file of `bytes` fits into it. Throws FileError if not.
void try_room(const std::string &folder, std::uint64_t bytes);

} // namespace hotkern::support
