#pragma once

#include <string>
#include <string_view>

namespace hotkern::support {

/// The path of the worker program or a module. They lie in the folder `hotkern` beside the binary that holds the
/// library. With the static library, that binary may also be an installed program, or lie in that folder itself.
std::string private_file(std::string_view name);

} // namespace hotkern::support
