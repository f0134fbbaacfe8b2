#pragma once

#include "trace/graph.hpp"
#include "trace/uniformity.hpp"

#include <cstdint>
#include <vector>

namespace hotkern::trace {

/// A collective operation acts on the work-items that reach it, but a device needs all of them to take part. So in a
/// kernel that has one, those that would skip it follow the others and *wait*: they do nothing but help. This finds the
/// statements that work-items must pass together.
class Convergence {
public:
    enum class Who : std::uint8_t { nobody, sub_group, group };

    /// For a kernel with no collective operation.
    Convergence() = default;
    /// With `distrusts_branches`, nothing counts as uniform: see DriverFaults::mixes_up_branches.
    Convergence(const Graph &graph, bool distrusts_branches);

    /// Who must pass the statement together, since it is or holds a collective operation or a barrier.
    Who passes(Id statement) const { return statements_.empty() ? Who::nobody : statements_[statement].who; }
    Who passes_function(std::uint32_t function) const {
        return functions_.empty() ? Who::nobody : functions_[function];
    }

    /// Whether the whole group takes the same way through this branch or loop of the kernel, if all of it gets there.
    bool is_uniform(Id statement) const { return !distrusts_branches_ && uniformity_[statement]; }
    /// Whether it is or holds a `return` that only some of a group may take.
    bool splits_group(Id statement) const { return statements_[statement].splits_group; }

private:
    struct Statement {
        Who who = Who::nobody;
        bool splits_group = false;
    };

    Statement survey(const Graph &graph, Id block);

    bool distrusts_branches_ = false;
    Uniformity uniformity_;
    std::vector<Statement> statements_;
    std::vector<Who> functions_;
    std::vector<bool> is_surveyed_; ///< For each function
};

} // namespace hotkern::trace
