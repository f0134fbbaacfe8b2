#include "trace/draft.hpp"
#include "trace/types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace hotkern::trace {

namespace {

/// Every use of a value that merely repeats another becomes a use of that one. A helper's by-value copy of a variable
/// then leaves no mark, in whichever order the host's compiler makes the copies. Returns what each node became.
std::vector<Id> forward_copies(Graph &graph) {
    std::vector<Id> forward(graph.nodes.size());
    for (Id id = 0; id != forward.size(); ++id) {
        forward[id] = id;
        const Node &node = graph[id];
        if (node.op != Op::cast && node.op != Op::load)
            continue;
        const Id source = graph.operand(id, 0);
        if (node.op == Op::cast && graph[source].type == node.type)
            forward[id] = forward[source];
        else if (graph[source].op == Op::variable && graph[source].payload == 0 && graph[source].operand_count == 1)
            forward[id] = forward[graph.operand(source, 0)];
        if (Node &target = graph.nodes[forward[id]]; target.name == 0)
            target.name = node.name;
    }
    for (Id &operand : graph.operand_pool)
        operand = forward[operand];
    return forward;
}

/// Sees through variables that are set once, as a front end makes them that cannot tell that in advance, and
/// through a named function's parameters, to what its first call gives.
class SoleValues {
public:
    explicit SoleValues(const Graph &graph) : graph_(graph), values_(graph.nodes.size()) {
        for (Id id = 0; id != values_.size(); ++id)
            if (graph[id].op == Op::store)
                if (const Node &place = graph[graph.operand(id, 0)];
                    place.op == Op::variable && place.payload == 1 && place.operand_count == 0)
                    values_[graph.operand(id, 0)] = graph.operand(id, 1);
        for (auto id = static_cast<Id>(values_.size() - 1); id != none; --id)
            if (graph[id].op == Op::call || graph[id].op == Op::pure_call)
                for (std::size_t index = 0; index != graph[id].operand_count; ++index)
                    values_[graph.functions[graph[id].payload].inputs[index]] = graph.operand(id, index);
    }

