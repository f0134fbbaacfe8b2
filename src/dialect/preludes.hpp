#pragma once

#include <string_view>

// The texts that stand before a portable source. They are part of its key and are compiled at every cold build, so
// they hold no comments. The user's defines precede them, so every name of their own starts with hk_ or hotkern_.

namespace hotkern::dialect {

extern const std::string_view opencl_prelude;
extern const std::string_view cuda_prelude;

} // namespace hotkern::dialect
