#pragma once

#include "scanner/walker.hpp"

namespace hotkern::scanner {

/// In the log of a unit that the compiler read otherwise than the walk did.
constexpr std::string_view wrong_guess_marker = "hotkern_wrong_guess";

/// Of a main text that only includes the user's.
constexpr std::string_view stub_name = "hk0-main";

/// The flat name for the `occurrence`th file of that base name in a unit. No toolkit has a header of such a name.
std::string unit_name(std::string_view path, std::size_t occurrence = 1);

/// Makes the unit of a walk, and fills in all of `scan` that follows from the texts. The unit checks the walk: if
/// the compiler reaches an include that the walk skipped, or has other macros at a computed one, it does not compile.
/// Throws Untrackable.
void rewrite(Walk &walk, const Request &request, const Options &options, ScanMode mode, Scan &scan);

} // namespace hotkern::scanner