    const Node &operator[](Id id) const {
        for (int step = 0; step != 8; ++step)
            if (graph_[id].op == Op::cast)
                id = graph_.operand(id, 0);
            else if (graph_[id].op == Op::load && values_[graph_.operand(id, 0)] != none)
                id = values_[graph_.operand(id, 0)];
            else if (graph_[id].op == Op::input && values_[id] != none)
                id = values_[id];
        return graph_[id];
    }

private:
    const Graph &graph_;
    std::vector<Id> values_;
};

/// A dimension runs over the axis that its id indexes. The others take the free axes, x the last.
void assign_axes(Graph &graph, const std::vector<Id> &forward) {
    Cover &cover = graph.cover;
    const auto is_taken = [&](int axis) { return std::find(cover.axes, cover.axes + 3, axis) != cover.axes + 3; };
    const SoleValues values(graph);
    int found[3] = {-1, -1, -1};
    for (const Indexing &indexing : graph.indexings)
        if (const Node &index = values[forward[indexing.index]];
            indexing.argument == cover.argument && index.is(WorkItem::global_id)) {
            int &axis = found[index.payload];
            axis = axis == -1 || axis == indexing.axis ? indexing.axis : -2;
        }
    for (unsigned dimension = 0; dimension != cover.rank; ++dimension)
        if (found[dimension] >= 0 && !is_taken(found[dimension]))
            cover.axes[dimension] = found[dimension];
    if (cover.rank == 1 && found[0] == -1)
        return;
    int next = static_cast<int>(graph.arguments[cover.argument].rank) - 1;
    for (unsigned dimension = 0; dimension != cover.rank; ++dimension) {
        while (next >= 0 && is_taken(next))
            --next;
        if (cover.axes[dimension] < 0)
            cover.axes[dimension] = next;
        cover.is_possible &= cover.axes[dimension] >= 0;
    }
}

std::vector<Id> statements_of(const Graph &graph, Id block) {
    std::vector<Id> statements;
    for (const Id id : graph.blocks[block].items)
        if (graph[id].is_statement())
            statements.push_back(id);
    return statements;
}

/// Whether something before the node `end` is unsafe for a work-item past the array.
bool may_fault_before(const Graph &graph, Id end) {
    for (Id id = 0; id != end; ++id) {
        const Node &node = graph[id];
        const bool divides = (node.is(Operator::divide) || node.is(Operator::remainder)) && is_integer(*node.type) &&
                             graph[graph.operand(id, 1)].op != Op::constant;
        if (node.op == Op::element || node.op == Op::pure_call || divides)
            return true;
    }
    return false;
}

/// Whether the kernel is all `if (id < size)`, or starts with `if (id >= size) return`.
bool guards_itself(const Graph &graph) {
    const std::vector<Id> statements = statements_of(graph, graph.functions[0].body);
    const auto sees_launch_size = [](const Node &node) { return node.is(WorkItem::global_size); };
    if (graph.cover.rank != 1 || graph.cover.axes[0] >= 0 || statements.empty() || graph[statements[0]].op != Op::if_ ||
        std::any_of(graph.nodes.begin(), graph.nodes.end(), sees_launch_size) || may_fault_before(graph, statements[0]))
        return false;
    const Node &branch = graph[statements[0]];
    const Id test = graph.operand(statements[0], 0);
    if (graph[test].op != Op::binary || !graph[graph.operand(test, 0)].is(WorkItem::global_id) ||
        graph.operand(test, 1) != graph.array(graph.arguments[graph.cover.argument].node).size)
        return false;
    if (graph[test].is(Operator::less))
        return statements.size() == 1 && branch.bodies[1] == none;
    const std::vector<Id> inner = statements_of(graph, branch.bodies[0]);
    return graph[test].is(Operator::greater_equal) && !inner.empty() && graph[inner[0]].op == Op::return_;
}

/// The device's compiler assumes that numbers of different types lie apart, bytes and signs aside.
void require_one_type_where_written(const Graph &graph) {
    std::map<Id, const Type *> first_types;
    for (Id id = 0; id != graph.nodes.size(); ++id) {
        if (graph[id].op != Op::element)
            continue;
        const Array &array = graph.array(graph.operand(id, 0));
        const Id memory = array.base != none ? array.base : graph.operand(id, 0);
        if (!graph.array(memory).is_written || array.type->kind == TypeKind::structure)
            continue;
        const Type &number = type_of(array.type->scalar);
        if (number.size == 1)
            continue;
        const Type &first = *first_types.try_emplace(memory, &number).first->second;
        if (first.size != number.size || is_floating(first.scalar) != is_floating(number.scalar))
            throw TraceError(graph.location(id),
                             fmt::format("an array that is written is used as {} and as {}, and the device's compiler "
                                         "may reorder those. Use one type, and hk::bit_cast",
                                         to_string(first), to_string(number)));
    }
}

} // namespace

void analyse(Graph &graph) {
    require_one_type_where_written(graph);
    const std::vector<Id> forward = forward_copies(graph);
    const auto first = std::find_if(graph.arguments.begin(), graph.arguments.end(),
                                    [](const Argument &argument) { return argument.kind == Argument::Kind::array; });
    if (first == graph.arguments.end())
        return;
    Cover &cover = graph.cover;
    cover.argument = static_cast<std::uint32_t>(first - graph.arguments.begin());
    assign_axes(graph, forward);
    bool counts_groups = false; // a loop that strides by whole groups relies on every work-item
    cover.knows_groups = !graph.natives.empty();
    for (const Node &node : graph.nodes) {
        counts_groups |= node.is(WorkItem::group_count);
        cover.knows_groups |=
            node.op == Op::work_item && !node.is(WorkItem::global_id) && !node.is(WorkItem::global_size);
    }
    cover.skips_extra_items = cover.rank != 0 && cover.is_possible && !graph.has_barrier && !counts_groups;
    cover.has_guard = cover.skips_extra_items && !guards_itself(graph);
}

} // namespace hotkern::trace
