// The verifier. It looks at each node as it is used, so that a refusal has the location of the use.

#include "trace/draft.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::trace {

namespace {

/// Whether a statement in the block leaves the loop around it.
bool breaks_out(const Graph &graph, Id block) {
    return std::any_of(graph.blocks[block].items.begin(), graph.blocks[block].items.end(), [&](Id id) {
        const Node &node = graph[id];
        return node.op == Op::break_ || node.op == Op::break_unless ||
               (node.op == Op::if_ && (breaks_out(graph, node.bodies[0]) || breaks_out(graph, node.bodies[1])));
    });
}

} // namespace

Id Draft::use(Ref ref) const {
    if (!ref)
        fail("a value is needed here, and the function that was called returns none");
    if (!owns(ref) || ref.node >= graph.nodes.size())
        fail("this value belongs to another trace. A traced value lives only while its kernel is traced: pass data "
             "between kernels in arrays");
    const Node &node = graph[ref.node];
    if (node.block == none)
        return ref.node;
    const Block &block = graph.blocks[node.block];
    const SourceLocation made = graph.location(ref.node);
    if (!block.is_open)
        fail(fmt::format("this value was made at {}:{}, in a branch, loop or function that has ended. Declare a "
                         "variable (hk::Var) before that, and assign to it",
                         made.file, made.line));
    if (block.function != current_function() && node.op != Op::array)
        fail(fmt::format("this value was made at {}:{}, outside the named function that uses it. Pass it as an "
                         "argument",
                         made.file, made.line));
    return ref.node;
}

Id Draft::use_array(Ref ref) const {
    const Id id = use(ref);
    if (graph[id].op != Op::array)
        fail(fmt::format("an array is needed here, not a value of type {}", type_name(id)));
    return id;
}

Id Draft::use_place(Ref ref) const {
    const Id id = use(ref);
    if (!graph[id].is_place || graph[id].open_ranks != 0)
        fail("only a variable, an array's element, or one member or lane of either can be changed");
    return id;
}

Id Draft::value(Ref ref) {
    const Id id = use(ref);
    if (graph[id].op == Op::array || graph[id].open_ranks != 0)
        fail("a value is needed here, not a whole array. Index it");
    return graph[id].is_place ? load(id) : id;
}

std::vector<Id> Draft::values(Refs refs) {
    std::vector<Id> ids;
    ids.reserve(refs.size());
    for (const Ref ref : refs)
        ids.push_back(value(ref));
    return ids;
}

void Draft::require_loop(const char *statement) const {
    for (auto block = open_blocks.rbegin(); graph.blocks[*block].owner != none; ++block)
        if (graph[graph.blocks[*block].owner].op != Op::if_)
            return;
    fail(fmt::format("this {} is not in a traced loop. A host loop is unrolled, and cannot be left on a traced "
                     "condition",
                     statement));
}

bool Draft::falls_through(Id block) const {
    return std::none_of(graph.blocks[block].items.begin(), graph.blocks[block].items.end(), [&](Id id) {
        const Node &node = graph[id];
        return node.op == Op::return_ || (node.op == Op::loop && !breaks_out(graph, node.bodies[0])) ||
               (node.op == Op::if_ && !falls_through(node.bodies[0]) && !falls_through(node.bodies[1]));
    });
}

} // namespace hotkern::trace
