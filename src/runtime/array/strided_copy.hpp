#pragma once

#include "runtime/device/view.hpp"

#include <cstddef>
#include <utility>
#include <vector>

namespace hotkern::runtime {

/// Which bytes a copy takes and where it puts them: runs of adjacent bytes, along as few axes as will do.
struct StridedCopy {
    struct Axis {
        std::size_t extent = 0;
        std::ptrdiff_t to = 0; ///< Strides in bytes
        std::ptrdiff_t from = 0;
    };

    std::ptrdiff_t to = 0; ///< Where the first run starts
    std::ptrdiff_t from = 0;
    std::size_t run = 0;
    std::vector<Axis> axes; ///< Outermost first

    std::size_t runs() const;
    std::size_t bytes() const { return runs() * run; }

    /// The run with this index, alone.
    StridedCopy run_at(std::size_t index) const;

    /// Joins the axes that continue each other or the run. The order of the runs stays.
    StridedCopy merged() const;

    /// The same copy in the order of the destination's addresses.
    StridedCopy sorted() const;

    /// Consecutive parts, each within both limits unless it is a single run.
    std::vector<StridedCopy> pieces(std::size_t most_bytes, std::size_t most_axes) const;
};

/// In row-major order, for views of one shape that are not empty. A null view is packed and starts at byte 0.
StridedCopy copy_between(const detail::View *to, const detail::View *from);

/// Whether memory's handles are addresses, so that two allocations can be parts of one.
bool has_addresses(const detail::View &view);

/// The view's first byte and the one after its last, from its first element. Axes whose strides are multiples of
/// `period` bytes are left out, unless that is 0.
std::pair<std::ptrdiff_t, std::ptrdiff_t> stretch_of(const detail::View &view, std::ptrdiff_t period = 0);

/// Equal for two overlapping views exactly if their first elements start at one byte.
std::uintptr_t start_of(const detail::View &view);

/// Whether the stretches of memory that two views span have a byte in common.
bool may_overlap(const detail::View &a, const detail::View &b);

/// False if each element surely has bytes of its own, as in any view that slices and transposes give.
bool may_overlap_itself(const detail::View &view);

} // namespace hotkern::runtime
