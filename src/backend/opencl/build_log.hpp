#pragma once

#include <string>
#include <string_view>

namespace hotkern::backend::opencl {

/// A driver's log without what it says of every build, such as that it succeeded. Empty, or ends with a line end.
std::string clean_log(std::string_view log);

/// For compilers whose messages ignore `#line`: turns each `file:N` in `log` into the name and line that the
/// directives in `text`, which is that file's, give to its line N.
std::string follow_line_directives(std::string_view log, std::string_view file, std::string_view text);

} // namespace hotkern::backend::opencl
