// Printing the statements that work-items pass together: see Convergence.
//
// A work-item is active while its `hk_wait` is 0. Otherwise that holds the number of the place where it becomes active
// again: the other side of a branch, a loop's next round or its end. After a `return` it is -1. What the others do
// meanwhile stands under `if (!hk_wait)`, with its names declared before that.

#include "trace/printer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hotkern::trace {

namespace {

using Who = Convergence::Who;

std::string wait_unless(const std::string &condition, unsigned place) {
    return fmt::format("if (!hk_wait && !({}))\n    hk_wait = {};", condition, place);
}

std::string resume_at(unsigned place) {
    return fmt::format("if (hk_wait == {})\n    hk_wait = 0;", place);
}

} // namespace

const std::string &Printer::scratch() {
    if (scratch_.name.empty()) {
        scratch_ = {"hk_scratch", spelling_.scratch_pointer() + "hk_scratch"};
        routines_[0].declarations.push_back({"    " + spelling_.declare_scratch(scratch_.name, options_.faults) + ';'});
    }
    return refer(scratch_);
}

void Printer::print_converged_body(std::uint32_t index) {
    const Function &function = graph_.functions[index];
    // It is volatile so that the optimiser makes no second path for those that wait.
    const std::string declaration =
        fmt::format("    {}int hk_wait = {};", options_.faults.mixes_up_branches ? "volatile " : "",
                    index != 0 ? "hk_active ? 0 : -1" : "0");
    Routine &routine = routines_[index];
    routine.declarations.push_back({declaration});
    routine.is_converged = true;
    routine.may_wait = index != 0;
    if (function.result != nullptr)
        line(spelling_.type(*function.result) + " hk_result = " + spelling_.zero(*function.result) + ';', none);

    const std::vector<Id> statements = graph_.statements_of(function.body);
    const auto tail = std::find_if(statements.rbegin(), statements.rend(), [&](Id id) {
                          return convergence_.passes(id) != Who::nobody;
                      }).base();
    // A named function's caller may go on with collective operations, so no work-item leaves that one early.
    print_converged({statements.begin(), index == 0 ? tail : statements.end()});
    if (function.result != nullptr)
        line("return hk_result;", none);
    if (index != 0 || tail == statements.end())
        return;
    if (routine.may_wait)
        return print_unless_waiting({tail, statements.end()});
    routine.is_converged = false;
    for (const Id id : std::span(tail, statements.end())) {
        print_names(id);
        print_statement(id);
    }
}

void Printer::print_converged(std::span<const Id> statements) {
    Routine &routine = routines_[function_];
    for (auto next = statements.begin(); next != statements.end();) {
        const Id id = *next;
        const Op op = graph_[id].op;
        if (convergence_.passes(id) == Who::nobody && (routine.may_wait || convergence_.splits_group(id))) {
            const auto first = next;
            next = std::find_if(first, statements.end(),
                                [&](Id other) { return convergence_.passes(other) != Who::nobody; });
            routine.may_wait = true;
            print_unless_waiting({first, next});
            continue;
        }
        ++next;
        const bool has_bodies = op == Op::if_ || op == Op::loop || op == Op::range;
        if (convergence_.passes(id) == Who::nobody ||
            (has_bodies && !routine.may_wait && convergence_.is_uniform(id))) {
            print_names(id);
            print_statement(id);
            continue;
        }
        const std::vector<std::string> operands = print_operands(id);
        if (op == Op::barrier) {
            line(dialect_.barrier(), id);
        } else if (!has_bodies) {
            print_effect(id, op == Op::call ? spell_call(id, operands) : spell_collective(id, operands));
        } else {
            const bool has_returned = std::exchange(routine.may_wait, true) || convergence_.splits_group(id);
            op == Op::if_ ? print_converged_if(id, operands[0]) : print_converged_loop(id, operands);
            routine.may_wait = has_returned;
        }
    }
}

void Printer::declare_ahead(Id id) {
    const Type &type = *graph_[id].type;
    const std::string &name = give_name(id, graph_[id].op == Op::variable ? "v" : "t");
    line(spelling_.type(type) + ' ' + name + " = " + spelling_.zero(type) + ';', id);
}

void Printer::print_unless_waiting(std::span<const Id> statements) {
    Routine &routine = routines_[function_];
    for (const Id id : statements) {
        for (const Id named : schedule_.names_before(id))
            declare_ahead(named);
        if (graph_[id].type != nullptr && schedule_.is_used(id))
            declare_ahead(id);
    }
    routine.wait_label = names_.numbered("hk_next");
    line("if (!hk_wait) {", statements[0]);
    ++routine.depth;
    for (const Id id : statements) {
        print_names(id);
        print_statement(id);
    }
    --routine.depth;
    line("}", statements[0]);
    if (const std::string label = std::exchange(routine.wait_label, ""); std::exchange(routine.has_jumped, false))
        line(label + ":;", statements[0]);
}

