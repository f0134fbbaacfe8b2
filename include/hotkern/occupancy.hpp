#pragma once

#include <hotkern/size.hpp>

#include <cstddef>

namespace hotkern {

/// The launch that Kernel::occupancy is asked about.
struct OccupancyQuery {
    Range local{};                ///< Work-items in a group; left out, the number that fills the device best
    std::size_t local_memory = 0; ///< Dynamic local (shared) bytes of a group
    Range cluster{};              ///< Groups in a cluster; left out, what the source fixes, if anything
    std::size_t device = 0;       ///< Index among the context's devices
};

/// How much of a launch runs at once. The counts are 0 if not even one group or cluster fits.
struct Occupancy {
    std::size_t local_size = 0;      ///< Work-items in a group, as given or chosen
    std::size_t groups_per_unit = 0; ///< On one compute unit (multiprocessor)
    std::size_t groups = 0;          ///< On the whole device: the size for a persistent or cooperative launch
    std::size_t clusters = 0;        ///< On the whole device; 0 without a cluster size
    double fraction = 0;             ///< The share of a compute unit's warps that are in use, from 0 to 1
};

/// How the groups of a cluster are placed on multiprocessors.
enum class ClusterScheduling {
    automatic, ///< As the driver likes
    spread,    ///< Each on its own
    balanced,  ///< Wherever there is room
};

/// Hints to the driver on how to run a kernel. They never change its results.
struct KernelPreferences {
    int carveout = -1; ///< Percent of the on-chip memory to use as shared memory and not as cache; -1 for the default
    ClusterScheduling cluster_scheduling = ClusterScheduling::automatic; ///< Counts only where there are clusters
};

/// The attributes of a kernel that KernelLimits does not have.
struct KernelAttributes {
    unsigned architecture = 0;                ///< Of its machine code, such as 90; 0 on OpenCL
    std::size_t max_dynamic_local_memory = 0; ///< The most that a launch can be given
    std::size_t required_cluster[3] = {};     ///< Zeros unless the source fixes it with `__cluster_dims__`
    KernelPreferences preferences{};          ///< Those in effect
};

} // namespace hotkern
