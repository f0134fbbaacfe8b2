#pragma once

#include <cstddef>
#include <string_view>

namespace hotkern::backend {

/// Whether a driver's binary is known to load and then abort the process. PoCL writes such a one, with files missing or
/// empty, when its own cache folder is deleted under it. `kernels` is how many it should have at least.
bool is_broken_binary(std::string_view binary, std::size_t kernels = 0);

} // namespace hotkern::backend
