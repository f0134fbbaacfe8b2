#pragma once

#include <hotkern/define.hpp>

#include <string_view>
#include <vector>

namespace hotkern::backend::cuda {

/// NVRTC has no standard library. These stand in for its common headers: those of C by themselves, and those of C++
/// through CCCL's cuda/std.
const std::vector<Header> &standard_headers();

bool is_standard_header(std::string_view name);

} // namespace hotkern::backend::cuda
