// The Builder's branches, loops and named functions.

#include "trace/draft.hpp"
#include "trace/types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hotkern::detail {

using trace::Direction;
using trace::Draft;
using trace::Id;
using trace::none;
using trace::Op;

namespace {

void open_body(Draft &draft, Id statement, std::size_t which) {
    const Id body = draft.open_block(statement);
    draft.graph.nodes[statement].bodies[which] = body;
}

bool has_statement(const trace::Graph &graph, Id block) {
    const std::vector<Id> &items = graph.blocks[block].items;
    return std::any_of(items.begin(), items.end(), [&](Id id) { return graph[id].is_statement(); });
}

/// Takes the items after `last` out of its block.
std::vector<Id> cut_after(Draft &draft, Id last) {
    std::vector<Id> &items = draft.graph.blocks[draft.graph[last].block].items;
    const auto first = std::find(items.rbegin(), items.rend(), last).base();
    std::vector<Id> cut(first, items.end());
    items.erase(first, items.end());
    return cut;
}

bool is_positive(const Draft &draft, Id id, unsigned depth = 0) {
    const trace::Node &node = draft.graph[id];
    if (node.op == Op::work_item)
        return node.is(WorkItem::global_size) || node.is(WorkItem::local_size) || node.is(WorkItem::group_count) ||
               node.is(WorkItem::sub_group_count);
    const auto operand_is = [&](std::size_t index) {
        return is_positive(draft, draft.graph.operand(id, index), depth + 1);
    };
    if (depth < 4 && (node.is(Operator::multiply) || node.is(Operator::add)))
        return operand_is(0) && operand_is(1);
    if (depth < 4 && node.op == Op::cast && node.type->size >= 4)
        return operand_is(0);
    return draft.integer_of(id).value_or(0) > 0;
}

/// A type that holds every value of the bounds. A host integer counts by its value.
Scalar counter_type(const Draft &draft, std::span<const Id> bounds, Direction direction) {
    bool is_wide = false;
    bool has_signed = direction == Direction::down;
    bool has_unsigned = false;
    for (const Id bound : bounds) {
        const Type &type = draft.type(bound);
        if (!trace::is_integer(type))
            draft.fail(fmt::format("a range takes integers, not {}", to_string(type)));
        if (const std::optional<std::int64_t> number = draft.integer_of(bound)) {
            is_wide |= *number > INT32_MAX / 2 || *number < INT32_MIN / 2;
            has_signed |= *number < 0;
        } else {
            is_wide |= type.size == 8;
            (trace::is_unsigned(trace::promoted(type.scalar)) ? has_unsigned : has_signed) = true;
        }
    }
    if (has_unsigned && !has_signed)
        return is_wide ? Scalar::u64 : Scalar::u32;
    return is_wide || has_unsigned ? Scalar::i64 : Scalar::i32;
}

/// Whether a function sees the argument itself, rather than a parameter that stands for it.
bool specialises(const trace::Node &node) {
    return node.op == Op::array || (node.is_weak && node.block == none && trace::is_floating(node.type->scalar));
}

/// Gives all of a function's returns one type.
void unify_returns(Draft &draft, std::uint32_t index, const std::vector<Id> &returns) {
    Id widest = none;
    bool has_bare_return = draft.falls_through(draft.graph.functions[index].body);
    for (const Id statement : returns) {
        if (draft.graph[statement].operand_count == 0) {
            has_bare_return = true;
            continue;
        }
        const Id value = draft.graph.operand(statement, 0);
        widest = widest == none ? value
                                : draft.declare({.op = Op::input,
                                                 .type = &draft.common_type(widest, value),
                                                 .is_weak = draft.stay_weak(widest, value)});
    }
    if (widest == none)
        return;
    if (has_bare_return)
        draft.fail(
            fmt::format("the function {} returns a value on some paths only", draft.graph.functions[index].name));
    const Type &type = draft.type(widest);
    draft.graph.functions[index].result = &type;
    draft.graph.functions[index].is_result_weak = draft.graph[widest].is_weak;
    for (const Id statement : returns) {
        const Id block = draft.graph[statement].block;
        const std::vector<Id> unreachable = cut_after(draft, statement);
        draft.graph.blocks[block].items.pop_back();
        draft.append_to(block, [&] {
            const Id value = draft.cast(type, draft.graph.operand(statement, 0));
            draft.graph.operand_pool[draft.graph[statement].first_operand] = value;
            draft.move_here({statement});
            draft.move_here(unreachable);
        });
    }
}

std::uint32_t trace_function(Draft &draft, std::string_view name, const std::vector<Id> &arguments,
                             Callback<Ref(Refs)> body) {
    const auto index = static_cast<std::uint32_t>(draft.graph.functions.size());
    const Id block = draft.open_block(none);
    draft.graph.blocks[block].function = index;
    draft.graph.functions.push_back({.name = std::string(name), .body = block});
    std::vector<Ref> inputs;
    for (Id id : arguments) {
        if (const trace::Node node = draft.graph[id]; id != none && !specialises(node)) {
            id = draft.declare({.op = Op::input, .type = node.type, .is_weak = node.is_weak}, block);
            draft.graph.functions[index].inputs.push_back(id);
        }
        inputs.push_back(draft.ref(id));
    }
    std::vector<Id> returns = std::exchange(draft.returns, {});
    if (const Ref result = body(inputs))
        Builder(draft).return_(result);
    if (draft.current_block() != block)
        draft.fail("a branch or a loop was begun and never ended");
    returns.swap(draft.returns);
    unify_returns(draft, index, returns);
    draft.close_block();
    return index;
}

/// Traces the function again, and returns an earlier trace if that is the same. Then all that was recorded is dropped,
/// so that many calls do not count towards the limit on nodes.
std::uint32_t retrace_function(Draft &draft, Draft::Instances &known, Callback<std::uint32_t()> trace_it) {
    trace::Graph &graph = draft.graph;
    const std::size_t nodes = graph.nodes.size(), operands = graph.operand_pool.size(), blocks = graph.blocks.size(),
                      arrays = graph.arrays.size(), indexings = graph.indexings.size();
    const std::uint32_t fresh = trace_it();
    const auto [found, is_new] = known.by_fingerprint.try_emplace(trace::fingerprint(graph, fresh), fresh);
    if (is_new)
        return fresh;
    graph.nodes.resize(nodes);
    graph.operand_pool.resize(operands);
    graph.blocks.resize(blocks);
    graph.arrays.resize(arrays);
    graph.indexings.resize(indexings);
    graph.functions.resize(fresh);
    for (auto &[key, instances] : draft.instances)
        std::erase_if(instances.by_fingerprint, [&](const auto &entry) { return entry.second >= fresh; });
    return found->second;
}

} // namespace

