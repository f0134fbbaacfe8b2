// Finds where a kernel's ids index its arrays, and under which conditions.
//
// A forward pass gives each node a symbolic value. It enters a named function at each call, and follows one round of
// each loop, so every access that it finds is one that the kernel really makes. A backward pass then works out under
// which condition each value is needed, since the printer computes a value only there.

#include "trace/draft.hpp"
#include "trace/symbolic.hpp"
#include "trace/types.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace hotkern::trace {

namespace {

/// What a loop's body does besides running to its end.
struct LoopSummary {
    std::vector<Id> stored;
    bool jumps = false;
    bool returns = false;

    void add(const Graph &graph, Id block) {
        for (const Id id : graph.blocks[block].items) {
            const Node &node = graph[id];
            if (node.op == Op::store && graph[graph.operand(id, 0)].op == Op::variable)
                stored.push_back(graph.operand(id, 0));
            jumps |= node.op >= Op::break_unless;
            returns |= node.op == Op::return_;
            for (const Id body : node.bodies)
                if (body != none)
                    add(graph, body);
        }
    }
};

class AccessFinder {
public:
    explicit AccessFinder(const Graph &graph)
        : graph_(graph), symbols_(graph), latest_(graph.nodes.size()), variables_(graph.nodes.size()) {}

    AccessTable run() {
        frames_.push_back({.called_under = no_condition});
        walk(graph_.functions[0].body, no_condition);
        for (auto step = static_cast<StepId>(steps_.size() - 1); step != 0; --step)
            if (steps_[step].needed != unreachable_code)
                use_operands(step, steps_[step].needed);
        return compacted();
    }

private:
    using StepId = std::uint32_t;

    /// One evaluation of a node.
    struct Step {
        Id node = none;
        SymbolicValue value{};
        std::uint32_t first_operand = 0; ///< In `operands_`; an element's indices and extents follow its operands
        std::uint32_t frame = 0;
        std::uint32_t callee = 0;            ///< The frame that a call opened
        std::uint32_t stretch = 0;           ///< Counts the runs of values between statements; 0 for no item
        ConditionId home = unreachable_code; ///< Under which its stretch runs
        ConditionId needed = unreachable_code;
    };

    /// One call of a named function, or the kernel. Conditions within it leave out those around the call.
    struct Frame {
        ConditionId called_under = unreachable_code;
        SymbolicValue result{};
    };

    StepId add_step(const SymbolicValue &value) {
        steps_.push_back({.value = value});
        return static_cast<StepId>(steps_.size() - 1);
    }

    StepId step_of(Id id) {
        if (latest_[id] == 0)
            latest_[id] = add_step(graph_[id].is_given() ? symbols_.evaluate(id, {}) : SymbolicValue{});
        return latest_[id];
    }

    SymbolicValue value_of(Id id) { return steps_[step_of(id)].value; }
    SymbolicValue operand_value(Id id, std::size_t index) { return value_of(graph_.operand(id, index)); }

    std::span<const Indexing> indexings_of(Id element) const {
        return {std::ranges::lower_bound(graph_.indexings, element, {}, &Indexing::element),
                std::ranges::upper_bound(graph_.indexings, element, {}, &Indexing::element)};
    }

    void set(Id variable, StepId step) { changes_.emplace_back(variable, std::exchange(variables_[variable], step)); }

    /// Takes back the changes to variables since `first`, and returns the values that they had reached.
    std::map<Id, StepId> undo(std::size_t first) {
        std::map<Id, StepId> reached;
        for (; changes_.size() != first; changes_.pop_back()) {
            const auto [variable, before] = changes_.back();
            reached.try_emplace(variable, std::exchange(variables_[variable], before));
        }
        return reached;
    }

    void forget(Id variable, StepId other) {
        const unsigned dimensions = steps_[variables_[variable]].value.dimensions | steps_[other].value.dimensions;
        set(variable, add_step({.dimensions = static_cast<std::uint8_t>(dimensions)}));
    }

    /// Returns the function's frame.
    std::uint32_t enter(const Function &function, std::span<const SymbolicValue> arguments) {
        const auto callee = static_cast<std::uint32_t>(frames_.size());
        frames_.emplace_back();
        for (std::size_t index = 0; index != arguments.size(); ++index) {
            latest_[function.inputs[index]] = add_step(arguments[index]);
            frames_[callee].result.dimensions |= arguments[index].dimensions;
        }
        const std::uint32_t caller = std::exchange(frame_, callee);
        if (steps_.size() < 2 * max_nodes) // nested calls can multiply without limit
            walk(function.body, no_condition);
        frame_ = caller;
        return callee;
    }

