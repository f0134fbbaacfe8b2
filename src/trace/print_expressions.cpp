// Spelling an operand can give out names, so no two are spelled within one C++ expression, whose order is not fixed.

#include "trace/printer.hpp"

#include "trace/types.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::trace {

const char *Printer::symbol_of(Operator op) {
    static constexpr const char *symbols[] = {
        "+",  "-",  "*", "/",  "%", nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, "&", "|", "^",
        "<<", ">>", "<", "<=", ">", ">=",    "==",    "!=",    "&&",    "||",    "-",     "~", "!"};
    static_assert(std::size(symbols) == static_cast<std::size_t>(Operator::logical_not) + 1);
    return symbols[static_cast<std::size_t>(op)];
}

std::string Printer::text(Id id, Binding needed) {
    if (!words_[id].empty() && graph_[id].op != Op::array)
        return words_[id];
    Binding binding = Binding::postfix;
    std::string spelled = spell(id, binding);
    return binding < needed ? '(' + spelled + ')' : spelled;
}

std::string Printer::list(std::span<const Id> ids) {
    std::string joined;
    for (const Id id : ids)
        (joined += joined.empty() ? "" : ", ") += text(id);
    return joined;
}

bool Printer::is_plain_real_test(Id id) const {
    const Node &node = graph_[id];
    if (node.is_given() || schedule_.is_named(id) || node.is_statement())
        return node.type->scalar != Scalar::boolean;
    const bool is_real_arithmetic =
        node.op == Op::binary && is_floating(graph_[graph_.operand(id, 0)].type->scalar) && !node.is(Operator::divide);
    const std::span<const Id> operands = graph_.operands(id);
    return (is_real_arithmetic || node.op == Op::load || node.op == Op::lane || node.op == Op::member) &&
           std::all_of(operands.begin(), operands.end(), [&](Id operand) { return is_plain_real_test(operand); });
}

std::string Printer::spell_binary(Id id, Binding &binding) {
    using enum detail::Operator;
    const auto op = static_cast<Operator>(graph_[id].variant);
    const char *symbol = symbol_of(op);
    if (symbol == nullptr) {
        const std::string function = op == power ? spelling_.integer_power(graph_[id].type->scalar)
                                     : op == min ? "min"
                                                 : "max";
        return function + '(' + list(graph_.operands(id)) + ')';
    }
    // Beyond what C needs, there are parentheses wherever people misremember its order.
    const auto spelled = [&](Binding own, Binding left, Binding right) {
        binding = own;
        std::string result = text(graph_.operand(id, 0), left);
        ((result += ' ') += symbol) += ' ';
        return result += text(graph_.operand(id, 1), right);
    };
    if (op <= subtract)
        return spelled(Binding::sum, Binding::sum, Binding::product);
    if (op <= remainder)
        return spelled(Binding::product, Binding::product, Binding::prefix);
    if (op <= shift_right)
        return spelled(Binding::bits, Binding::prefix, Binding::prefix);
    if (op <= not_equal)
        return spelled(Binding::comparison, Binding::sum, Binding::sum);
    if (dialect_.branches_around_tests() && is_plain_real_test(graph_.operand(id, 1))) {
        symbol = symbol_of(op == logical_and ? bit_and : bit_or);
        return spelled(Binding::bits, Binding::prefix, Binding::prefix);
    }
    if (op == logical_and)
        return spelled(Binding::both, Binding::both, Binding::comparison);
    return spelled(Binding::either, graph_[graph_.operand(id, 0)].is(op) ? Binding::either : Binding::comparison,
                   Binding::comparison);
}

std::string Printer::spell_element(Id id) {
    const Array &array = graph_.array(graph_.operand(id, 0));
    const std::string memory = array_text(graph_.operand(id, 0));
    if (graph_[id].operand_count == 2)
        return memory + '[' + text(graph_.operand(id, 1)) + ']';
    const std::string test = text(graph_.operand(id, 2), Binding::either);
    const std::string offset = text(graph_.operand(id, 1), Binding::product);
    if (array.space != Space::global)
        return fmt::format("{}[{} ? {} : 0]", memory, test, offset);
    const std::string &fault = refer(symbol_of(Slot{no_argument, Fill::fault}));
    return fmt::format("(*({} ? {} + {} : ({})({} + {})))", test, memory, offset, pointer_to(array), fault,
                       first_spare_word);
}

std::string Printer::spell_work_item(Id id, Binding &binding) {
    const Node &node = graph_[id];
    if (const auto what = static_cast<WorkItem>(node.variant); what >= WorkItem::sub_group_id)
        return spelling_.sub_group_number(what);
    const auto dimension = static_cast<std::uint32_t>(node.payload);
    std::string own = work_item(static_cast<WorkItem>(node.variant), dimension, node.type->scalar);
    if (node.is(WorkItem::global_size) && graph_.ids.has_bounds_check && dimension < graph_.ids.rank)
        return "min(" + own + ", " + refer(symbol_of(Slot{no_argument, Fill::id_count, dimension})) + ')';
    const bool has_offset = node.is(WorkItem::global_id) && options_.has_id_offset;
    binding = has_offset ? Binding::sum : Binding::prefix;
    return has_offset ? own + " + " + refer(symbol_of(Slot{no_argument, Fill::id_offset, dimension})) : own;
}

