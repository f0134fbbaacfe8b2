#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace hotkern::backend::cuda {

/// The log without the messages that `unwanted` picks. A message is a line with the indented and empty ones after it.
std::string without_messages(std::string_view log, const std::function<bool(std::string_view message)> &unwanted);

/// NVRTC's log as the user should see it: without what hotkern's own text caused, and empty if nothing is left.
std::string tidy_log(std::string_view log);

/// Put before a file's name, it makes the compiler look for the file's quoted includes in a folder that cannot exist.
inline constexpr std::string_view nowhere = "/dev/null/";

} // namespace hotkern::backend::cuda
