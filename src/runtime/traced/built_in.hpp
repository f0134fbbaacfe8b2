#pragma once

#include <hotkern/trace/algorithms.hpp>

#include <memory>

// The traced kernels that hotkern itself runs. A queue keeps them, since their programs hold on to the context.

namespace hotkern::runtime {

/// The reduction of argmin or argmax, over pairs of a `value` and a `position`.
std::shared_ptr<const detail::ReduceScanState> extreme_finder(const Queue &queue, detail::Extreme which, Scalar value,
                                                              Scalar position);

} // namespace hotkern::runtime
