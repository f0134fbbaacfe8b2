#pragma once

#include <hotkern/export.hpp>
#include <hotkern/version.h>

/// Everything of hotkern. Its examples call it `hk`.
namespace hotkern {

/// The loaded library's version, such as "0.1.0".
HOTKERN_API const char *version();

} // namespace hotkern
