#include "trace/printer.hpp"

#include "trace/types.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hotkern::trace {

namespace {

/// In the order of Fill.
constexpr const char *fill_suffixes[] = {"",       "_float",   "_memory",   "_offset",     "_size", "_shape", "_stride",
                                         "_start", "id_count", "id_offset", "group_count", "fault", "pool"};

/// Whether the device's type for it is one that the runtime knows to be the same. Others go as `void *`.
bool is_plain(const Type &type) {
    return is_scalar(type) && !is_half(type.scalar);
}

} // namespace

const std::string &Printer::refer(const Symbol &symbol) {
    std::vector<const Symbol *> &borrowed = routines_[function_].borrowed;
    if (symbol.function != function_ && std::find(borrowed.begin(), borrowed.end(), &symbol) == borrowed.end())
        borrowed.push_back(&symbol);
    return symbol.name;
}

std::string Printer::pointer_to(const Array &array) {
    return spelling_.pointer(array.space, element_of(array), !array.is_written);
}

std::string Printer::element_of(const Array &array) {
    const bool may_be_read_again = options_.faults.reads_again && graph_.has_barrier && array.is_written;
    const bool may_alias = options_.may_alias && array.space != Space::thread && dialect_.has_strict_aliasing();
    return (may_be_read_again || may_alias ? "volatile " : "") + spelling_.stored_type(*array.type);
}

const Printer::Symbol &Printer::symbol_of(const Slot &slot) {
    Symbol &symbol = slot_symbols_[slot];
    if (!symbol.name.empty())
        return symbol;
    const Argument *const argument = slot.argument != no_argument ? &graph_.arguments[slot.argument] : nullptr;
    std::string wish =
        (argument != nullptr ? argument_names_[slot.argument] : "") + fill_suffixes[static_cast<int>(slot.fill)];
    std::string type = spelling_.type(*graph_.index_type) + ' ';
    bool is_argument_itself = false;
    switch (slot.fill) {
    case Fill::value:
        type = spelling_.stored_type(*argument->type) + ' ';
        is_argument_itself = true;
        break;
    case Fill::rounded:
        type = "float ";
        break;
    case Fill::memory:
        is_argument_itself = is_plain(*argument->type);
        type = is_argument_itself ? pointer_to(graph_.array(argument->node))
                                  : spelling_.pointer(Space::global, "void", !graph_.array(argument->node).is_written);
        break;
    case Fill::offset:
        type = spelling_.type(Scalar::i64) + ' ';
        break;
    case Fill::fault:
        type = spelling_.pointer(Space::global, spelling_.type(Scalar::i64));
        break;
    case Fill::pool:
        type = spelling_.pointer(Space::shared, "uint4");
        break;
    case Fill::size:
    case Fill::pool_offset:
        break;
    default:
        wish += std::to_string(slot.axis);
    }
    symbol.name = is_argument_itself ? argument_names_[slot.argument] : names_.like(wish);
    symbol.declaration = type + symbol.name;
    return symbol;
}

const Printer::Symbol &Printer::symbol_of(Id id) {
    Symbol &symbol = array_symbols_[id];
    if (!symbol.name.empty())
        return symbol;
    const Array &array = graph_.array(id);
    const bool is_shared = array.space == Space::shared;
    symbol.name =
        array.argument != no_argument ? argument_names_[array.argument] : give_name(id, is_shared ? "shared" : "own");
    symbol.declaration = pointer_to(array) + symbol.name;
    symbol.function = array.function;
    if (array.argument == no_argument)
        routines_[array.function].declarations.push_back(
            {fmt::format("    {}{} {}[{}];", is_shared ? dialect_.shared_qualifier() : "", element_of(array),
                         symbol.name, graph_[array.size].payload),
             id});
    return symbol;
}

std::string Printer::array_text(Id id) {
    const Array &array = graph_.array(id);
    return array.base == none ? refer(symbol_of(id))
                              : fmt::format("(({}){})", pointer_to(array), array_text(array.base));
}

void Printer::print_body(std::uint32_t function) {
    for (const Id variable : graph_.functions[function].variables)
        if (schedule_.is_used(variable))
            print_definition(variable);
    if (convergence_.passes_function(function) != Convergence::Who::nobody)
        return print_converged_body(function);
    print_items(graph_.functions[function].body);
}

void Printer::emit(const std::string &text, Id node) {
    const std::string lines = text + '\n';
    for (const std::string_view piece : support::split(lines, '\n'))
        finished_.push_back({std::string(piece), node});
    finished_.pop_back();
}

void Printer::emit_function(const std::string &head, std::vector<std::string> parameters, const Routine &routine) {
    for (const Symbol *symbol : routine.borrowed)
        parameters.push_back(symbol->declaration);
    std::string signature = head + '(' + support::join(parameters, ", ") + ") {";
    if (signature.size() > 110)
        signature = head + "(\n    " + support::join(parameters, ",\n    ") + ") {";
    emit(signature, none);
    finished_.insert(finished_.end(), routine.declarations.begin(), routine.declarations.end());
    finished_.insert(finished_.end(), routine.body.begin(), routine.body.end());
    emit("}", none);
}

