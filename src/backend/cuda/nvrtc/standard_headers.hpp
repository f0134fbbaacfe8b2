#pragma once

#include <hotkern/define.hpp>

#include <string_view>
#include <vector>

namespace hotkern::backend::cuda {

/// NVRTC has no standard library. These stand in for its common headers: those of C by themselves, and those of C++
/// through CCCL's cuda/std.
const std::vector<Header> &standard_headers();

bool is_standard_header(std::string_view name);

/// Makes `__INTADDR__(&((T *)0)->member)` a constant in every NVRTC. Before 12.2 it is missing and a cast will do,
/// which NVRTC 13 refuses.
inline constexpr std::string_view constant_addresses =
    "#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1202\n"
    "#define __INTADDR__(address) ((unsigned long long)(address))\n#endif\n";

} // namespace hotkern::backend::cuda