    void evaluate(Id id, ConditionId condition, std::uint32_t stretch) {
        const Node &node = graph_[id];
        Step step{id, {}, static_cast<std::uint32_t>(operands_.size()), frame_, 0, stretch, condition};
        arguments_.clear();
        for (const Id operand : graph_.operands(id)) {
            operands_.push_back(step_of(operand));
            arguments_.push_back(steps_[operands_.back()].value);
        }
        if (node.op == Op::element)
            for (const Indexing &indexing : indexings_of(id))
                for (const Id part : {indexing.index, indexing.extent})
                    operands_.push_back(step_of(part));

        if (node.op == Op::call || node.op == Op::pure_call) {
            step.callee = enter(graph_.functions[node.payload], arguments_);
            step.value = frames_[step.callee].result;
        } else if (node.op == Op::load && graph_[graph_.operand(id, 0)].op == Op::variable)
            step.value = steps_[variables_[graph_.operand(id, 0)]].value;
        else if (node.op == Op::variable)
            set(id, node.operand_count != 0 ? operands_.back() : 0);
        else if (node.is_statement())
            step.value = {};
        else
            step.value = symbols_.evaluate(id, arguments_);
        step.needed = node.is_statement() ? condition : unreachable_code;
        latest_[id] = static_cast<StepId>(steps_.size());
        steps_.push_back(step);
    }

    ConditionId walk_if(Id id, ConditionId condition) {
        const SymbolicValue test = operand_value(id, 0);
        const ConditionId starts[] = {symbols_.both(condition, test.if_true), symbols_.both(condition, test.if_false)};
        ConditionId ends[2] = {};
        std::map<Id, StepId> reached[2];
        for (std::size_t side = 0; side != 2; ++side) {
            const std::size_t first = changes_.size();
            ends[side] = walk(graph_[id].bodies[side], starts[side]);
            reached[side] = undo(first);
        }
        const std::size_t live = ends[0] == unreachable_code ? 1 : 0;
        for (const auto &[variable, step] : reached[live])
            reached[1 - live].try_emplace(variable, variables_[variable]);
        for (const auto &[variable, step] : reached[live])
            set(variable, step);
        if (ends[1 - live] == unreachable_code)
            return ends[live];
        for (const auto &[variable, step] : reached[1 - live])
            if (steps_[step].value != steps_[variables_[variable]].value)
                forget(variable, step);
        return ends[0] == starts[0] && ends[1] == starts[1] ? condition : symbols_.both(condition, unknown_condition);
    }

    /// It follows the last round of a range where that is sure to come, and else the first.
    ConditionId walk_loop(Id id, ConditionId condition) {
        const Node &node = graph_[id];
        LoopSummary body;
        body.add(graph_, node.bodies[0]);
        ConditionId inside = condition;
        if (node.op == Op::range) {
            const SymbolicValue begin = operand_value(id, 0), end = operand_value(id, 1), step = operand_value(id, 2);
            const auto direction = static_cast<Direction>(node.variant);
            const bool wraps = is_unsigned(graph_[graph_.operand(id, 0)].type->scalar);
            if (direction == Direction::unknown)
                inside = symbols_.both(inside, symbols_.less({Index{}}, step, false).if_true);
            const SymbolicValue runs =
                direction == Direction::down ? symbols_.less(end, begin, wraps) : symbols_.less(begin, end, wraps);
            inside = symbols_.both(inside, runs.if_true);
            const std::optional<SymbolicValue> last =
                direction == Direction::down || body.jumps ? std::nullopt : symbols_.last_of_range(begin, end, step);
            latest_[node.payload] = add_step(last.value_or(begin));
            if (last)
                for (const Id variable : body.stored)
                    forget(variable, 0);
        }
        const std::size_t first = changes_.size();
        walk(node.bodies[0], inside);
        const std::map<Id, StepId> reached = undo(first);
        for (const Id variable : body.stored)
            forget(variable, reached.contains(variable) ? reached.at(variable) : 0);
        return body.returns ? symbols_.both(condition, unknown_condition) : condition;
    }

    /// Returns the condition under which the statement after this one runs.
    ConditionId run_statement(Id id, ConditionId condition) {
        const Node &node = graph_[id];
        switch (node.op) {
        case Op::store:
            if (graph_[graph_.operand(id, 0)].op == Op::variable)
                set(graph_.operand(id, 0), step_of(graph_.operand(id, 1)));
            return condition;
        case Op::native: // a statement may be a return
            return node.type == nullptr ? symbols_.both(condition, unknown_condition) : condition;
        case Op::if_:
            return walk_if(id, condition);
        case Op::loop:
        case Op::range:
            return walk_loop(id, condition);
        case Op::break_unless:
            return symbols_.both(condition, operand_value(id, 0).if_true);
        case Op::return_:
            if (node.operand_count != 0 && condition == no_condition &&
                node.block == graph_.functions[graph_.blocks[node.block].function].body)
                frames_[frame_].result = operand_value(id, 0);
            return unreachable_code;
        default:
            return node.op == Op::break_ || node.op == Op::continue_ ? unreachable_code : condition;
        }
    }

