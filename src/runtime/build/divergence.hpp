#pragma once

#include <string>

namespace hotkern::runtime {

/// Puts the macro hk_divergent, which fails the compile, before each collective operation of a portable source that
/// only some work-items may reach. It follows ids through a function's variables, branches, loops and jumps, but not
/// through memory, macros or parameters. With `has_warps`, whole sub-groups may skip an operation of a sub-group.
void mark_divergent_calls(std::string &text, bool has_warps);

} // namespace hotkern::runtime
