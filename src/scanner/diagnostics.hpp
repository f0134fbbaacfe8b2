#pragma once

#include "scanner/inputs.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace hotkern::scanner {

/// A compiler's log with each message as `name:line[:column]: severity: text` and the user's source line under it.
/// Files stand under the unit's names, so the result can be stored.
std::string tidy_log(std::string_view log, const Scan &scan);

/// A tidied log with the user's paths in place of the unit's names.
std::string locate_log(std::string_view log, const std::vector<Origin> &origins);

} // namespace hotkern::scanner