std::string Printer::spell_call(Id id) {
    return spell_call(id, graph_[id].operand_count != 0 ? std::vector{list(graph_.operands(id))}
                                                        : std::vector<std::string>{});
}

std::string Printer::spell_call(Id id, std::vector<std::string> arguments) {
    const Routine &callee = routine(static_cast<std::uint32_t>(graph_[id].payload));
    if (callee.is_converged)
        arguments.emplace_back(is_active());
    for (const Symbol *symbol : callee.borrowed)
        arguments.push_back(refer(*symbol));
    return callee.name + '(' + support::join(arguments, ", ") + ')';
}

std::string Printer::spell(Id id, Binding &binding) {
    const Node &node = graph_[id];
    const Id first = node.operand_count != 0 ? graph_.operand(id, 0) : none;
    switch (node.op) {
    case Op::constant: {
        std::string number = spelling_.constant(node.type->scalar, node.payload);
        binding = number[0] == '-' || number[0] == '(' ? Binding::prefix : Binding::postfix;
        return number;
    }
    case Op::parameter:
        return refer(symbol_of(graph_.slots[node.payload]));
    case Op::array:
        return array_text(id);
    case Op::element:
        return spell_element(id);
    case Op::member:
        return text(first, Binding::postfix) + '.' + safe_name(graph_[first].type->members[node.payload].name);
    case Op::lane:
        return text(first, Binding::postfix) + '.' + Spelling::lane(*graph_[first].type, node.payload);
    case Op::subscript: {
        const std::string member = text(first, Binding::postfix);
        return member + '[' + text(graph_.operand(id, 1)) + ']';
    }
    case Op::words: {
        const Array &array = graph_.array(graph_.operand(first, 0));
        const std::string type = spelling_.aliasing_type(*node.type);
        const bool may_be_read_again = options_.faults.reads_again && graph_.has_barrier && array.is_written;
        const std::string pointer =
            spelling_.pointer(array.space, (may_be_read_again ? "volatile " : "") + type, !array.is_written);
        return fmt::format("(*({})&{})", pointer, text(first, Binding::postfix));
    }
    case Op::is_aligned:
        binding = Binding::comparison;
        return fmt::format("((size_t)&{} & {}) == 0", text(first, Binding::postfix), node.payload - 1);
    case Op::load:
        return text(first);
    case Op::unary: {
        binding = Binding::prefix;
        const std::string operand = text(first, Binding::prefix);
        return symbol_of(static_cast<Operator>(node.variant)) + (operand[0] == '-' ? '(' + operand + ')' : operand);
    }
    case Op::binary:
        return spell_binary(id, binding);
    case Op::math:
        if (Spelling::has_recipe(graph_.texts[node.payload])) {
            const std::string function = spelling_.recipe(graph_.texts[node.payload], node.type->scalar);
            return function + '(' + list(graph_.operands(id)) + ')';
        }
        return dialect_.math(graph_.texts[node.payload], graph_[first].type->scalar) + '(' + list(graph_.operands(id)) +
               ')';
    case Op::select: {
        binding = Binding::conditional;
        std::string result = text(first, Binding::either);
        (result += " ? ") += text(graph_.operand(id, 1), Binding::either);
        return (result += " : ") += text(graph_.operand(id, 2), Binding::conditional);
    }
    case Op::cast: {
        const Scalar from = graph_[first].type->scalar;
        if (is_half(from) || is_half(node.type->scalar)) {
            const std::string function = spelling_.half_conversion(node.type->scalar, from);
            return function + '(' + text(first) + ')';
        }
        if (options_.faults.widens_sums && node.type == &type_of(Scalar::i32) && graph_[first].op != Op::constant &&
            (from == Scalar::u32 || from == Scalar::i64 || from == Scalar::u64))
            return spelling_.opaque_int() + '(' + text(first) + ')';
        binding = Binding::prefix;
        const std::string operand = text(first, Binding::prefix);
        return '(' + spelling_.type(*node.type) + ')' + operand;
    }
    case Op::bit_cast:
        binding = Binding::prefix;
        return spelling_.bit_cast(node.type->scalar, graph_[first].type->scalar, text(first));
    case Op::compose: {
        binding = Binding::prefix;
        const std::string lanes = list(graph_.operands(id));
        return dialect_.compose(spelling_.type(*node.type), lanes);
    }
    case Op::work_item:
        return spell_work_item(id, binding);
    case Op::in_bounds: {
        const std::string operands = list(graph_.operands(id));
        printed_.check_nodes.push_back(id);
        const std::string &fault = refer(symbol_of(Slot{no_argument, Fill::fault}));
        return fmt::format("{}({}, {}, {})", spelling_.bounds_check(), fault, printed_.check_nodes.size(), operands);
    }
    default:
        return spell_call(id);
    }
}

} // namespace hotkern::trace
