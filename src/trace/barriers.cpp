#include "trace/barriers.hpp"

#include <algorithm>

namespace hotkern::trace {

namespace {

bool is_jump(const Node &node) {
    return node.op == Op::return_ || node.op == Op::break_ || node.op == Op::continue_;
}

bool is_loop(const Node &node) {
    return node.op == Op::loop || node.op == Op::range;
}

/// A barrier before each `continue` is not needed, and makes more paths for PoCL to copy.
bool ends_with_return(const Graph &graph, Id block) {
    const std::vector<Id> statements = graph.statements_of(block);
    return !statements.empty() && graph[statements.back()].op == Op::return_;
}

} // namespace

ExtraBarriers::ExtraBarriers(const Graph &graph, const EarlyReturns &early_returns)
    : early_returns_(&early_returns), statements_(graph.nodes.size()), function_has_barrier_(graph.functions.size()) {
    function_has_barrier_[0] = survey(graph, graph.functions[0].body).has_barrier;
    for (std::size_t function = 0; function != graph.functions.size(); ++function)
        if (function_has_barrier_[function].value_or(false))
            place(graph, graph.functions[function].body, {});
}

ExtraBarriers::Statement ExtraBarriers::survey(const Graph &graph, Id block) {
    const auto add = [](Statement &to, const Statement &part, bool with_iteration) {
        to.has_barrier |= part.has_barrier;
        to.jumps.returns |= part.jumps.returns;
        to.jumps.leaves_iteration |= with_iteration && part.jumps.leaves_iteration;
    };
    Statement whole;
    for (const Id id : graph.statements_of(block)) {
        const Node &node = graph[id];
        Statement &own = statements_[id];
        own.has_barrier = node.op == Op::barrier;
        own.jumps = {node.op == Op::return_ && !early_returns_->is_deferred(id),
                     node.op == Op::break_ || node.op == Op::break_unless || node.op == Op::continue_};
        if (node.op == Op::call) {
            std::optional<bool> &known = function_has_barrier_[node.payload];
            own.has_barrier =
                known ? *known : known.emplace(survey(graph, graph.functions[node.payload].body).has_barrier);
        }
        for (const Id body : node.bodies)
            add(own, survey(graph, body), !is_loop(node));
        add(whole, own, true);
    }
    return whole;
}

ExtraBarriers::Jumps ExtraBarriers::place(const Graph &graph, Id block, Jumps uniform) {
    const std::vector<Id> ids = graph.statements_of(block);
    const auto past_last_barrier =
        std::find_if(ids.rbegin(), ids.rend(), [&](Id id) { return statements_[id].has_barrier; }).base();
    Jumps divergent;
    bool needs_barrier = graph.blocks[block].owner != none; // a branch has just been passed
    bool follows_barrier = false;
    for (auto id = ids.begin(); id != ids.end(); ++id) {
        const Node &node = graph[*id];
        Statement &own = statements_[*id];
        if (node.op == Op::break_unless && id == ids.begin()) // the loop's own condition
            continue;
        const Jumps taken_by_all = id + 1 < past_last_barrier ? Jumps{true, true} : uniform;
        Jumps loose{own.jumps.returns && !taken_by_all.returns && !is_jump(node),
                    own.jumps.leaves_iteration && !taken_by_all.leaves_iteration && !is_jump(node)};
        const bool is_together = !divergent.returns && !divergent.leaves_iteration;
        const bool jumps_together =
            (own.jumps.returns || own.jumps.leaves_iteration) && !loose.returns && !loose.leaves_iteration;
        const bool decides = is_together && (own.has_barrier || jumps_together);
        const bool is_plain_branch =
            node.op == Op::if_ && (ends_with_return(graph, node.bodies[0]) || ends_with_return(graph, node.bodies[1]));
        if (decides && (own.has_barrier || is_plain_branch)) {
            // In a loop, a return skips the barriers of the next iteration.
            const Jumps inner = is_loop(node) ? Jumps{true, false} : taken_by_all;
            loose = {};
            for (const Id body : node.bodies) {
                const Jumps some = place(graph, body, inner);
                loose = {loose.returns || some.returns,
                         loose.leaves_iteration || (some.leaves_iteration && !is_loop(node))};
            }
        }
        divergent = {divergent.returns || loose.returns, divergent.leaves_iteration || loose.leaves_iteration};
        const bool is_barrier = node.op == Op::barrier;
        const bool closes = id + 1 == ids.end() && graph.blocks[block].owner != none;
        own.before = (decides || needs_barrier) && !follows_barrier && !is_barrier;
        own.after =
            (decides || closes) && !is_barrier && !is_jump(node) && !divergent.returns && !divergent.leaves_iteration;
        needs_barrier = false;
        follows_barrier = own.after || is_barrier;
    }
    return divergent;
}

} // namespace hotkern::trace
