#pragma once

#include "trace/graph.hpp"

#include <vector>

namespace hotkern::trace {

/// Which of the kernel's values and statements are *uniform*: decided by nothing but parameters, constants, sizes and
/// group ids, and so the same throughout a group. Work-items that have returned are taken to go on with those.
class Uniformity {
public:
    Uniformity() = default;
    explicit Uniformity(const Graph &graph);

    /// Statements of named functions are not looked at.
    bool operator[](Id id) const { return is_uniform_[id]; }

    bool are_barriers_uniform() const { return are_barriers_uniform_; }
    /// Whether only some work-items may have returned at one of the barriers.
    bool returns_before_barrier() const { return returns_before_barrier_; }

private:
    void demote(Id id);
    void visit_value(const Graph &graph, Id id);
    /// `loops` are those around the block, the innermost last.
    void visit_block(const Graph &graph, Id block, bool is_uniform, std::vector<Id> &loops);

    std::vector<bool> is_uniform_;
    bool has_changed_ = false;
    bool has_returned_ = false;
    bool returns_before_barrier_ = false;
    bool are_barriers_uniform_ = true;
};

} // namespace hotkern::trace
