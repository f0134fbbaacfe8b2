#pragma once

#include <hotkern/search.hpp>
#include <hotkern/shape.hpp>
#include <hotkern/size.hpp>

// The parameter `local_size`, and the space that has only that.

namespace hotkern::runtime {

inline constexpr std::string_view local_size_parameter = "local_size";

/// For launches of every rank, so that a stored result can be read before the rank is known. The first value is None,
/// which leaves the choice to the launch.
const Space &space_of_local_sizes();

/// From None, an integer or a list of integers. Throws ArgumentError for any other value.
std::vector<std::size_t> local_extents_in(const TemplateValue &value);

/// Not given if there are no extents. Throws ArgumentError if there are more than three.
Range range_of_extents(const std::vector<std::size_t> &extents);

} // namespace hotkern::runtime
