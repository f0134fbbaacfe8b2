#pragma once

#include "runtime/device/view.hpp"

#include <hotkern/trace/algorithms.hpp>

#include <vector>

// How maps, reductions and scans reach their arrays' elements: one at a time, or several lanes in one wide access.

namespace hotkern::runtime {

/// In bytes.
inline constexpr std::size_t widest_access = 16;

/// Null unless the argument is an array on a device.
const detail::View *view_given(const detail::TracedArgument &argument);

/// The shape of the arguments' arrays. Throws ArgumentError unless there is one, and all have the same.
const detail::View &common_shape(const char *operation, detail::TracedArguments arguments);

/// Whether every array starts where a wide access can.
bool are_aligned(detail::TracedArguments arguments, const DeviceInfo &device);

/// How many elements of every array one wide access can take.
int lanes_for(detail::TracedArguments arguments, const DeviceInfo &device);

/// Records the loads at `index`, which counts in units of `lanes`. For each lane it gives `inputs` with each array
/// replaced by its element.
std::vector<std::vector<detail::Ref>> load_lanes(detail::Refs inputs, const Expr &index, int lanes);

/// Records one store of several values, each converted as by an assignment. `index` counts in units of their number.
void store_lanes(const ArrayRef &out, const Expr &index, detail::Refs values, const SourceLocation &where);

/// Converts as an assignment does.
Expr converted(const Type &type, detail::Ref value, const SourceLocation &where);

} // namespace hotkern::runtime
