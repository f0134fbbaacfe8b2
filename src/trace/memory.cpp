// Variables, arrays, their parts, and reading and writing them.

#include "trace/draft.hpp"
#include "trace/types.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::trace {

namespace {

/// A struct's complex member is aligned like one of its parts, as on the host, so it moves a part at a time.
bool is_loose_complex(const Node &node) {
    return node.type->kind == TypeKind::complex && node.open_ranks == 0 &&
           (node.op == Op::member || node.op == Op::subscript);
}

Id tighten(Draft &draft, Id id) {
    if (!is_loose_complex(draft.graph[id]) || draft.graph[id].is_place)
        return id;
    const Id parts[] = {draft.lane(id, 0), draft.lane(id, 1)};
    return draft.compose(draft.type(id), parts);
}

Id integer_index(Draft &draft, Id index) {
    if (!is_integer(draft.type(index)))
        draft.fail(fmt::format("an index must be an integer, not {}. Cast it", draft.type_name(index)));
    return index;
}

/// Refuses what is known to be out of bounds. In checked mode it returns the test for the rest.
Id bounds_test(Draft &draft, Id index, Id extent, Callback<std::string()> what) {
    const std::optional<std::int64_t> number = draft.integer_of(index);
    const std::optional<std::int64_t> limit = draft.integer_of(extent);
    if (number && *number < 0)
        draft.fail(fmt::format("index {} is out of bounds for {}: indices start at 0", *number, what()));
    if (number && limit && *number >= *limit)
        draft.fail(fmt::format("index {} is out of bounds for {}, whose size is {}", *number, what(), *limit));
    if (!draft.graph.is_checked || (number && limit))
        return none;
    return draft.check(index, extent, what());
}

/// `a * b` or `a + b`, without what is plainly needless.
Id index_arithmetic(Draft &draft, Operator op, Id a, Id b) {
    const std::optional<std::int64_t> left = draft.integer_of(a);
    const std::optional<std::int64_t> right = draft.integer_of(b);
    const std::int64_t neutral = op == Operator::multiply ? 1 : 0;
    if (left == neutral)
        return b;
    if (right == neutral || (op == Operator::multiply && left == 0))
        return a;
    if (left && right) {
        const auto x = static_cast<std::uint64_t>(*left), y = static_cast<std::uint64_t>(*right);
        return draft.constant(draft.common_scalar(a, b), op == Operator::multiply ? x * y : x + y);
    }
    return draft.binary(op, a, b);
}

Id offset_of(Draft &draft, const Array &array, Ids indices) {
    // Only global memory can need 64 bits. A signed type lets strides be negative.
    const Type &type = array.space == Space::global ? *draft.graph.index_type : type_of(Scalar::i32);
    Id offset = draft.constant(type.scalar, 0);
    for (std::size_t axis = 0; axis != indices.size(); ++axis) {
        Id step = draft.cast(type, indices[axis]);
        if (array.strides.empty())
            offset = index_arithmetic(draft, Operator::multiply, offset, draft.cast(type, array.extents[axis]));
        else
            step = index_arithmetic(draft, Operator::multiply, step, array.strides[axis]);
        offset = index_arithmetic(draft, Operator::add, offset, step);
    }
    return offset;
}

Id add_element(Draft &draft, Id array, Id offset, Id test) {
    const Node node{.op = Op::element, .type = draft.graph.array(array).type, .is_place = true};
    return test == none ? draft.add(node, {array, offset}) : draft.add(node, {array, offset, test});
}

Id offset_of_flat(Draft &draft, const Array &array, Id index) {
    if (array.strides.empty())
        return index;
    std::vector<Id> positions(array.extents.size());
    Id rest = draft.cast(*draft.graph.index_type, index);
    for (std::size_t axis = positions.size() - 1; axis != 0; --axis) {
        positions[axis] = draft.binary(Operator::remainder, rest, array.extents[axis]);
        rest = draft.binary(Operator::divide, rest, array.extents[axis]);
    }
    positions[0] = rest;
    return offset_of(draft, array, positions);
}

const Array &array_with_axis(const Draft &draft, Ref ref, std::size_t axis) {
    const Array &array = draft.graph.array(draft.use_array(ref));
    if (axis >= array.extents.size())
        draft.fail(fmt::format("{} has rank {}, so it has no axis {}", describe_axis(draft.graph, ref.node),
                               array.extents.size(), axis));
    return array;
}

} // namespace

