// Telling whether two traces of a named function are the same.

#include "trace/draft.hpp"

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace hotkern::trace {

namespace {

class Fingerprinter {
public:
    explicit Fingerprinter(const Graph &graph) : graph_(graph) {}

    void add_function(std::uint32_t index) {
        const auto [known, is_new] = functions_.try_emplace(index, functions_.size());
        add(known->second);
        if (!is_new)
            return;
        const Function &function = graph_.functions[index];
        add(function.name);
        for (const Id input : function.inputs)
            number(input);
        add_block(function.body);
    }

    std::string bytes;

private:
    void add(std::uint64_t word) { bytes.append(reinterpret_cast<const char *>(&word), sizeof word); }

    void add(std::string_view text) {
        add(text.size());
        bytes += text;
    }

    /// Nodes are numbered as they are met.
    std::uint64_t number(Id id) { return numbers_.try_emplace(id, numbers_.size()).first->second; }

    void add_operand(Id id) {
        const Node &node = graph_[id];
        add(static_cast<std::uint64_t>(node.op));
        add(reinterpret_cast<std::uintptr_t>(node.type));
        if (node.op == Op::constant || node.op == Op::parameter)
            return add(node.payload);
        if (node.op != Op::array)
            return add(number(id));
        const Array &array = graph_.array(id);
        if (array.base != none)
            return add_operand(array.base);
        // An array from outside is itself. One of the function's own is known by its kind and size.
        const bool is_own =
            node.block != none && graph_.blocks[node.block].function != 0 && !graph_.blocks[node.block].is_open;
        add(is_own ? number(id) : ~std::uint64_t{id});
        add(static_cast<std::uint64_t>(array.space));
        add_operand(array.size);
    }

    void add_block(Id block) {
        add(graph_.blocks[block].items.size());
        for (const Id id : graph_.blocks[block].items) {
            const Node &node = graph_[id];
            add_operand(id);
            add(node.variant);
            add(node.operand_count);
            for (const Id operand : graph_.operands(id))
                add_operand(operand);
            add_payload(node);
            for (const Id body : node.bodies)
                if (body != none)
                    add_block(body);
        }
    }

    void add_payload(const Node &node) {
        if (node.op == Op::math || node.op == Op::print)
            add(graph_.texts[node.payload]);
        else if (node.op == Op::call || node.op == Op::pure_call)
            add_function(static_cast<std::uint32_t>(node.payload));
        else if (node.op == Op::range)
            add(number(static_cast<Id>(node.payload)));
        else if (node.op == Op::native)
            for (const std::string_view text : texts_of(graph_.natives[node.payload]))
                add(text);
        else if (node.op != Op::in_bounds)
            add(node.payload);
    }

    const Graph &graph_;
    std::map<Id, std::uint64_t> numbers_;
    std::map<std::uint32_t, std::uint64_t> functions_;
};

} // namespace

std::string fingerprint(const Graph &graph, std::uint32_t function) {
    Fingerprinter printer(graph);
    printer.add_function(function);
    return std::move(printer.bytes);
}

} // namespace hotkern::trace
