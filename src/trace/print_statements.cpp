#include "trace/printer.hpp"

#include "trace/types.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hotkern::trace {

namespace {

/// In the order of WorkItem.
constexpr const char *work_item_names[] = {"global_", "local_", "group_", "global_size_", "local_size_", "groups_"};

} // namespace

void Printer::line(const std::string &text, Id node) {
    Routine &routine = routines_[function_];
    if (printed_.first_double == none && spelling_.uses_double())
        printed_.first_double = node;
    std::size_t start = 0;
    do {
        const std::size_t end = std::min(text.find('\n', start), text.size());
        routine.body.push_back({std::string(4 * routine.depth, ' ').append(text, start, end - start), node});
        start = end + 1;
    } while (start <= text.size());
}

const std::string &Printer::give_name(Id id, const char *prefix) {
    const std::string &wish = graph_.texts[graph_[id].name];
    return words_[id] = wish.empty() ? names_.numbered(prefix) : names_.like(wish);
}

Id Printer::first_statement(Id block) const {
    const std::vector<Id> &items = graph_.blocks[block].items;
    const auto found = std::find_if(items.begin(), items.end(), [&](Id id) { return graph_[id].is_statement(); });
    return found != items.end() ? *found : none;
}

void Printer::print_items(Id block, Id skipped) {
    if (const Routine &routine = routines_[function_]; routine.is_converged && routine.wait_label.empty()) {
        std::vector<Id> statements = graph_.statements_of(block);
        std::erase(statements, skipped);
        return print_converged(statements);
    }
    for (const Id id : graph_.blocks[block].items)
        if (graph_[id].is_statement() && id != skipped) {
            if (extra_barriers_.before(id))
                line(dialect_.barrier(), id);
            if (early_returns_.are_deferred() && function_ == 0 && skip_label_.empty()) {
                print_unless_done(id);
            } else {
                print_names(id);
                print_statement(id);
            }
            if (extra_barriers_.after(id))
                line(dialect_.barrier(), id);
        }
}

// A jump past declarations is valid C, and keeps each name in scope for the code after the next barrier.
void Printer::print_unless_done(Id id) {
    std::vector<Id> skipped;
    for (const Id named : schedule_.names_before(id))
        if (early_returns_.is_uniform(named))
            print_definition(named);
        else
            skipped.push_back(named);
    const bool is_uniform = early_returns_.is_uniform(id);
    if (!is_uniform || !skipped.empty()) {
        skip_label_ = names_.numbered("hk_next");
        line("if (hk_done) goto " + skip_label_ + ';', id);
        for (const Id named : skipped)
            print_definition(named);
        if (!is_uniform)
            print_statement(id);
        line(std::exchange(skip_label_, "") + ":;", id);
    }
    if (is_uniform)
        print_statement(id);
}

void Printer::print_nested(Id block, Id skipped) {
    ++routines_[function_].depth;
    print_items(block, skipped);
    --routines_[function_].depth;
}

void Printer::print_names(Id id, std::size_t side) {
    for (const Id named : schedule_.names_before(id, side))
        print_definition(named);
}

void Printer::print_definition(Id id) {
    const Node &node = graph_[id];
    if (schedule_.is_branch(id))
        return print_branching_value(id);
    if (!words_[id].empty()) { // it was declared ahead, as zero
        Binding binding{};
        if (node.op != Op::variable || node.operand_count != 0)
            line(words_[id] + " = " + (node.op == Op::variable ? text(graph_.operand(id, 0)) : spell(id, binding)) +
                     ';',
                 id);
        return;
    }
    const std::string type = spelling_.type(*node.type);
    if (node.op == Op::variable) {
        const std::string value = node.operand_count != 0 ? text(graph_.operand(id, 0)) : spelling_.zero(*node.type);
        return line(type + ' ' + give_name(id, "v") + " = " + value + ';', id);
    }
    Binding binding{};
    const std::string value = spell(id, binding);
    if (node.op == Op::work_item && node.name == 0 && node.variant < std::size(work_item_names))
        words_[id] = names_.like(work_item_names[node.variant] + std::string(1, "xyz"[node.payload]));
    else
        give_name(id, "t");
    line("const " + type + ' ' + words_[id] + " = " + value + ';', id);
}

