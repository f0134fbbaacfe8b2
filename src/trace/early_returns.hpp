#pragma once

#include "trace/graph.hpp"

#include <vector>

namespace hotkern::trace {

/// A kernel in which only some work-items return before a barrier, as after `if (i >= n)`, works on a GPU. On a CPU
/// driver they would go on with the others. This finds how such work-items can stay, reach each barrier, and do nothing
/// else. They must follow the group's way to the barriers, so that way must be *uniform*: decided by nothing but
/// parameters, constants, sizes and group ids.
class EarlyReturns {
public:
    /// None is deferred.
    EarlyReturns() = default;
    explicit EarlyReturns(const Graph &graph);

    /// Whether the kernel has such a return, and a uniform way to each of its barriers.
    bool are_deferred() const { return are_deferred_; }

    /// Whether this `return` only marks its work-item as done.
    bool is_deferred(Id statement) const { return are_deferred_ && !is_uniform_[statement]; }

    /// Whether work-items that are done still compute this value, or run this statement.
    bool is_uniform(Id id) const { return is_uniform_[id]; }

private:
    void demote(Id id);
    void visit_value(const Graph &graph, Id id);
    /// `loops` are those around the block, the innermost last.
    void visit_block(const Graph &graph, Id block, bool is_uniform, std::vector<Id> &loops);

    std::vector<bool> is_uniform_;
    bool has_changed_ = false;
    bool has_returned_ = false;
    bool is_needed_ = false;
    bool is_possible_ = true;
    bool are_deferred_ = false;
};

} // namespace hotkern::trace
