#pragma once

#include <hotkern/device_info.hpp>

#include <string_view>

namespace hotkern::backend {

/// What every GPU of a CUDA architecture, such as "sm_90a" or "compute_80", would report. It has no id.
DeviceInfo info_of_target(std::string_view target);

} // namespace hotkern::backend