std::vector<std::string> Printer::print_operands(Id id) {
    Routine &routine = routines_[function_];
    std::vector<std::string> operands;
    operands.reserve(graph_[id].operand_count);
    if (!routine.may_wait) {
        print_names(id);
        for (const Id operand : graph_.operands(id))
            operands.push_back(text(operand));
        return operands;
    }
    for (const Id named : schedule_.names_before(id))
        declare_ahead(named);
    std::vector<std::pair<std::string, Id>> computed;
    for (const Id operand : graph_.operands(id)) {
        if (graph_[operand].is_given() || (!words_[operand].empty() && graph_[operand].op != Op::variable)) {
            operands.push_back(text(operand));
            continue;
        }
        const Type &type = *graph_[operand].type;
        operands.push_back(computed.emplace_back(names_.numbered("t"), operand).first);
        line(spelling_.type(type) + ' ' + operands.back() + " = " + spelling_.zero(type) + ';', id);
    }
    if (computed.empty() && schedule_.names_before(id).empty())
        return operands;
    line("if (!hk_wait) {", id);
    ++routine.depth;
    print_names(id);
    for (const auto &[name, operand] : computed)
        line(name + " = " + text(operand) + ';', id);
    --routine.depth;
    line("}", id);
    return operands;
}

const char *Printer::is_active() const {
    return routines_[function_].may_wait ? "!hk_wait" : "true";
}

std::string Printer::spell_collective(Id id, const std::vector<std::string> &operands) {
    const Node &node = graph_[id];
    const auto what = static_cast<Collective>(node.variant);
    const Scalar type = operands.empty() ? Scalar::none : graph_[graph_.operand(id, 0)].type->scalar;
    std::string call = spelling_.recipe(dialect::word_for(what), type, static_cast<Combine>(node.payload)) + '(';
    if (operands.empty())
        return call + ')';
    if (type == Scalar::boolean)
        return fmt::format("{}{}({}), {})", call, routines_[function_].may_wait ? "!hk_wait && " : "", operands[0],
                           scratch());
    for (const std::string &operand : operands)
        (call += operand) += ", ";
    return fmt::format("{}{}, {})", call, is_active(), scratch());
}

void Printer::print_converged_if(Id id, const std::string &condition) {
    const unsigned place = ++routines_[function_].places;
    line(wait_unless(condition, place), id);
    for (const Id body : graph_[id].bodies) {
        const std::vector<Id> statements = graph_.statements_of(body);
        if (statements.empty() && body != graph_[id].bodies[0])
            continue;
        if (body != graph_[id].bodies[0])
            line(fmt::format("hk_wait = hk_wait == {0} ? 0 : hk_wait == 0 ? {0} : hk_wait;", place), id);
        Who who = Who::nobody;
        for (const Id statement : statements)
            who = std::max(who, convergence_.passes(statement));
        // A warp can skip what none of it needs.
        if (who == Who::sub_group && !options_.faults.mixes_up_branches)
            line(fmt::format("if ({}(!hk_wait, {})) {{", spelling_.recipe("enters"), scratch()), id);
        else
            line("{", id);
        print_nested(body);
        line("}", id);
    }
    line(resume_at(place), id);
}

// The body runs at least once, if need be with all waiting. PoCL is slow and fragile with barriers that a path can
// skip.
void Printer::print_converged_loop(Id id, const std::vector<std::string> &bounds) {
    Routine &routine = routines_[function_];
    const Node &node = graph_[id];
    const unsigned end = ++routine.places;
    const unsigned next_round = ++routine.places;
    std::string advance;
    if (node.op == Op::range) {
        const std::string &counter = give_name(static_cast<Id>(node.payload), "i");
        const std::string test = wait_unless(range_test(id, counter, bounds[1], bounds[2]), end);
        line(fmt::format("{} {} = {};\n{}", spelling_.type(*graph_[node.payload].type), counter, bounds[0], test), id);
        advance = fmt::format("\nif (!hk_wait)\n    {} += {};\n{}", counter, bounds[2], test);
    }
    line("do {", id);
    ++routine.depth;
    const unsigned outer = std::exchange(routine.loop_end, end);
    print_items(node.bodies[0]);
    routine.loop_end = outer;
    line(resume_at(next_round) + advance, id);
    --routine.depth;
    const std::string any = spelling_.recipe(convergence_.passes(id) == Who::group ? "group_any" : "goes_on");
    line(fmt::format("}} while ({}(!hk_wait, {}));", any, scratch()), id);
    if (options_.faults.mixes_up_branches) // so that the loop's branch is the only one between two barriers
        line(dialect_.barrier(), id);
    line(resume_at(end), id);
}

bool Printer::print_as_wait(Id id) {
    Routine &routine = routines_[function_];
    const Node &node = graph_[id];
    if (routine.wait_label.empty() || (node.op != Op::return_ && routine.loop_end == 0))
        return false;
    if (node.op == Op::return_ && node.operand_count != 0)
        line("hk_result = " + text(graph_.operand(id, 0)) + ';', id);
    const int place = node.op == Op::return_ ? -1 : static_cast<int>(routine.loop_end) + (node.op == Op::continue_);
    const std::string jump = fmt::format("hk_wait = {}; goto {};", place, routine.wait_label);
    line(node.op == Op::break_unless ? "if (!" + text(graph_.operand(id, 0), Binding::prefix) + ") { " + jump + " }"
                                     : jump,
         id);
    routine.has_jumped = true;
    return true;
}

} // namespace hotkern::trace
