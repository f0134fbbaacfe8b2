#pragma once

#include "runtime/multi/state.hpp"

namespace hotkern::runtime {

/// The shape with another first extent.
Shape with_rows(const Shape &shape, std::size_t rows);

/// Allocates the parts of an array whose shape and split are set, and finds the routes into their halos.
/// Throws ArgumentError for a split that does not fit.
void spread(detail::MultiArrayState &array, const MultiQueue &queues);

} // namespace hotkern::runtime
