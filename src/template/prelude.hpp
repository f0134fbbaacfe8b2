#pragma once

#include <hotkern/define.hpp>
#include <hotkern/device_info.hpp>

#include <string_view>
#include <vector>

namespace hotkern::templates {

/// What stands before every portable source. It includes nothing, and depends on the API alone.
std::string_view prelude(Api api);

/// The prelude's flags. They are defines so that the include scanner can follow an `#if` on them.
void add_prelude_flags(std::vector<Define> &defines, const DeviceInfo &device, bool fast_math);

} // namespace hotkern::templates
