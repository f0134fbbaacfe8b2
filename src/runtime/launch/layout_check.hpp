#pragma once

#include "runtime/launch/program_state.hpp"

namespace hotkern::runtime {

/// A kernel's parameter, or a variable's elements.
struct LayoutSubject {
    const detail::ArtifactState &built;
    const std::string &owner; ///< The kernel's or the variable's name
    std::size_t parameter;
    const Parameter &wanted;
};

/// If the subject is a struct, and `host` is a described struct, a vector or a complex number, names the first member
/// that differs. Empty if none does. The device compiler is asked through the cache.
std::string layout_difference(const LayoutSubject &subject, const Type &host);

/// Throws that difference as an ArgumentError. Each type is compared with a parameter only once.
void check_layout(const DeviceKernel &kernel, std::size_t parameter, const Type &host);

} // namespace hotkern::runtime
