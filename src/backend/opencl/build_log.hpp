#pragma once

#include <string>
#include <string_view>

namespace hotkern::backend::opencl {

/// A driver's log without what it says of every build, such as that it succeeded. Empty, or ends with a line end.
std::string clean_log(std::string_view log);

} // namespace hotkern::backend::opencl
