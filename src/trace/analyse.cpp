#include "trace/draft.hpp"
#include "trace/types.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace hotkern::trace {

namespace {

/// Every use of a value that merely repeats another becomes a use of that one. A helper's by-value copy of a variable
/// then leaves no mark, in whichever order the host's compiler makes the copies.
void forward_copies(Graph &graph) {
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
}

/// Whether something before the node `end` is unsafe for a work-item past the array.
bool may_fault_before(const Graph &graph, Id end) {
    for (Id id = 0; id != end; ++id) {
        const Node &node = graph[id];
        if (node.op == Op::element || node.op == Op::pure_call || graph.may_trap(id))
            return true;
    }
    return false;
}

/// Whether a global id is the whole index of one of the first array's several axes.
bool runs_over_one_axis(const Graph &graph) {
    const Id array = graph.arguments[graph.ids.first_array].node;
    return graph.array(array).extents.size() > 1 &&
           std::ranges::any_of(graph.accesses.accesses, [&](const Access &access) {
               return access.array == array && access.axis != flat_axis && access.index &&
                      access.index->global_id(graph.accesses.terms);
           });
}

/// Whether the kernel is all `if (id < size)`, or starts with `if (id >= size) return`.
bool checks_itself(const Graph &graph) {
    const std::vector<Id> statements = graph.statements_of(graph.functions[0].body);
    const auto sees_launch_size = [](const Node &node) { return node.is(WorkItem::global_size); };
    if (graph.ids.rank != 1 || runs_over_one_axis(graph) || statements.empty() || graph[statements[0]].op != Op::if_ ||
        std::any_of(graph.nodes.begin(), graph.nodes.end(), sees_launch_size) || may_fault_before(graph, statements[0]))
        return false;
    const Node &branch = graph[statements[0]];
    const Id test = graph.operand(statements[0], 0);
    if (graph[test].op != Op::binary || !graph[graph.operand(test, 0)].is(WorkItem::global_id) ||
        graph.operand(test, 1) != graph.array(graph.arguments[graph.ids.first_array].node).size)
        return false;
    if (graph[test].is(Operator::less))
        return statements.size() == 1 && branch.bodies[1] == none;
    const std::vector<Id> inner = graph.statements_of(branch.bodies[0]);
    return graph[test].is(Operator::greater_equal) && !inner.empty() && graph[inner[0]].op == Op::return_;
}

/// A compiler may assume that numbers of different types lie apart, bytes and signs aside.
void find_mixed_types(Graph &graph) {
    std::map<Id, std::set<const Type *>> types; // of each memory that is used
    for (Id id = 0; id != graph.nodes.size(); ++id) {
        if (graph[id].op != Op::element)
            continue;
        const Type &type = *graph[id].type;
        const Type *const number = type.kind == TypeKind::structure ? &type : &type_of(type.scalar);
        if (number->size != 1)
            types[graph.memory_of(graph.operand(id, 0))].insert(
                is_integer(*number) ? &type_of(unsigned_of_size(number->size)) : number);
    }
    for (const auto &[memory, own] : types) {
        const Array &array = graph.array(memory);
        graph.mixes_types |= array.is_written && own.size() > 1;
        if (array.space != Space::global || !array.is_written)
            continue;
        for (const auto &[other, others] : types)
            if (graph.array(other).space == Space::global && others != own)
                graph.must_lie_apart.emplace_back(array.argument, graph.array(other).argument);
    }
}

} // namespace

void analyse(Graph &graph) {
    find_mixed_types(graph);
    IdUse &ids = graph.ids;
    if (ids.rank != 0)
        graph.accesses = find_accesses(graph);
    forward_copies(graph);
    const auto first = std::find_if(graph.arguments.begin(), graph.arguments.end(),
                                    [](const Argument &argument) { return argument.kind == Argument::Kind::array; });
    if (first == graph.arguments.end())
        return;
    ids.first_array = static_cast<std::uint32_t>(first - graph.arguments.begin());
    bool counts_groups = false; // a loop that strides by whole groups relies on every work-item
    ids.knows_groups = !graph.natives.empty();
    for (const Node &node : graph.nodes) {
        counts_groups |= node.is(WorkItem::group_count);
        ids.knows_groups |=
            node.op == Op::work_item && !node.is(WorkItem::global_id) && !node.is(WorkItem::global_size);
    }
    // Which kernels get the check is part of their text, by which bundles find them, so this rule must stay.
    if (ids.rank == 0 || ids.rank > std::max<std::size_t>(first->rank, 1) || graph.has_barrier || counts_groups)
        return;
    ids.checks_itself = checks_itself(graph);
    ids.has_bounds_check = !ids.checks_itself;
}

} // namespace hotkern::trace
