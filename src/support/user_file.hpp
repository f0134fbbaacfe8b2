#pragma once

#include <hotkern/utility.hpp>

#include <cstdint>
#include <functional>
#include <string>

namespace hotkern::support {

class File;

/// As `replace_file`, for content that `write` gives piece by piece. A new file gets `permissions`, less the umask.
void replace_user_file(const std::string &path, const FileFormat &format, std::uint32_t permissions,
                       const std::function<void(File &)> &write);

} // namespace hotkern::support