void Printer::print_branching_value(Id id) {
    const Node &node = graph_[id];
    const std::string condition = text(graph_.operand(id, 0));
    const bool is_declared = !words_[id].empty();
    const std::string &name = is_declared ? words_[id] : give_name(id, "t");
    const auto print_side = [&](std::size_t side) {
        ++routines_[function_].depth;
        print_names(id, side);
        line(name + " = " + text(graph_.operand(id, side + 1)) + ';', id);
        --routines_[function_].depth;
    };
    if (node.op == Op::select) {
        if (!is_declared)
            line(spelling_.type(*node.type) + ' ' + name + ';', id);
        line("if (" + condition + ") {", id);
        print_side(0);
        line("} else {", id);
        print_side(1);
    } else {
        line((is_declared ? "" : "bool ") + name + " = " + condition + ';', id);
        line((node.is(Operator::logical_and) ? "if (" : "if (!") + name + ") {", id);
        print_side(0);
    }
    line("}", id);
}

void Printer::print_effect(Id id, const std::string &effect) {
    if (graph_[id].type == nullptr || !schedule_.is_used(id))
        return line(effect + ';', id);
    if (!words_[id].empty())
        return line(words_[id] + " = " + effect + ';', id);
    const std::string type = spelling_.type(*graph_[id].type);
    line("const " + type + ' ' + give_name(id, "t") + " = " + effect + ';', id);
}

void Printer::print_store(Id id) {
    const Id place = graph_.operand(id, 0);
    const Id value = graph_.operand(id, 1);
    const std::string target = text(place);
    const Node &node = graph_[value];
    if (node.op == Op::binary && !schedule_.is_named(value))
        if (const char *const symbol = symbol_of(static_cast<Operator>(node.variant));
            symbol != nullptr && static_cast<Operator>(node.variant) < Operator::less) {
            const Id left = graph_.operand(value, 0);
            if (graph_[left].op == Op::load && graph_.operand(left, 0) == place && !schedule_.is_named(left))
                return line(target + ' ' + symbol + "= " + text(graph_.operand(value, 1)) + ';', id);
        }
    line(target + " = " + text(value) + ';', id);
}

void Printer::print_if(Id id) {
    line("if (" + text(graph_.operand(id, 0)) + ") {", id);
    for (;;) {
        print_nested(graph_[id].bodies[0]);
        const Id otherwise = graph_[id].bodies[1];
        const Id next = first_statement(otherwise);
        if (next == none)
            break;
        if (graph_[next].op != Op::if_ || next != graph_.blocks[otherwise].items.back() ||
            !schedule_.names_before(next).empty() || extra_barriers_.before(next) || early_returns_.are_deferred() ||
            graph_.has_collective) {
            line("} else {", id);
            print_nested(otherwise);
            break;
        }
        id = next;
        line("} else if (" + text(graph_.operand(id, 0)) + ") {", id);
    }
    line("}", id);
}

void Printer::print_loop(Id id) {
    const Id first = first_statement(graph_[id].bodies[0]);
    const bool has_head = graph_[first].op == Op::break_unless && schedule_.names_before(first).empty();
    line(has_head ? "while (" + text(graph_.operand(first, 0)) + ") {" : "for (;;) {", id);
    print_loop_body(id, has_head ? first : none);
}

void Printer::print_loop_body(Id loop, Id skipped) {
    const unsigned outer = std::exchange(routines_[function_].loop_end, 0);
    print_nested(graph_[loop].bodies[0], skipped);
    routines_[function_].loop_end = outer;
    line("}", loop);
}

std::string Printer::range_test(Id range, const std::string &counter, const std::string &end,
                                const std::string &step) const {
    const auto direction = static_cast<Direction>(graph_[range].variant);
    return direction == Direction::unknown
               ? fmt::format("{2} > 0 ? {0} < {1} : {2} < 0 && {0} > {1}", counter, end, step)
               : counter + (direction == Direction::up ? " < " : " > ") + end;
}

void Printer::print_range(Id id) {
    const Node &node = graph_[id];
    const auto counter = static_cast<Id>(node.payload);
    const std::string begin = text(graph_.operand(id, 0));
    const std::string end = text(graph_.operand(id, 1));
    const std::string step = text(graph_.operand(id, 2));
    const std::string &name = give_name(counter, "i");
    const std::string test = range_test(id, name, end, step);
    line(fmt::format("for ({0} {1} = {2}; {3}; {1} += {4}) {{", spelling_.type(*graph_[counter].type), name, begin,
                     test, step),
         id);
    print_loop_body(id);
}