    ConditionId walk(Id block, ConditionId condition) {
        std::uint32_t stretch = ++stretches_;
        for (const Id id : graph_.blocks[block].items) {
            evaluate(id, condition, stretch);
            if (!graph_[id].is_statement())
                continue;
            condition = run_statement(id, condition);
            if (condition == unreachable_code)
                break;
            stretch = ++stretches_;
        }
        return condition;
    }

    void use(StepId id, ConditionId condition, std::uint32_t stretch, bool writes) {
        Step &step = steps_[id];
        if (step.stretch == 0)
            return;
        if (graph_[step.node].is_path()) {
            if (graph_[step.node].op == Op::element)
                record(step, condition, writes);
            for (std::uint32_t index = 0; index != graph_[step.node].operand_count; ++index)
                use(operands_[step.first_operand + index], condition, stretch, writes && index == 0);
            return;
        }
        if (step.stretch != stretch) // it is computed before the next statement, whoever needs it
            condition = step.home;
        step.needed = step.needed == unreachable_code ? condition : symbols_.either(step.needed, condition);
    }

    void use_operands(StepId id, ConditionId condition) {
        const Step &step = steps_[id];
        const Node &node = graph_[step.node];
        const ConditionId around = frames_[step.frame].called_under;
        if (around == unreachable_code)
            return;
        if (step.callee != 0)
            frames_[step.callee].called_under = symbols_.both(around, condition);
        const bool is_or = node.is(Operator::logical_or);
        const bool is_conditional = node.op == Op::select || node.is(Operator::logical_and) || is_or;
        for (std::uint32_t index = 0; index != node.operand_count; ++index) {
            const SymbolicValue &test = steps_[operands_[step.first_operand]].value;
            use(operands_[step.first_operand + index],
                is_conditional && index != 0
                    ? symbols_.both(condition, is_or || index == 2 ? test.if_false : test.if_true)
                    : condition,
                step.stretch,
                index == 0 && (node.op == Op::store || (node.op == Op::atomic && node.operand_count != 1)));
        }
    }

    void record(const Step &element, ConditionId condition, bool writes) {
        std::uint32_t next = element.first_operand + graph_[element.node].operand_count;
        for (const Indexing &indexing : indexings_of(element.node)) {
            const SymbolicValue &index = steps_[operands_[next++]].value;
            const Affine *const extent = steps_[operands_[next++]].value.affine();
            if (extent == nullptr || (index.integer ? index.integer->affine.is_uniform() : index.dimensions == 0))
                continue;
            found_.try_emplace({graph_.operand(element.node, 0), indexing.axis, extent->base, index.integer,
                                index.dimensions,
                                symbols_[symbols_.both(frames_[element.frame].called_under, condition)], writes},
                               element.node);
        }
    }

    /// The accesses in the order of the source, with only the terms that they use.
    AccessTable compacted() const {
        AccessTable table;
        for (const auto &[access, element] : found_)
            table.accesses.emplace_back(access).element = element;
        std::ranges::stable_sort(table.accesses, {}, &Access::element);

        const std::vector<Term> &terms = symbols_.pool.terms();
        std::vector<bool> is_used(terms.size());
        is_used[zero_term] = true;
        for (Access &access : table.accesses)
            for_each_term(access, [&](TermId &id) { is_used[id] = true; });
        for (std::size_t id = terms.size(); id-- != 0;)
            if (is_used[id])
                is_used[terms[id].left] = is_used[terms[id].right] = true;
        std::vector<TermId> moved(terms.size());
        for (std::size_t id = 0; id != terms.size(); ++id)
            if (is_used[id]) {
                moved[id] = static_cast<TermId>(table.terms.size());
                table.terms.push_back({terms[id].kind, terms[id].value, moved[terms[id].left], moved[terms[id].right]});
            }
        for (Access &access : table.accesses)
            for_each_term(access, [&](TermId &id) { id = moved[id]; });
        return table;
    }

    static void for_each_term(Access &access, Callback<void(TermId &)> visit) {
        const auto visit_all = [&](Affine &affine) {
            visit(affine.base);
            std::ranges::for_each(affine.factors, visit);
        };
        visit(access.extent);
        std::ranges::for_each(access.condition.negative, visit_all);
        if (access.index) {
            visit_all(access.index->affine);
            visit(access.index->divisor);
            visit(access.index->wrap);
        }
    }

    const Graph &graph_;
    SymbolicEvaluator symbols_;
    std::vector<Step> steps_{1};
    std::vector<StepId> operands_;
    std::vector<SymbolicValue> arguments_; ///< Of the node that is being evaluated
    std::vector<StepId> latest_;           ///< For each node
    std::vector<StepId> variables_;        ///< For each variable, the step whose value it has now
    std::vector<std::pair<Id, StepId>> changes_;
    std::vector<Frame> frames_;
    std::uint32_t frame_ = 0;
    std::uint32_t stretches_ = 0;
    std::map<Access, Id> found_; ///< With an element that makes it
};

} // namespace

AccessTable find_accesses(const Graph &graph) {
    return AccessFinder(graph).run();
}

} // namespace hotkern::trace
