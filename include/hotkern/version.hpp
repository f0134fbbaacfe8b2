#pragma once

#include <hotkern/export.hpp>

namespace hotkern {

/// The loaded library's version, such as "0.1.0".
HOTKERN_API const char *version();

} // namespace hotkern
