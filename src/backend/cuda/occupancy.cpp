// What the driver tells of a kernel, and the hints that it takes. No launch needs any of it.

#include "backend/cuda/device.hpp"
#include "backend/cuda/module.hpp"

namespace hotkern::backend::cuda {

std::size_t LoadedKernel::best_local_size(std::size_t local_bytes) {
    allow({.local_bytes = local_bytes});
    int groups = 0;
    int local_size = 0;
    check(driver.best_local_size(&groups, &local_size, function, nullptr, local_bytes, 0), "find the best local size");
    return static_cast<std::size_t>(local_size);
}

Occupancy LoadedKernel::occupancy(const Grid &grid) {
    constexpr std::string_view action = "find a kernel's occupancy";
    allow(grid);
    Occupancy found{grid.local[0] * grid.local[1] * grid.local[2]};
    int count = 0;
    check(driver.resident_groups(&count, function, static_cast<int>(found.local_size), grid.local_bytes), action);
    found.groups_per_unit = static_cast<std::size_t>(count);
    found.groups = found.groups_per_unit * gpu_.info.compute_units;
    const std::size_t warp = gpu_.info.warp_size;
    const std::size_t in_use = found.groups_per_unit * ((found.local_size + warp - 1) / warp * warp);
    found.fraction = static_cast<double>(in_use) / static_cast<double>(gpu_.threads_per_unit);
    if (grid.cluster[0] == 0)
        return found;

    LaunchAttributes cluster(grid);
    const LaunchConfig config = config_of(grid, nullptr, cluster.all());
    check(driver.resident_clusters(&count, function, &config), action);
    found.clusters = static_cast<std::size_t>(count);
    found.groups = found.clusters * grid.cluster[0] * grid.cluster[1] * grid.cluster[2];
    return found;
}

KernelAttributes LoadedKernel::attributes() const {
    KernelAttributes found{.architecture = static_cast<unsigned>(attribute(function_architecture))};
    found.preferences.carveout = attribute(function_carveout);
    if (!gpu_.info.has_clusters)
        return found;
    for (int axis = 0; axis < 3; ++axis)
        found.required_cluster[axis] = static_cast<std::size_t>(attribute(function_cluster_x + axis));
    found.preferences.cluster_scheduling = static_cast<ClusterScheduling>(attribute(function_cluster_scheduling));
    return found;
}

void LoadedKernel::prefer(const KernelPreferences &preferences) const {
    static_assert(static_cast<int>(ClusterScheduling::spread) == scheduling_spread &&
                  static_cast<int>(ClusterScheduling::balanced) == scheduling_balanced);
    check(driver.set_function_attribute(function, function_carveout, preferences.carveout), "set a kernel's carveout");
    if (gpu_.info.has_clusters)
        check(driver.set_function_attribute(function, function_cluster_scheduling,
                                            static_cast<int>(preferences.cluster_scheduling)),
              "set a kernel's cluster scheduling");
}

} // namespace hotkern::backend::cuda
