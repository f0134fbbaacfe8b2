#pragma once

#include "runtime/launch/program_state.hpp"

#include <hotkern/launch.hpp>

namespace hotkern::runtime {

/// Enough work-items to hide a GPU's latency and to fill a CPU's vector loop, and few enough for any kernel's
/// registers.
inline constexpr std::size_t good_local_size = 256;

/// Checks a launch's sizes against the kernel's and the device's limits, and chooses a local size if it has none.
/// False if the launch is empty. Throws ArgumentError.
bool plan_grid(const DeviceKernel &kernel, const Launch &launch, backend::Grid &grid,
               const std::size_t (&max_groups)[3]);

inline bool plan_grid(const DeviceKernel &kernel, const Launch &launch, backend::Grid &grid) {
    return plan_grid(kernel, launch, grid, kernel.info->max_groups);
}

/// The same for a kernel that can be folded, and so has no limit on its groups in y and z unless it has clusters. The
/// offset is left out, since such a kernel adds it itself.
bool plan_unfolded_grid(const DeviceKernel &kernel, const Launch &launch, backend::Grid &grid);

} // namespace hotkern::runtime
