// Telling whether two traces of a kernel or a named function are the same.

#include "trace/draft.hpp"

#include <cstdint>
#include <initializer_list>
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

    /// As it lies in memory, since the same run of the host's code gives each node the same number.
    void add_graph() {
        bytes.reserve(128 * graph_.nodes.size());
        add_each(graph_.nodes, [&](const Node &node) {
            add({static_cast<std::uint64_t>(node.op), address_of(node.type), node.payload, node.variant, node.is_weak,
                 node.is_place, node.bodies[0], node.bodies[1], node.operand_count, node.file, node.line, node.name});
        });
        add_ids(graph_.operand_pool);
        add_each(graph_.blocks, [&](const Block &block) {
            add({block.owner, block.function, block.is_open});
            add_ids(block.items);
        });
        add_each(graph_.functions, [&](const Function &function) {
            add(function.name);
            add({function.body, address_of(function.result)});
            add_ids(function.inputs);
            add_ids(function.variables);
        });
        add_each(graph_.arrays, [&](const Array &array) {
            add({static_cast<std::uint64_t>(array.space), array.argument, array.base, array.size, array.is_written});
            add_ids(array.extents);
            add_ids(array.strides);
        });
        add_each(graph_.slots, [&](const Slot &slot) {
            add({slot.argument, static_cast<std::uint64_t>(slot.fill), slot.axis});
        });
        add_each(graph_.indexings, [&](const Indexing &each) { add({each.element, each.index, each.extent}); });
        add_each(graph_.fixed_extents, [&](const FixedExtent &each) { add({each.argument, each.axis, each.size}); });
        add_each(graph_.natives, [&](const NativeCode &code) { add_texts(texts_of(code)); });
        add_texts(graph_.checks);
        add_texts(graph_.texts);
        add_texts(graph_.files);
    }

    std::string bytes;

private:
    static std::uint64_t address_of(const Type *type) { return reinterpret_cast<std::uintptr_t>(type); }

    template <class Items, class Add>
    void add_each(const Items &items, const Add &add_one) {
        add(items.size());
        for (const auto &item : items)
            add_one(item);
    }

    template <class Texts>
    void add_texts(const Texts &texts) {
        add_each(texts, [&](std::string_view text) { add(text); });
    }

    void add_ids(Ids ids) { add(std::string_view(reinterpret_cast<const char *>(ids.data()), ids.size_bytes())); }

    void add(std::initializer_list<std::uint64_t> words) {
        bytes.append(reinterpret_cast<const char *>(words.begin()), words.size() * sizeof(std::uint64_t));
    }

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
        add(address_of(node.type));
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
            add_texts(texts_of(graph_.natives[node.payload]));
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

std::string fingerprint(const Graph &graph) {
    Fingerprinter printer(graph);
    printer.add_graph();
    return std::move(printer.bytes);
}

} // namespace hotkern::trace
