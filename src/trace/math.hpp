#pragma once

#include <string_view>

namespace hotkern::trace {

/// Whether Draft::math knows the name.
bool is_math_function(std::string_view name);

} // namespace hotkern::trace
