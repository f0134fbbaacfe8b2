#pragma once

#include <hotkern/event.hpp>
#include <hotkern/size.hpp>

namespace hotkern {

/// The size and order of a launch. Give exactly one of `global`, `at_least` and `groups`. A zero among them makes
/// the launch empty: it succeeds, runs nothing, and keeps its events in order.
struct Launch {
    Range global{};           ///< Exactly this many work-items; the local size must divide it
    Range at_least{};         ///< This many work-items, rounded up to whole groups; the kernel must skip the extra ones
    Range groups{};           ///< This many groups; needs a local size, here or in the source
    Range local{};            ///< Work-items in a group; left out, it is chosen from the kernel's limits
    Range offset{};           ///< Added to the global ids (OpenCL)
    Range cluster{};          ///< Groups in a cluster (CUDA, from sm_90 on)
    bool cooperative = false; ///< All groups run at once and can synchronise (CUDA)
    /// Programmatic dependent launch: it may start before the queue's previous kernel ends, and must call
    /// `cudaGridDependencySynchronize()` before it touches memory. A device that cannot do this starts it as usual.
    bool dependent = false;
    EventList wait_for{};    ///< The launch starts after all of these
    Event *signal = nullptr; ///< Is given the launch's event. With none, no event is made.
};

} // namespace hotkern
