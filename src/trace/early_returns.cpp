#include "trace/early_returns.hpp"

#include <algorithm>

namespace hotkern::trace {

namespace {

bool holds_barrier(const Graph &graph, std::uint32_t function) {
    return std::any_of(graph.nodes.begin(), graph.nodes.end(), [&](const Node &node) {
        return node.op == Op::barrier && graph.blocks[node.block].function == function;
    });
}

} // namespace

EarlyReturns::EarlyReturns(const Graph &graph) : uniformity_(graph) {
    // Native code may hold a barrier.
    are_deferred_ = uniformity_.returns_before_barrier() && uniformity_.are_barriers_uniform() && graph.natives.empty();
    for (std::uint32_t function = 1; function != graph.functions.size(); ++function)
        are_deferred_ &= !holds_barrier(graph, function);
}

} // namespace hotkern::trace