Ref Builder::begin_if(Ref condition) {
    const Id statement = draft_.add({Op::if_}, {draft_.truth(draft_.value(condition))});
    open_body(draft_, statement, 0);
    return draft_.ref(statement);
}

void Builder::begin_else() {
    const Id statement = draft_.graph.blocks[draft_.current_block()].owner;
    if (draft_.graph[statement].op != Op::if_ || draft_.graph[statement].bodies[1] != none)
        fail("an else must follow its if");
    draft_.close_block();
    open_body(draft_, statement, 1);
}

void Builder::resume_else(Ref first_if) {
    const trace::Graph &graph = draft_.graph;
    Id statement = draft_.use(first_if);
    if (graph[statement].op != Op::if_ || graph[statement].block != draft_.current_block())
        fail("an else must follow its if");
    const std::vector<Id> condition = cut_after(draft_, statement);
    while (graph[statement].bodies[1] != none) {
        const std::vector<Id> &items = graph.blocks[graph[statement].bodies[1]].items;
        if (items.empty() || graph[items.back()].op != Op::if_)
            fail("this if has an else already");
        statement = items.back();
    }
    draft_.open_blocks.push_back(graph[statement].block); // so that the chain counts towards the depth
    open_body(draft_, statement, 1);
    draft_.open_blocks.erase(draft_.open_blocks.end() - 2);
    draft_.move_here(condition);
}

void Builder::begin_loop() {
    open_body(draft_, draft_.add({Op::loop}), 0);
}

Ref Builder::begin_range(Ref begin, Ref end, Ref step) {
    Id bounds[] = {draft_.value(begin), draft_.value(end), draft_.value(step)};
    const std::optional<std::int64_t> stride = draft_.integer_of(bounds[2]);
    if (stride == 0)
        fail("a range's step cannot be zero");
    const Direction direction = is_positive(draft_, bounds[2]) ? Direction::up
                                : stride                       ? Direction::down
                                                               : Direction::unknown;
    const Type &type = type_of(counter_type(draft_, bounds, direction));
    for (Id &bound : bounds)
        bound = draft_.cast(type, bound);
    const Id statement = draft_.add({Op::range, nullptr, 0, static_cast<std::uint8_t>(direction)}, bounds);
    open_body(draft_, statement, 0);
    const Id counter = draft_.declare({Op::counter, &type}, draft_.current_block());
    draft_.graph.nodes[statement].payload = counter;
    return draft_.ref(counter);
}

