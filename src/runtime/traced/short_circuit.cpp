#include "runtime/traced/short_circuit.hpp"

#include "trace/draft.hpp"

#include <algorithm>
#include <vector>

namespace hotkern::runtime {

using detail::builder;
using detail::Ref;
using trace::Id;
using trace::Op;

namespace {

/// What the host recorded in the current block while it evaluated one operand.
class Side {
public:
    /// Its nodes are those from `first` up to `end`.
    Side(const trace::Draft &draft, Id first, Id end) : graph_(draft.graph), first_(first), end_(end) {
        // The values before a statement are in the order of their nodes, except around a struct literal.
        const std::vector<Id> &all = graph_.blocks[draft.current_block()].items;
        for (auto item = all.rbegin(); item != all.rend() && (*item >= first || !graph_[*item].is_statement()); ++item)
            if (contains(*item))
                items.push_back(*item);
        std::reverse(items.begin(), items.end());
        look_at(items, false);
    }

    /// Whether it would do harm to run it whatever the condition is.
    bool needs_branch() const { return has_effects || (has_statements && may_fault); }

    /// Moves its items to the end of the block that is being recorded. They are in the block `home` now.
    void move(trace::Draft &draft, Id home) const {
        std::vector<Id> &all = draft.graph.blocks[home].items;
        const auto from = items.empty() ? all.end() : std::find(all.rbegin(), all.rend(), items[0]).base() - 1;
        all.erase(std::remove_if(from, all.end(), [&](Id id) { return contains(id); }), all.end());
        draft.move_here(items);
    }

    std::vector<Id> items;
    bool has_statements = false;
    bool has_effects = false; ///< It changes what outlives it, jumps out of itself, or may never end
    bool may_fault = false;
    bool reads = false;

private:
    bool contains(Id id) const { return id >= first_ && id < end_; }

    /// Whether the place is in a variable or a per-thread array that the side itself declares.
    bool is_own(Id place) const {
        const Id root = graph_.root(place);
        if (graph_[root].op != Op::element)
            return contains(root);
        const Id array = graph_.operand(root, 0);
        return contains(array) && graph_.array(array).space == trace::Space::thread;
    }

    void look_at(const std::vector<Id> &block, bool is_in_loop) {
        for (const Id id : block) {
            const trace::Node &node = graph_[id];
            if (node.op == Op::store && graph_[graph_.root(graph_.operand(id, 0))].is_literal())
                continue;
            has_statements |= node.is_statement();
            if (node.op == Op::store)
                has_effects |= !is_own(graph_.operand(id, 0));
            else if (node.op >= Op::break_unless)
                has_effects |= node.op == Op::return_ || !is_in_loop;
            else
                has_effects |= node.is_statement() && node.op != Op::if_ && node.op != Op::range;
            may_fault |= node.op == Op::pure_call || (node.op == Op::element && !is_own(id)) || graph_.may_trap(id);
            reads |= node.op == Op::load && !is_own(graph_.operand(id, 0));
            for (const Id body : node.bodies)
                look_at(graph_.blocks[body].items, is_in_loop || node.op != Op::if_);
        }
    }

    const trace::Graph &graph_;
    Id first_;
    Id end_;
};

bool has_statement_since(const trace::Graph &graph, Id first) {
    return std::any_of(graph.nodes.begin() + first, graph.nodes.end(),
                       [](const trace::Node &node) { return node.is_statement(); });
}

} // namespace

Ref lazy_select(const Operand &condition, const Operand &if_true, const Operand &if_false, TracePosition call) {
    detail::Builder &in = builder(condition.where);
    trace::Draft &draft = in.draft();
    const auto plain = [&] { return in.select(condition.ref, if_true.ref, if_false.ref); };

    // Compilers evaluate a call's arguments from the left or from the right. Positions in any other order come from
    // operands that were made before the call, which are values like any other.
    const Id now = TracePosition().node;
    const Id tested = condition.position.node, yes_end = if_true.position.node, no_end = if_false.position.node;
    const bool is_from_left = tested <= yes_end && yes_end <= no_end && no_end == now && call.node == now;
    const bool is_from_right = call.node <= no_end && no_end <= yes_end && yes_end <= tested && tested == now;
    if (!(is_from_left || is_from_right) || !has_statement_since(draft.graph, is_from_left ? tested : call.node))
        return plain();
    const Side yes(draft, is_from_left ? tested : no_end, yes_end);
    const Side no(draft, is_from_left ? yes_end : call.node, no_end);
    const Side test(draft, is_from_left ? now : yes_end, now);

    const Id home = draft.current_block();
    const bool may_fault = yes.may_fault || no.may_fault;
    if (yes.has_effects || no.has_effects || (may_fault && (yes.has_statements || no.has_statements)))
        return in.choose(
            condition.ref, [&] { return yes.move(draft, home), if_true.ref; },
            [&] { return no.move(draft, home), if_false.ref; });
    if ((may_fault && test.has_statements) || ((yes.reads || no.reads) && test.has_effects)) {
        yes.move(draft, home);
        no.move(draft, home);
    }
    return plain();
}

Ref lazy_logic(detail::Operator op, const Operand &left, const Operand &right) {
    detail::Builder &in = builder(right.where);
    trace::Draft &draft = in.draft();
    if (!has_statement_since(draft.graph, left.position.node))
        return in.apply(op, left.ref, right.ref);
    const Side side(draft, left.position.node, TracePosition().node);
    if (!side.needs_branch())
        return in.apply(op, left.ref, right.ref);
    const Id home = draft.current_block();
    const bool is_or = op == detail::Operator::logical_or;
    const auto open = [&] { return side.move(draft, home), in.cast(type_of<bool>(), right.ref); };
    const auto settled = [&] { return in.literal(type_of<bool>(), &is_or); };
    return is_or ? in.choose(left.ref, settled, open) : in.choose(left.ref, open, settled);
}

void require_no_statement(Ref after, const char *problem) {
    const trace::Draft &draft = builder().draft();
    if (Side(draft, after.node + 1, TracePosition().node).has_statements)
        draft.fail(problem);
}

} // namespace hotkern::runtime
