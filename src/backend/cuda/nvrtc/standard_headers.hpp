#pragma once

#include "support/serial.hpp"

#include <hotkern/define.hpp>

#include <string_view>
#include <vector>

namespace hotkern::backend::cuda {

/// NVRTC has no standard library. These stand in for its headers: those of C by themselves, those of C++ through
/// CCCL's cuda/std, and those that only host code can use with declarations alone.
const std::vector<Header> &standard_headers();

bool is_standard_header(std::string_view name);

/// Whether it is one of the standard headers that only declare what host code uses.
bool is_host_header(std::string_view name);

/// Adds all that the standard headers, supplements and patches are made of, which is quicker than making them.
void write_standard_header_tables(support::Writer &writer);

/// A text that declares a name which a program uses without an include, as nvcc's own includes let it.
struct Declarer {
    std::string text; ///< Empty if the name is not known
    bool is_host_only = false;
};

Declarer declarer_of(std::string_view name, bool is_in_std);

/// Whether it is a macro that nvcc always has, and whose absence would silently change a condition.
bool is_implicit_macro(std::string_view name);

/// With this macro, <stdint.h> has the types that the toolkit's own headers pick under NVRTC.
inline constexpr std::string_view long_long_macro = "__STAND_IN_LONG_LONG";

/// With this macro, std gets CCCL's common names one by one. Otherwise it gets all of cuda::std, whose functions are
/// ambiguous with CUDA's own after `using namespace std`.
inline constexpr std::string_view listed_names_macro = "__STAND_IN_LISTED_NAMES";

/// Makes `__INTADDR__(&((T *)0)->member)` a constant in every NVRTC. Before 12.2 it is missing and a cast will do,
/// which NVRTC 13 refuses.
inline constexpr std::string_view constant_addresses =
    "#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1202\n"
    "#define __INTADDR__(address) ((unsigned long long)(address))\n#endif\n";

} // namespace hotkern::backend::cuda