const Printer::Routine &Printer::routine(std::uint32_t index) {
    Routine &routine = routines_[index];
    if (!routine.name.empty())
        return routine;
    const Function &function = graph_.functions[index];
    routine.name = names_.like(function.name + "_function");
    std::vector<std::string> parameters;
    parameters.reserve(function.inputs.size());
    for (const Id input : function.inputs)
        parameters.push_back(spelling_.type(*graph_[input].type) + ' ' + give_name(input, "p"));
    if (convergence_.passes_function(index) != Convergence::Who::nobody)
        parameters.emplace_back("bool hk_active");
    const std::uint32_t caller = std::exchange(function_, index);
    print_body(index);
    function_ = caller;
    emit_function(std::string(dialect_.function_head()) +
                      (options_.faults.shares_local_arrays ? dialect_.always_inline() : "") +
                      (function.result != nullptr ? spelling_.type(*function.result) : "void") + ' ' + routine.name,
                  std::move(parameters), routine);
    emit("", none);
    return routine;
}

void Printer::print_bounds_check() {
    std::vector<std::string> tests;
    for (std::uint32_t dimension = 0; dimension != graph_.ids.rank; ++dimension)
        tests.push_back(work_item(WorkItem::global_id, dimension, graph_.index_type->scalar) +
                        " >= " + symbol_of(Slot{no_argument, Fill::id_count, dimension}).name);
    line(tests.size() == 1 ? "if (" + tests[0] + ')' : "if ((" + support::join(tests, ") | (") + "))", none);
    line("    return;", none);
}

void Printer::bind_array(const Argument &argument, std::uint32_t position) {
    const Array &array = graph_.array(argument.node);
    const auto declare = [&](const std::string &text) { routines_[0].declarations.push_back({"    " + text + ';'}); };
    const Symbol &symbol = symbol_of(argument.node);
    if (argument.kind == Argument::Kind::local) {
        const bool is_first = !slot_symbols_.contains({no_argument, Fill::pool});
        const std::string &pool = symbol_of(Slot{no_argument, Fill::pool}).name;
        if (const std::string memory = dialect_.declare_dynamic_memory(pool); is_first && !memory.empty())
            declare(memory);
        const std::string start =
            is_first ? pool : '(' + pool + " + " + symbol_of(Slot{position, Fill::pool_offset}).name + ')';
        return declare(fmt::format("{} = ({}){}", symbol.declaration, pointer_to(array), start));
    }
    const std::string &memory = symbol_of(Slot{position, Fill::memory}).name;
    const std::string offset = options_.with_offset[position] ? symbol_of(Slot{position, Fill::offset}).name : "";
    if (!is_plain(*argument.type))
        declare(fmt::format("{} = ({}){}{}", symbol.declaration, pointer_to(array), memory,
                            offset.empty() ? "" : " + " + offset));
    else if (!offset.empty())
        declare(memory + " += " + offset);
}

std::vector<std::string> Printer::kernel_parameters() {
    for (std::uint32_t position = 0; position != graph_.arguments.size(); ++position) {
        const Argument &argument = graph_.arguments[position];
        if (argument.kind == Argument::Kind::value)
            symbol_of(Slot{position, Fill::value});
        else if (argument.kind == Argument::Kind::array || argument.kind == Argument::Kind::local)
            bind_array(argument, position);
    }
    std::vector<std::string> parameters;
    for (const auto &[slot, symbol] : slot_symbols_) {
        printed_.parameters.push_back(slot);
        if (slot.fill != Fill::pool || dialect_.declare_dynamic_memory(symbol.name).empty())
            parameters.push_back(symbol.declaration);
    }
    return parameters;
}

Printed Printer::run() {
    if (graph_.has_collective) {
        convergence_ = Convergence(graph_, options_.faults.mixes_up_branches);
    } else if (options_.faults.mixes_up_branches && graph_.has_barrier) {
        early_returns_ = EarlyReturns(graph_);
        extra_barriers_ = ExtraBarriers(graph_, early_returns_);
    }
    if (early_returns_.are_deferred())
        line("volatile bool hk_done = false;", none); // so that the optimiser makes no second path for those that are
    printed_.kernel = names_.like(graph_.functions[0].name + "_kernel");
    for (std::size_t position = 0; position != graph_.arguments.size(); ++position) {
        const std::string &name = graph_.arguments[position].name;
        argument_names_.push_back(names_.like(name.empty() ? "arg" + std::to_string(position) : name));
    }
    if (options_.is_folded)
        print_fold_check();
    if (graph_.ids.has_bounds_check)
        print_bounds_check();
    print_body(0);
    std::vector<std::string> parameters = kernel_parameters();
    emit_function(dialect_.kernel_head() + printed_.kernel, std::move(parameters), routines_[0]);

    if (options_.is_exact)
        printed_.text = dialect_.exact_pragma();
    printed_.text += spelling_.preamble();
    printed_.line_nodes.resize(static_cast<std::size_t>(std::count(printed_.text.begin(), printed_.text.end(), '\n')));
    for (const std::vector<Line> *lines : {&native_preamble_, &finished_})
        for (const Line &next : *lines) {
            (printed_.text += next.text) += '\n';
            printed_.line_nodes.push_back(next.node);
        }

    // A warning about text that the user did not write helps nobody.
    if (graph_.natives.empty())
        printed_.compiler_options.emplace_back("-w");
    if (options_.is_exact)
        printed_.compiler_options.emplace_back(dialect_.exact_option());
    printed_.uses_double = spelling_.uses_double();
    return std::move(printed_);
}

Printed print(const Graph &graph, const PrintOptions &options) {
    return Printer(graph, options).run();
}

} // namespace hotkern::trace
