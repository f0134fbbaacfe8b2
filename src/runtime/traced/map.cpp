#include "runtime/traced/map.hpp"

#include "runtime/traced/elements.hpp"
#include "trace/draft.hpp"

#include <hotkern/trace/control.hpp>

#include <algorithm>

namespace hotkern {

namespace runtime {

int map_lanes(const trace::Graph &plain) {
    // A longer function is not bound by memory, and its copies would only slow the compile.
    constexpr std::size_t most_copied_nodes = 4000;
    std::size_t largest = 1;
    for (const trace::Argument &argument : plain.arguments)
        if (argument.kind == trace::Argument::Kind::array) {
            if (!argument.is_contiguous || !trace::is_scalar(*argument.type))
                return 1;
            largest = std::max<std::size_t>(largest, argument.type->size);
        }
    // A function that can tell which work-item runs it must have one for each element.
    const auto asks_for_id = [](const trace::Node &node) { return node.op == trace::Op::work_item; };
    const auto ends_work_item = [&](const trace::Node &node) {
        return node.op == trace::Op::return_ && plain.blocks[node.block].function == 0;
    };
    if (plain.reports_faults() || !plain.ids.has_bounds_check || plain.ids.knows_groups ||
        std::ranges::count_if(plain.nodes, asks_for_id) != 1 || std::ranges::any_of(plain.nodes, ends_work_item))
        return 1;
    std::size_t lanes = widest_access / largest;
    while (lanes != 1 && lanes * plain.nodes.size() > most_copied_nodes)
        lanes /= 2;
    return static_cast<int>(lanes);
}

std::vector<trace::Argument> vectorised_arguments(std::vector<trace::Argument> arguments, int lanes) {
    arguments[0].alignment = lanes * std::max<std::uint32_t>(arguments[0].type->size, 1);
    return arguments;
}

std::size_t map_work_items(detail::TracedArguments arguments, int lanes, const DeviceInfo &device) {
    const std::size_t count = view_given(arguments[0])->size;
    return are_aligned(arguments, device) ? count / lanes + count % lanes : count;
}

} // namespace runtime

void detail::record_map(Refs arguments, Callback<Ref(Refs)> function, const SourceLocation &where) {
    const ArrayRef out(arguments[0]);
    const Refs inputs = arguments.subspan(1);
    const auto one_element = [&](const Expr &index) {
        const Expr value(function(runtime::load_lanes(inputs, index, 1)[0]));
        out[{index, where}] = Operand(value, where);
    };
    const Expr id = global_id(0, where);
    const auto lanes = static_cast<int>(builder().draft().graph.arguments[0].alignment / out.type().size);
    if (lanes <= 1)
        return one_element(id);

    const Expr saved = out.size() - global_size();
    const auto one_vector = [&] {
        std::vector<Ref> values;
        for (const std::vector<Ref> &items : runtime::load_lanes(inputs, id, lanes))
            values.push_back(function(items)); // NOLINT(performance-inefficient-vector-operation)
        runtime::store_lanes(out, id, values, where);
    };
    // Each vector saves lanes - 1 work-items.
    if_(id < saved / (lanes - 1), one_vector).else_([&] { one_element(id + saved); });
}

} // namespace hotkern