void Builder::end() {
    if (draft_.graph.blocks[draft_.current_block()].owner == none)
        fail("there is no branch or loop to end");
    draft_.close_block();
}

void Builder::break_unless(Ref condition) {
    draft_.require_loop("break");
    const Id test = draft_.truth(draft_.value(condition));
    if (draft_.integer_of(test) != 1)
        draft_.add({Op::break_unless}, {test});
}

void Builder::break_() {
    draft_.require_loop("break");
    draft_.add({Op::break_});
}

void Builder::continue_() {
    draft_.require_loop("continue");
    draft_.add({Op::continue_});
}

void Builder::return_(Ref value) {
    if (value && draft_.current_function() == 0)
        fail("a kernel returns nothing. Write its results to an array");
    draft_.returns.push_back(value ? draft_.add({Op::return_}, {draft_.value(value)}) : draft_.add({Op::return_}));
}

Ref Builder::choose(Ref condition, Callback<Ref()> if_true, Callback<Ref()> if_false) {
    const Id statement = begin_if(condition).node;
    const Id first = draft_.value(if_true());
    begin_else();
    const Id sides[] = {first, draft_.value(if_false())};
    end();

    const trace::Node branch = draft_.graph[statement];
    const Id test = draft_.graph.operand(statement, 0);
    draft_.graph.blocks[branch.block].items.pop_back();
    if (!has_statement(draft_.graph, branch.bodies[0]) && !has_statement(draft_.graph, branch.bodies[1])) {
        for (const Id body : branch.bodies)
            draft_.move_here(std::exchange(draft_.graph.blocks[body].items, {}));
        const auto is_truth = [&](Id side, int value) {
            return draft_.type(sides[0]).scalar == Scalar::boolean && draft_.type(sides[1]).scalar == Scalar::boolean &&
                   draft_.integer_of(side) == value;
        };
        if (is_truth(sides[1], 0))
            return draft_.ref(draft_.binary(Operator::logical_and, test, sides[0]));
        if (is_truth(sides[0], 1))
            return draft_.ref(draft_.binary(Operator::logical_or, test, sides[1]));
        return draft_.ref(draft_.select(test, sides[0], sides[1]));
    }
    const Id result = draft_.variable(draft_.common_type(sides[0], sides[1]), none);
    draft_.move_here({statement});
    for (std::size_t side = 0; side != 2; ++side)
        draft_.append_to(branch.bodies[side], [&] { draft_.store(result, sides[side]); });
    return draft_.ref(draft_.weaken(draft_.load(result), draft_.stay_weak(sides[0], sides[1])));
}

Ref Builder::call(std::uint64_t identity, std::string_view name, Refs arguments, Callback<Ref(Refs)> body,
                  bool may_change) {
    std::vector<std::uint64_t> key{identity};
    std::vector<Id> all;
    std::vector<Id> operands;
    for (const Ref argument : arguments) {
        if (!argument) {
            all.push_back(none);
            continue;
        }
        all.push_back(kind(argument) == RefKind::array ? argument.node : draft_.value(argument));
        const trace::Node &node = draft_.graph[all.back()];
        key.push_back(reinterpret_cast<std::uintptr_t>(node.type) + node.is_weak);
        key.push_back(specialises(node) ? static_cast<std::uint64_t>(node.op) : UINT64_MAX);
        key.push_back(specialises(node) ? node.payload : 0);
        if (!specialises(node))
            operands.push_back(all.back());
    }
    Draft::Instances &known = draft_.instances[key];
    if (known.is_being_traced)
        fail(fmt::format("the function {} calls itself, which a device cannot do. Write it as a loop", name));
    const auto trace_it = [&] {
        const SourceLocation where = draft_.location();
        const std::string file = where.file;
        known.is_being_traced = true;
        const std::uint32_t traced = trace_function(draft_, name, all, body);
        known.is_being_traced = false;
        at({file.c_str(), where.line});
        return traced;
    };
    if (!may_change && known.by_fingerprint.empty())
        known.by_fingerprint.emplace("", trace_it());
    const std::uint32_t index =
        may_change ? retrace_function(draft_, known, trace_it) : known.by_fingerprint.begin()->second;

    const trace::Function &function = draft_.graph.functions[index];
    if (function.has_effects)
        draft_.note_effect();
    else if (function.result == nullptr)
        return {};
    const Op op = function.has_effects ? Op::call : Op::pure_call;
    const Id result = draft_.add({op, function.result, index, 0, function.is_result_weak}, operands);
    return function.result != nullptr ? draft_.ref(result) : Ref{};
}

} // namespace hotkern::detail
