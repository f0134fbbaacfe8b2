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

/// The same within the device's limits on groups. `grid` must be as it was made.
[[gnu::always_inline]] inline bool plan_grid(const DeviceKernel &kernel, const Launch &launch, backend::Grid &grid) {
    // Most launches have one dimension, a local size and nothing else, and are in order.
    const std::size_t local = launch.local[0];
    if (launch.local.rank == 1 && local - 1 < kernel.max_plain_local_size &&
        launch.global.rank + launch.at_least.rank + launch.groups.rank == 1 &&
        (launch.offset.rank | launch.cluster.rank) == 0 && !launch.cooperative && !launch.dependent) {
        const std::size_t extent = launch.global.rank != 0     ? launch.global[0]
                                   : launch.at_least.rank != 0 ? launch.at_least[0]
                                                               : launch.groups[0];
        const std::size_t groups = launch.groups.rank != 0 ? extent : (extent - 1) / local + 1;
        if (extent - 1 < UINT32_MAX && groups <= kernel.info->max_groups[0] &&
            (launch.global.rank == 0 || groups * local == extent)) {
            grid.groups[0] = groups;
            grid.local[0] = local;
            return true;
        }
    }
    return plan_grid(kernel, launch, grid, kernel.info->max_groups);
}

/// The same for a kernel that can be folded, and so has no limit on its groups in y and z unless it has clusters. The
/// offset is left out, since such a kernel adds it itself.
bool plan_unfolded_grid(const DeviceKernel &kernel, const Launch &launch, backend::Grid &grid);

/// Sets the sizes that `launch` leaves out.
inline void take_missing_sizes(Launch &launch, const Launch &defaults) {
    if (launch.global.rank + launch.at_least.rank + launch.groups.rank == 0) {
        launch.global = defaults.global;
        launch.at_least = defaults.at_least;
        launch.groups = defaults.groups;
    }
    for (Range Launch::*const part : {&Launch::local, &Launch::offset, &Launch::cluster})
        if ((launch.*part).rank == 0 && (defaults.*part).rank != 0)
            launch.*part = defaults.*part;
    launch.cooperative |= defaults.cooperative;
    launch.dependent |= defaults.dependent;
}

} // namespace hotkern::runtime
