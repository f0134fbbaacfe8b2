#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern::backend::cuda {

/// A message is a line with the indented lines, empty lines and notes after it.
std::vector<std::string_view> messages_of(std::string_view log);

/// A message's first line.
std::string_view heading_of(std::string_view message);

/// The quoted line of code from the message's caret on. Empty if it has none.
std::string_view text_at_caret(std::string_view message);

bool is_error(std::string_view message);

/// The log without the messages that `unwanted` picks.
std::string without_messages(std::string_view log, const std::function<bool(std::string_view message)> &unwanted);

/// NVRTC's log as the user should see it: without what hotkern's own text caused, and empty if nothing is left.
std::string tidy_log(std::string_view log);

/// A failed compile's log, cut to its first errors, with the ends of their chains of instantiations.
std::string shortened(std::string_view log);

/// Put before a file's name, it makes the compiler look for the file's quoted includes in a folder that cannot exist.
inline constexpr std::string_view nowhere = "/dev/null/";

} // namespace hotkern::backend::cuda
