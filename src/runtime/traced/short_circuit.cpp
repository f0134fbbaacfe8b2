#include "runtime/traced/short_circuit.hpp"

#include "trace/draft.hpp"

#include <algorithm>

namespace hotkern::runtime {

using detail::builder;

namespace {

[[noreturn]] void refuse_statements(const trace::Draft &draft, const char *remedy) {
    draft.fail(
        std::string("this side has statements, which would run whatever the condition is. Give it as a lambda: ") +
        remedy);
}

bool is_retired(const trace::Draft &draft, trace::Id id) {
    return id < draft.retired.size() && draft.retired[id];
}

/// Sees through unchanged copies, as of a returned variable where the host's compiler does not elide that.
trace::Id copied_variable(const trace::Graph &graph, trace::Id id) {
    while (graph[id].op == trace::Op::variable && graph[id].payload == 0 && graph[id].operand_count == 1) {
        const trace::Id value = graph.operand(id, 0);
        if (graph[value].op != trace::Op::load || graph[graph.operand(value, 0)].op != trace::Op::variable)
            break;
        id = graph.operand(value, 0);
    }
    return id;
}

/// Whether a statement can be part of a helper that has returned: it has ended, and changes nothing that still lives.
bool may_be_a_helpers(const trace::Draft &draft, trace::Id id) {
    const trace::Graph &graph = draft.graph;
    if (graph[id].op == trace::Op::store)
        return is_retired(draft, graph.root(graph.operand(id, 0)));
    const auto is_open = [&](trace::Id body) { return body != trace::none && graph.blocks[body].is_open; };
    return graph[id].op >= trace::Op::if_ && !is_open(graph[id].bodies[0]) && !is_open(graph[id].bodies[1]);
}

/// Whether the statements of the helper that `variable` was in, or `side`, need what was read for this expression.
/// The host's compiler may have evaluated such a read before those statements, and then it cannot be moved.
bool helper_reads_memory(const trace::Draft &draft, trace::Id variable, trace::Id side) {
    const trace::Graph &graph = draft.graph;
    trace::Id first = variable;
    while (first != 1 && (!graph[first - 1].is_statement() || may_be_a_helpers(draft, first - 1)))
        --first;
    if (draft.last_access < first)
        return false;
    std::vector<bool> is_needed(graph.nodes.size() - first);
    for (auto id = static_cast<trace::Id>(graph.nodes.size() - 1); id >= first; --id) {
        if (id != side && !graph[id].is_statement() && !is_needed[id - first])
            continue;
        if (graph[id].op == trace::Op::element || graph[id].op == trace::Op::pure_call)
            return true;
        for (const trace::Id operand : graph.operands(id))
            if (operand >= first)
                is_needed[operand - first] = true;
    }
    return false;
}

/// Says yes once it has looked at `budget` nodes.
bool may_read_array(const trace::Graph &graph, trace::Id id, unsigned &budget) {
    const trace::Node &node = graph[id];
    if (node.is_given() || node.is_statement() || node.op == trace::Op::variable)
        return false;
    if (node.op == trace::Op::element || node.op == trace::Op::pure_call || --budget == 0)
        return true;
    const auto operands = graph.operands(id);
    return std::any_of(operands.begin(), operands.end(),
                       [&](trace::Id operand) { return may_read_array(graph, operand, budget); });
}

/// What the nodes from `first` on do. Variables and per-thread arrays made among them are their own business.
struct SideSummary {
    const trace::Graph &graph;
    trace::Id first;
    bool has_statements = false;
    bool has_effects = false;
    bool reads_memory = false;

    bool is_own(trace::Id place) const {
        const trace::Id root = graph.root(place);
        if (graph[root].op != trace::Op::element)
            return root >= first;
        const trace::Id array = graph.operand(root, 0);
        return array >= first && graph.array(array).space == trace::Space::thread;
    }

    void add(trace::Id block) {
        using trace::Op;
        const std::vector<trace::Id> &items = graph.blocks[block].items;
        for (auto item = items.rbegin(); item != items.rend() && *item >= first; ++item) {
            const trace::Node &node = graph[*item];
            has_statements |= node.is_statement();
            has_effects |=
                node.op == Op::store ? !is_own(graph.operand(*item, 0)) : node.is_statement() && node.op < Op::if_;
            reads_memory |= node.op == Op::pure_call || (node.op == Op::element && !is_own(*item));
            for (const trace::Id body : node.bodies)
                if (body != trace::none)
                    add(body);
        }
    }
};

} // namespace

void require_short_circuit(const Operand &side, const char *remedy) {
    const trace::Draft &draft = builder(side.where).draft();
    if (!side.origin || !draft.owns(side.origin))
        return;
    const trace::Id id = copied_variable(draft.graph, side.origin.node);
    const trace::Node &node = draft.graph[id];
    if (node.is_statement() ||
        (is_retired(draft, id) && node.payload != 0 && helper_reads_memory(draft, id, side.ref.node)))
        refuse_statements(draft, remedy);
}

void require_short_circuit_since(std::uint32_t first, const SourceLocation &where) {
    const trace::Draft &draft = builder(where).draft();
    SideSummary side{draft.graph, first};
    side.add(draft.current_block());
    if (side.has_effects || (side.has_statements && side.reads_memory))
        refuse_statements(draft, remedy_for_logic);
}

void require_no_statements_beside(const Operand &side, const Operand &other) {
    const trace::Draft &draft = builder(other.where).draft();
    if (!other.origin || !draft.owns(other.origin))
        return;
    const trace::Id id = copied_variable(draft.graph, other.origin.node);
    const bool has_statements =
        draft.graph[id].is_statement() || (is_retired(draft, id) && draft.graph[id].payload != 0);
    if (unsigned budget = 64; has_statements && may_read_array(draft.graph, draft.use(side.ref), budget))
        draft.fail("one argument of select has statements, which C++ may put after another's reads. Give it a name "
                   "first: auto is_valid = ...; hk::select(is_valid, a, b)");
}

} // namespace hotkern::runtime
