#include "trace/uniformity.hpp"

#include <algorithm>

namespace hotkern::trace {

// Everything starts as uniform, and is demoted until nothing changes.
Uniformity::Uniformity(const Graph &graph) : is_uniform_(graph.nodes.size(), true) {
    do {
        has_changed_ = has_returned_ = false;
        for (Id id = 1; id != graph.nodes.size(); ++id)
            if (!graph[id].is_statement())
                visit_value(graph, id);
        std::vector<Id> loops;
        visit_block(graph, graph.functions[0].body, true, loops);
    } while (has_changed_);
}

void Uniformity::demote(Id id) {
    has_changed_ |= is_uniform_[id];
    is_uniform_[id] = false;
}

void Uniformity::visit_value(const Graph &graph, Id id) {
    const Node &node = graph[id];
    const std::span<const Id> operands = graph.operands(id);
    const bool is_computed = node.op == Op::variable || (node.op >= Op::member && node.op <= Op::compose);
    const bool is_given = node.op == Op::constant || node.op == Op::parameter || node.op == Op::counter ||
                          (node.op == Op::work_item && !node.is(WorkItem::global_id) && !node.is(WorkItem::local_id) &&
                           !node.is(WorkItem::sub_group_id) && !node.is(WorkItem::sub_group_local_id));
    if (!(is_computed || is_given) ||
        !std::all_of(operands.begin(), operands.end(), [&](Id operand) { return is_uniform_[operand]; }))
        demote(id);
}

void Uniformity::visit_block(const Graph &graph, Id block, bool is_uniform, std::vector<Id> &loops) {
    for (const Id id : graph.statements_of(block)) {
        const Node &node = graph[id];
        const std::span<const Id> operands = graph.operands(id);
        const bool has_effect = node.op != Op::store && node.op < Op::barrier;
        if (!is_uniform || has_effect ||
            !std::all_of(operands.begin(), operands.end(), [&](Id operand) { return is_uniform_[operand]; }))
            demote(id);
        if (node.op == Op::barrier) {
            are_barriers_uniform_ &= is_uniform;
            returns_before_barrier_ |= has_returned_;
        }
        if (!is_uniform_[id]) {
            if (node.op == Op::store)
                demote(graph.root(operands[0]));
            else if (node.op == Op::range)
                demote(static_cast<Id>(node.payload));
            else if (node.op == Op::break_ || node.op == Op::break_unless || node.op == Op::continue_)
                demote(loops.back());
            else if (node.op == Op::return_) // it may be the only way out of these loops
                std::for_each(loops.begin(), loops.end(), [&](Id loop) { demote(loop); });
            has_returned_ |= node.op == Op::return_;
        }
        const bool repeats = node.op == Op::loop || node.op == Op::range;
        if (repeats)
            loops.push_back(id);
        for (const Id body : node.bodies)
            visit_block(graph, body, is_uniform_[id], loops);
        if (repeats)
            loops.pop_back();
    }
}

} // namespace hotkern::trace
