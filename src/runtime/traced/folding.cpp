#include "runtime/traced/folding.hpp"

#include "runtime/launch/grid.hpp"
#include "runtime/launch/refusal.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::runtime {

std::optional<GroupCounts> fold_launch(const DeviceKernel &kernel, Launch &launch) {
    const std::size_t *const most = kernel.info->max_groups;
    const auto is_large = [&](const Range &range) { return range[1] > most[1] || range[2] > most[2]; };
    backend::Grid grid;
    if (!(is_large(launch.global) || is_large(launch.at_least) || is_large(launch.groups)) ||
        !plan_unfolded_grid(kernel, launch, grid) || !is_large({grid.groups[0], grid.groups[1], grid.groups[2]}))
        return std::nullopt;

    // The kernel numbers them with 32 bits.
    const std::size_t limit = std::min<std::size_t>(most[1] * most[2], UINT32_MAX);
    if (grid.groups[1] > limit / grid.groups[2])
        refuse(kernel, fmt::format("{} x {} groups in dimensions 1 and 2 are too many: the limit on {} is {} in both "
                                   "together. Use a larger local size there",
                                   grid.groups[1], grid.groups[2], describe(*kernel.info), limit));
    const std::size_t count = grid.groups[1] * grid.groups[2];
    const std::size_t layers = (count - 1) / most[1] + 1;
    launch.global = launch.at_least = {};
    launch.groups = {grid.groups[0], (count - 1) / layers + 1, layers};
    launch.local = {grid.local[0], grid.local[1], grid.local[2]};
    launch.offset.rank = 0;
    return GroupCounts{grid.groups[0], grid.groups[1], grid.groups[2]};
}

} // namespace hotkern::runtime
