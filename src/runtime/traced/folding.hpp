#pragma once

#include "runtime/launch/program_state.hpp"

#include <hotkern/launch.hpp>

#include <array>
#include <optional>

// CUDA allows only 65,535 groups in y and in z. A traced launch with more in either runs a folded kernel: its groups in
// y and z are numbered together, y first, and spread over the real y and z. Spare groups return at once.

namespace hotkern::runtime {

/// The groups that a folded kernel sees, in each dimension.
using GroupCounts = std::array<std::size_t, 3>;

/// Only a launch with several dimensions can need it.
inline bool may_need_folding(const Launch &launch) {
    return (launch.global.rank | launch.at_least.rank | launch.groups.rank) > 1;
}

/// Nothing if the device takes the launch as it is. Otherwise it changes the sizes into the real ones, and leaves the
/// offset for the kernel to add. Throws ArgumentError if even those are too many.
std::optional<GroupCounts> fold_launch(const DeviceKernel &kernel, Launch &launch);

} // namespace hotkern::runtime
