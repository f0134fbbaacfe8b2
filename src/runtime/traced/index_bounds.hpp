#pragma once

#include "trace/graph.hpp"

#include <hotkern/trace/tracer.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

// The accesses of a trace, worked out with the numbers of one call.

namespace hotkern::runtime {

/// Larger than any count, and safe to add to.
inline constexpr std::int64_t unbounded = std::int64_t{1} << 60;

/// The work-items of a launch. What is not known yet is 0.
struct LaunchExtents {
    std::array<std::int64_t, 3> offset{};
    std::array<std::int64_t, 3> count{}; ///< Of those that run the kernel's body
    std::array<std::int64_t, 3> local{};
    std::array<std::int64_t, 3> groups{};
};

/// An index that is out of bounds.
struct Overrun {
    std::int64_t index = 0;
    std::int64_t extent = 0;
    bool is_certain = false; ///< Otherwise it only cannot be ruled out
};

/// How far one access lets the global id of one dimension go.
struct Reach {
    /// How the id makes the index. An earlier form says more about the size that the user has in mind.
    enum class Form : std::uint8_t { plain, affine, quotient, group, local };

    Form form = Form::plain;
    std::int64_t end = 0;           ///< The first id that is past the array
    std::int64_t extent = 0;        ///< Of the array's axis
    std::int64_t bound = unbounded; ///< The first id that the conditions around the access keep out
    bool is_certain = false;        ///< No other condition stands around the access
    bool is_off = false;            ///< A condition on no id is false

    /// The first id that would take the access out of bounds.
    std::int64_t limit() const { return bound <= end ? unbounded : end; }
};

/// The value that a call gives to an integer parameter of the printed kernel.
std::int64_t slot_value(const trace::Slot &slot, detail::TracedArguments arguments);

class IndexBounds {
public:
    IndexBounds(const trace::Graph &graph, detail::TracedArguments arguments, const LaunchExtents &launch);

    /// Nothing if the access is proved to stay within its array. Global ids below `first` are left out.
    std::optional<Overrun> overrun(const trace::Access &access, const std::array<std::int64_t, 3> &first = {}) const;

    /// Nothing unless the dimension's ids alone make the index, or make one axis of a row-major index.
    std::optional<Reach> reach(const trace::Access &access, unsigned dimension) const;

    /// The first global id that the conditions around the access keep out.
    std::int64_t bound(const trace::Access &access, unsigned dimension) const;

private:
    struct Line;
    struct Box;

    std::optional<Line> line_of(const trace::Affine &affine) const;
    /// Narrows the box to the work-items that the condition lets through.
    void narrow(Box &box, const trace::Condition &condition, const std::optional<Line> &index) const;
    std::optional<std::int64_t> row_major_extent(const trace::Access &access, const Line &index,
                                                 unsigned dimension) const;

    const trace::Graph &graph_;
    detail::TracedArguments arguments_;
    LaunchExtents launch_;
    std::int64_t largest_; ///< Beyond this, the device's arithmetic may wrap
    std::vector<std::optional<std::int64_t>> terms_;
};

} // namespace hotkern::runtime