void Printer::print_atomic(Id id) {
    const auto op = static_cast<Atomic>(graph_[id].variant);
    const Id place = graph_.operand(id, 0);
    const Scalar type = graph_[place].type->scalar;
    const Space space = graph_.array(graph_.operand(graph_.root(place), 0)).space;
    if (op < Atomic::load) {
        const std::string function = spelling_.atomic(op, type, space);
        return print_effect(id, function + "(&" + list(graph_.operands(id)) + ')');
    }
    const std::string pointer = spelling_.pointer(space, "volatile " + spelling_.type(type), op == Atomic::load);
    const std::string access = fmt::format("*({})&{}", pointer, text(place));
    print_effect(id, op == Atomic::load ? access : access + " = " + text(graph_.operand(id, 1)));
}

std::string Printer::native_text(Id id) {
    const NativeCode &native = graph_.natives[graph_[id].payload];
    const std::string &code = dialect_.code_of(native);
    if (code.empty())
        throw TraceError(graph_.location(id), fmt::format("this native code has no text for {}: give .{}",
                                                          dialect_.title(), dialect_.name()));
    if (const std::string &preamble = dialect_.preamble_of(native); preambles_.insert(preamble).second)
        for (const std::string_view piece : support::split(preamble, '\n'))
            native_preamble_.push_back({std::string(piece), id});

    std::string filled;
    for (std::size_t at = 0; at != code.size();) {
        if (code[at] != '$' || !support::is_digit(code[at + 1])) {
            filled += code[at++];
            continue;
        }
        std::size_t position = 0;
        while (support::is_digit(code[++at]))
            position = std::min<std::size_t>(10 * position + static_cast<std::size_t>(code[at] - '0'), 1'000'000);
        if (position >= graph_[id].operand_count)
            throw TraceError(graph_.location(id),
                             fmt::format("this native code uses ${}, and it has {} arguments, counted from 0", position,
                                         graph_[id].operand_count));
        filled += text(graph_.operand(id, position), Binding::postfix);
    }
    return filled;
}

std::string Printer::printf_text(Id id) {
    std::string call = "printf(\"";
    for (const char c : graph_.texts[graph_[id].payload]) {
        const auto code = static_cast<unsigned char>(c);
        if (c == '\1')
            call += dialect_.long_modifier();
        else if (c == '\n')
            call += "\\n";
        else if (code < ' ' || code > '~' || c == '"' || c == '\\' || c == '?')
            call += fmt::format("\\{:03o}", code);
        else
            call += c;
    }
    return call + (graph_[id].operand_count != 0 ? "\", " : "\"") + list(graph_.operands(id)) + ')';
}

void Printer::print_statement(Id id) {
    const Node &node = graph_[id];
    if (node.op >= Op::break_unless && print_as_wait(id))
        return;
    switch (node.op) {
    case Op::store:
        return print_store(id);
    case Op::atomic:
        return print_atomic(id);
    case Op::fence:
        return line(spelling_.recipe(node.variant != 0 ? "fence" : "group_fence") + "();", id);
    case Op::call:
        return print_effect(id, spell_call(id));
    case Op::native:
        return print_effect(id, native_text(id));
    case Op::print:
        return print_effect(id, printf_text(id));
    case Op::barrier:
        return line(dialect_.barrier(), id);
    case Op::if_:
        return print_if(id);
    case Op::loop:
        return print_loop(id);
    case Op::range:
        return print_range(id);
    case Op::break_unless:
        return line("if (!" + text(graph_.operand(id, 0), Binding::prefix) + ")\n    break;", id);
    case Op::break_:
        return line("break;", id);
    case Op::continue_:
        return line("continue;", id);
    default:
        if (early_returns_.is_deferred(id))
            return line("hk_done = true;\ngoto " + skip_label_ + ';', id);
        return line(node.operand_count != 0 ? "return " + text(graph_.operand(id, 0)) + ';' : "return;", id);
    }
}

} // namespace hotkern::trace
