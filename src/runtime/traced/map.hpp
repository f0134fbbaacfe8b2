#pragma once

#include "trace/graph.hpp"

#include <hotkern/trace/tracer.hpp>

#include <cstddef>
#include <vector>

// A map is traced with one element for each work-item. Where wide accesses can serve, it is traced once more as a
// vectorised kernel: its first work-items take one vector each, and the others the elements that are left. The launch's
// size tells it how many there are of each, so the one kernel also serves arrays that are not aligned.

namespace hotkern::runtime {

/// The lanes of the vectorised kernel for this plain one. It is 1 if there should be none.
int map_lanes(const trace::Graph &plain);

/// The arguments of the vectorised kernel, from which `record_map` learns its lanes.
std::vector<trace::Argument> vectorised_arguments(std::vector<trace::Argument> arguments, int lanes);

/// The work-items that a vectorised kernel needs for these arguments.
std::size_t map_work_items(detail::TracedArguments arguments, int lanes, const DeviceInfo &device);

} // namespace hotkern::runtime
