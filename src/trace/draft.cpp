#include "trace/draft.hpp"

#include "trace/types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

namespace hotkern::trace {

namespace {

std::uint32_t next_trace_serial() {
    static std::atomic<std::uint32_t> last{0};
    return ++last;
}

} // namespace

Draft::Draft(const DraftOptions &options, std::vector<Argument> arguments) : serial_(next_trace_serial()) {
    graph.nodes.reserve(256);
    graph.files.emplace_back(options.where.file);
    line_ = graph.nodes[none].line = options.where.line;
    graph.index_type = &type_of(options.has_wide_index ? Scalar::i64 : Scalar::i32);
    graph.is_checked = options.is_checked;
    graph.checks_division = options.checks_division;
    graph.blocks.emplace_back();
    open_blocks.push_back(1);
    graph.functions.push_back({.name = options.name, .body = current_block()});
    graph.arguments = std::move(arguments);
    for (std::uint32_t position = 0; position != graph.arguments.size(); ++position)
        add_argument(position);
}

void Draft::add_argument(std::uint32_t position) {
    Argument &argument = graph.arguments[position];
    if (argument.kind == Argument::Kind::constant)
        return;
    argument.type = argument.type->kind == TypeKind::untyped ? &type_of(Scalar::u8) : &canonical(*argument.type);
    if (argument.kind == Argument::Kind::value || argument.kind == Argument::Kind::number) {
        argument.node = parameter({position, Fill::value}, *argument.type);
        graph.nodes[argument.node].is_weak = argument.kind == Argument::Kind::number;
        return;
    }
    Array array{argument.kind == Argument::Kind::local ? Space::shared : Space::global, argument.type, position};
    array.size = parameter({position, Fill::size}, *graph.index_type);
    for (std::uint32_t axis = 0; axis != argument.rank; ++axis) {
        array.extents.push_back(argument.rank == 1 ? array.size
                                                   : parameter({position, Fill::extent, axis}, *graph.index_type));
        if (!argument.is_contiguous)
            array.strides.push_back(parameter({position, Fill::stride, axis}, *graph.index_type));
    }
    argument.node = add_array(std::move(array));
}

void Draft::at(const SourceLocation &where) {
    line_ = where.line;
    if (graph.files[file_] == where.file)
        return;
    const auto found = std::find(graph.files.begin(), graph.files.end(), where.file);
    file_ = static_cast<std::uint32_t>(found - graph.files.begin());
    if (found == graph.files.end())
        graph.files.emplace_back(where.file);
}

void Draft::fail(const std::string &problem) const {
    // Whatever goes wrong after a loop was abandoned only follows from that.
    if (failure_)
        throw TraceError(*failure_);
    throw TraceError(location(), problem);
}

void Draft::fail_later(const SourceLocation &where, const std::string &problem) {
    if (!failure_)
        failure_.emplace(where, problem);
}

Id Draft::declare(Node node, Id block, Ids operands) {
    if (failure_ || graph.nodes.size() > max_nodes)
        fail("a traced function may have a million nodes, and this one has more. A host loop is unrolled: write the "
             "long ones as traced loops");
    node.block = block;
    node.file = file_;
    node.line = line_;
    node.first_operand = static_cast<std::uint32_t>(graph.operand_pool.size());
    node.operand_count = static_cast<std::uint32_t>(operands.size());
    graph.operand_pool.insert(graph.operand_pool.end(), operands.begin(), operands.end());
    graph.nodes.push_back(node);
    return static_cast<Id>(graph.nodes.size() - 1);
}

Id Draft::add(Node node, Ids operands) {
    const Id id = declare(node, current_block(), operands);
    graph.blocks[current_block()].items.push_back(id);
    return id;
}

std::uint32_t Draft::keep(std::string_view text) {
    graph.texts.emplace_back(text);
    return static_cast<std::uint32_t>(graph.texts.size() - 1);
}

Id Draft::parameter(const Slot &slot, const Type &type) {
    Id &id = parameters_[slot];
    if (id == none) {
        id = declare({Op::parameter, &type, graph.slots.size()});
        graph.slots.push_back(slot);
    }
    return id;
}

Id Draft::open_block(Id owner) {
    const Block &outer = graph.blocks[current_block()];
    if (outer.depth >= max_nesting)
        fail(fmt::format("branches, loops and calls may nest {} deep, and these go deeper", max_nesting));
    graph.blocks.push_back({.owner = owner, .function = outer.function, .depth = outer.depth + 1});
    open_blocks.push_back(static_cast<Id>(graph.blocks.size() - 1));
    return current_block();
}

void Draft::move_here(const std::vector<Id> &items) {
    for (const Id id : items) {
        graph.nodes[id].block = current_block();
        graph.blocks[current_block()].items.push_back(id);
    }
}

void Draft::note_rebinding(const void *name, Id from, Id to) {
    if (const auto entry = rebound_.try_emplace({current_block(), name}, from).first; entry->second == to)
        rebound_.erase(entry);
}

void Draft::close_block() {
    if (std::ranges::any_of(rebound_, [&](const auto &entry) { return entry.first.first == current_block(); }))
        fail(
            "this traced branch, loop or function swaps or assigns an hk::ArrayRef from outside it, which happens only "
            "once, on the host. Swap twice in each round, or use one array with a first axis of 2 and an hk::Var "
            "as its index");
    graph.blocks[current_block()].is_open = false;
    open_blocks.pop_back();
}

void Draft::append_to(Id block, Callback<void()> record) {
    open_blocks.push_back(block);
    record();
    open_blocks.pop_back();
}

Graph Draft::finish() {
    if (failure_ || open_blocks.size() != 1)
        fail("a branch or a loop was begun and never ended");
    analyse(graph);
    return std::move(graph);
}

} // namespace hotkern::trace
