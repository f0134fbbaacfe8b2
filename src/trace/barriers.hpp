#pragma once

#include "trace/early_returns.hpp"
#include "trace/graph.hpp"

#include <optional>
#include <vector>

namespace hotkern::trace {

/// Where further barriers can stand, so that no branch which decides on a barrier shares its stretch of code with
/// other work. They change no result, since they stand only where a whole group passes together. That is known from
/// the rule that a barrier is reached by every work-item or by none.
class ExtraBarriers {
public:
    /// None at all.
    ExtraBarriers() = default;
    ExtraBarriers(const Graph &graph, const EarlyReturns &early_returns);

    bool before(Id statement) const { return statement < statements_.size() && statements_[statement].before; }
    bool after(Id statement) const { return statement < statements_.size() && statements_[statement].after; }

private:
    /// Ways out of a statement, other than its end.
    struct Jumps {
        bool returns = false;
        bool leaves_iteration = false;
    };

    struct Statement {
        bool has_barrier = false;
        Jumps jumps;
        bool before = false;
        bool after = false;
    };

    /// Fills in `has_barrier` and `jumps` of a block's statements, and gives those of the whole block.
    Statement survey(const Graph &graph, Id block);

    /// For a block that the group enters together. `uniform` are the jumps out of it that would skip a barrier, so
    /// that all take them or none. Gives the jumps that only some may have taken.
    Jumps place(const Graph &graph, Id block, Jumps uniform);

    const EarlyReturns *early_returns_ = nullptr;
    std::vector<Statement> statements_;
    std::vector<std::optional<bool>> function_has_barrier_;
};

} // namespace hotkern::trace