std::string describe_axis(const Graph &graph, Id id, int axis) {
    const bool has_axes = axis != flat_axis && graph.array(id).extents.size() > 1;
    const std::string start = has_axes ? fmt::format("axis {} of ", axis) : "";
    const Array &array = graph.array(graph.memory_of(id));
    if (array.argument != no_argument) {
        const std::string &name = graph.arguments[array.argument].name;
        return fmt::format("{}argument {}{}", start, array.argument, name.empty() ? "" : " (" + name + ")");
    }
    return fmt::format("{}the {} array from line {}", start, array.space == Space::shared ? "shared" : "per-thread",
                       graph[id].line);
}

Id Draft::lane(Id whole, std::size_t index) {
    const Node node = graph[whole];
    if (node.op == Op::compose)
        return weaken(graph.operand(whole, index), node.is_weak);
    return add({Op::lane, &type_of(node.type->scalar), index, 0, node.is_weak, node.is_place}, {whole});
}

Id Draft::lane_or_scalar(Id id, std::size_t index) {
    return has_lanes(type(id)) ? lane(id, index) : id;
}

Id Draft::member(Id whole, std::size_t index) {
    const Member &described = type(whole).members[index];
    return tighten(*this, add({.op = Op::member,
                               .type = &canonical(*described.type),
                               .payload = index,
                               .is_place = graph[whole].is_place,
                               .open_ranks = static_cast<std::uint8_t>(rank_of(described))},
                              {whole}));
}

Id Draft::subscript(Id member, Id index) {
    Id start = member;
    while (graph[start].op == Op::subscript)
        start = graph.operand(start, 0);
    const Member &described = type(graph.operand(start, 0)).members[graph[start].payload];
    const std::size_t axis = rank_of(described) - graph[member].open_ranks;
    if (const Id test = bounds_test(*this, integer_index(*this, index), constant(Scalar::i32, described.extents[axis]),
                                    [&] { return fmt::format("the member {}", described.name); }))
        index = select(test, index, constant(Scalar::i32, 0));
    return tighten(*this, add({.op = Op::subscript,
                               .type = graph[member].type,
                               .is_place = graph[member].is_place,
                               .open_ranks = static_cast<std::uint8_t>(graph[member].open_ranks - 1)},
                              {member, index}));
}

Id Draft::variable(const Type &type, Id first_value) {
    if (type.kind == TypeKind::untyped)
        fail("a variable needs a type");
    const Node node{.op = Op::variable, .type = &type, .is_place = true};
    return first_value == none ? add(node) : add(node, {convert(type, first_value)});
}

Id Draft::load(Id place) {
    if (!is_loose_complex(graph[place]))
        return add({Op::load, graph[place].type}, {place});
    const Id parts[] = {load(lane(place, 0)), load(lane(place, 1))};
    return compose(type(place), parts);
}

void Draft::store(Id place, Id value) {
    value = convert(type(place), value);
    if (is_loose_complex(graph[place])) {
        const Id parts[] = {lane(value, 0), lane(value, 1)};
        const Id places[] = {lane(place, 0), lane(place, 1)};
        store(places[0], parts[0]);
        return store(places[1], parts[1]);
    }
    note_write(place);
    add({Op::store}, {place, value});
}

void Draft::note_write(Id place_or_array, bool is_atomic) {
    Id id = graph.root(place_or_array);
    if (graph[id].op == Op::variable) {
        ++graph.nodes[id].payload;
        return;
    }
    for (id = graph[id].op == Op::element ? graph.operand(id, 0) : id; id != none; id = graph.array(id).base) {
        Array &array = graph.arrays[graph[id].payload];
        array.is_written = true;
        array.is_overwritten |= !is_atomic;
        if (array.base == none && array.function != current_function())
            note_effect();
    }
}

Id Draft::check(Id index, Id extent, std::string what) {
    graph.checks.push_back(std::move(what));
    return add({Op::in_bounds, &type_of(Scalar::boolean), graph.checks.size() - 1}, {index, extent});
}

Id Draft::add_array(Array array, Id block) {
    const Id id = declare({Op::array, array.type, graph.arrays.size()}, block);
    graph.arrays.push_back(std::move(array));
    return id;
}

} // namespace hotkern::trace

