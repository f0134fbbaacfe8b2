#include "trace/convergence.hpp"

#include <algorithm>

namespace hotkern::trace {

Convergence::Convergence(const Graph &graph, bool distrusts_branches)
    : distrusts_branches_(distrusts_branches), uniformity_(graph), statements_(graph.nodes.size()),
      functions_(graph.functions.size()), is_surveyed_(graph.functions.size()) {
    functions_[0] = survey(graph, graph.functions[0].body).who;
}

Convergence::Statement Convergence::survey(const Graph &graph, Id block) {
    const auto add = [](Statement &to, const Statement &part) {
        to = {std::max(to.who, part.who), to.splits_group || part.splits_group};
    };
    Statement whole;
    for (const Id id : graph.statements_of(block)) {
        const Node &node = graph[id];
        Statement &own = statements_[id];
        own.splits_group = node.op == Op::return_ && !is_uniform(id);
        if (node.op == Op::barrier)
            own.who = Who::group;
        else if (node.op == Op::collective)
            own.who = static_cast<Collective>(node.variant) >= Collective::group_any ? Who::group : Who::sub_group;
        else if (node.op == Op::call) {
            if (!is_surveyed_[node.payload])
                functions_[node.payload] = survey(graph, graph.functions[node.payload].body).who;
            is_surveyed_[node.payload] = true;
            own.who = functions_[node.payload];
        }
        for (const Id body : node.bodies)
            add(own, survey(graph, body));
        add(whole, own);
    }
    return whole;
}

} // namespace hotkern::trace
