#pragma once

#include "trace/graph.hpp"
#include "trace/uniformity.hpp"

namespace hotkern::trace {

/// A kernel in which only some work-items return before a barrier, as after `if (i >= n)`, works on a GPU. On a CPU
/// driver they would go on with the others. This finds how such work-items can stay, reach each barrier, and do nothing
/// else. They must follow the group's way to the barriers, so that way must be uniform.
class EarlyReturns {
public:
    /// None is deferred.
    EarlyReturns() = default;
    explicit EarlyReturns(const Graph &graph);

    /// Whether the kernel has such a return, and a uniform way to each of its barriers.
    bool are_deferred() const { return are_deferred_; }

    /// Whether this `return` only marks its work-item as done.
    bool is_deferred(Id statement) const { return are_deferred_ && !uniformity_[statement]; }

    /// Whether work-items that are done still compute this value, or run this statement.
    bool is_uniform(Id id) const { return uniformity_[id]; }

private:
    Uniformity uniformity_;
    bool are_deferred_ = false;
};

} // namespace hotkern::trace