namespace hotkern::detail {

using trace::Id;

Ref Builder::array(Space space, const Type &type, std::span<const std::size_t> extents) {
    if (space == Space::global || type.kind == TypeKind::untyped)
        fail("a kernel can only declare shared and per-thread arrays, and they need a type");
    // OpenCL wants shared memory declared by the kernel itself.
    trace::Array array{space, &trace::canonical(type)};
    array.function = space == Space::shared ? 0 : draft_.current_function();
    std::size_t size = 1;
    for (const std::size_t extent : extents) {
        if (extent == 0 || extent > (std::size_t{1} << 30) / type.size / size)
            fail("a shared or per-thread array must hold at least one element and at most 1 GiB");
        size *= extent;
        array.extents.push_back(draft_.constant(Scalar::i32, extent));
    }
    array.size = draft_.constant(Scalar::i32, size);
    return draft_.ref(draft_.add_array(std::move(array), draft_.current_block()));
}

Ref Builder::require(Ref condition, std::string_view problem) {
    const Id fails = draft_.cast(Scalar::i32, draft_.unary(Operator::logical_not, draft_.value(condition)));
    const Id test = draft_.check(fails, draft_.constant(Scalar::i32, 1), std::string(problem));
    draft_.graph.nodes[test].variant = 1;
    return draft_.ref(test);
}

Ref Builder::reinterpret(Ref array, const Type &type) {
    const Id base = draft_.use_array(array);
    const trace::Array source = draft_.graph.array(base);
    if (!source.strides.empty() || source.argument == trace::no_argument || type.size == 0 ||
        type.size % source.type->size != 0)
        fail("only a contiguous argument can be read as another type, whose size must be a multiple of its own");
    std::uint32_t &alignment = draft_.graph.arguments[source.argument].alignment;
    alignment = std::max<std::uint32_t>(alignment, type.alignment);
    const Id count = draft_.binary(Operator::divide, source.size, draft_.index(type.size / source.type->size));
    return draft_.ref(draft_.add_array(
        {.space = source.space, .type = &trace::canonical(type), .base = base, .size = count, .extents = {count}},
        draft_.current_block()));
}

std::size_t Builder::rank(Ref array) const {
    return draft_.graph.array(draft_.use_array(array)).extents.size();
}

bool Builder::is_contiguous(Ref array) const {
    return draft_.graph.array(draft_.use_array(array)).strides.empty();
}

Ref Builder::size(Ref array) {
    return draft_.ref(draft_.graph.array(draft_.use_array(array)).size);
}

Ref Builder::extent(Ref array, std::size_t axis) {
    return draft_.ref(trace::array_with_axis(draft_, array, axis).extents[axis]);
}

Ref Builder::stride(Ref array, std::size_t axis) {
    const trace::Array &found = trace::array_with_axis(draft_, array, axis);
    if (!found.strides.empty())
        return draft_.ref(found.strides[axis]);
    Id product = draft_.index(1);
    while (++axis != found.extents.size())
        product = trace::index_arithmetic(draft_, Operator::multiply, product, found.extents[axis]);
    return draft_.ref(product);
}

Ref Builder::element(Ref array, Refs indices) {
    const Id id = draft_.use_array(array);
    const trace::Array &found = draft_.graph.array(id);
    if (indices.size() != found.extents.size())
        fail(fmt::format("{} has rank {}, so it takes that many indices, not {}",
                         trace::describe_axis(draft_.graph, id), found.extents.size(), indices.size()));
    const std::vector<Id> positions = draft_.values(indices);
    Id test = trace::none;
    for (std::size_t axis = 0; axis != positions.size(); ++axis) {
        const auto what = [&] { return trace::describe_axis(draft_.graph, id, static_cast<int>(axis)); };
        if (const Id one =
                trace::bounds_test(draft_, trace::integer_index(draft_, positions[axis]), found.extents[axis], what))
            test = test == trace::none ? one : draft_.binary(Operator::logical_and, test, one);
    }
    const Id element = trace::add_element(draft_, id, trace::offset_of(draft_, found, positions), test);
    for (std::size_t axis = 0; axis != positions.size(); ++axis)
        draft_.graph.indexings.push_back({element, static_cast<int>(axis), positions[axis], found.extents[axis]});
    return draft_.ref(element);
}

Ref Builder::flat_element(Ref array, Ref index) {
    const Id id = draft_.use_array(array);
    const trace::Array &found = draft_.graph.array(id);
    const Id position = trace::integer_index(draft_, draft_.value(index));
    const Id test =
        trace::bounds_test(draft_, position, found.size, [&] { return trace::describe_axis(draft_.graph, id); });
    const Id element = trace::add_element(draft_, id, trace::offset_of_flat(draft_, found, position), test);
    draft_.graph.indexings.push_back({element, trace::flat_axis, position, found.size});
    return draft_.ref(element);
}

} // namespace hotkern::detail
