// Constants, conversions and the rules for common types.

#include "trace/draft.hpp"
#include "trace/types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>

namespace hotkern::trace {

namespace {

/// The bits cut to the type's width, and extended again by its sign.
std::uint64_t wrapped(Scalar scalar, std::uint64_t bits) {
    if (scalar == Scalar::boolean)
        return bits != 0;
    const unsigned spare = 64 - 8 * type_of(scalar).size;
    if (is_unsigned(scalar) || is_floating(scalar))
        return bits << spare >> spare;
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(bits << spare) >> spare);
}

template <class T>
T read_bytes(const void *bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

/// The converted constant, or none where the device has to convert it.
Id cast_constant(Draft &draft, Scalar to, Scalar from, std::uint64_t bits) {
    if (is_half(to) || is_half(from))
        return none;
    if (is_floating(from))
        return is_floating(to) ? draft.real(to, std::bit_cast<double>(bits)) : none;
    if (!is_floating(to))
        return draft.constant(to, bits);
    // Straight to float, since a detour through double would round twice.
    const auto as_real = [&](auto number) {
        return to == Scalar::f32 ? static_cast<float>(number) : static_cast<double>(number);
    };
    return draft.real(to, is_unsigned(from) ? as_real(bits) : as_real(static_cast<std::int64_t>(bits)));
}

Id cast_scalar(Draft &draft, const Type &type, Id id) {
    const Node node = draft.graph[id];
    const Scalar from = node.type->scalar;
    if (node.op == Op::constant)
        if (const Id folded = cast_constant(draft, type.scalar, from, node.payload))
            return folded;
    if (node.is_weak && type.scalar == Scalar::f32) {
        // A weak double is rounded on the host, so that the device need not have doubles.
        if (node.op == Op::parameter && from == Scalar::f64)
            return draft.parameter({draft.graph.slots[node.payload].argument, Fill::rounded}, type);
        if (node.op == Op::lane && from == Scalar::f64)
            if (const Node whole = draft.graph[draft.graph.operand(id, 0)]; whole.op == Op::parameter)
                return draft.parameter({draft.graph.slots[whole.payload].argument, Fill::rounded,
                                        static_cast<std::uint32_t>(node.payload)},
                                       type);
        const auto is_constant = [&](std::size_t side) {
            return draft.graph[draft.graph.operand(id, side)].op == Op::constant;
        };
        if (node.op == Op::select && is_constant(1) && is_constant(2))
            return draft.select(draft.graph.operand(id, 0), draft.cast(type, draft.graph.operand(id, 1)),
                                draft.cast(type, draft.graph.operand(id, 2)));
    }
    const bool needs_float = is_half(from) ? type.scalar != Scalar::f32
                                           : is_half(type.scalar) && from != Scalar::f32 &&
                                                 (from != Scalar::f64 || type.scalar == Scalar::bf16 || node.is_weak);
    if (needs_float)
        return draft.cast(type, draft.cast(Scalar::f32, id));
    if (type.scalar == Scalar::boolean)
        return draft.binary(Operator::not_equal, id, draft.constant(Scalar::i32, 0));
    return draft.add({Op::cast, &type}, {id});
}

/// Calls `visit` with the place of each element of a member, in the order of memory.
void each_element(Draft &draft, Id place, const Member &member, Callback<void(Id)> visit, unsigned axis = 0) {
    if (axis == rank_of(member))
        return visit(place);
    for (std::uint32_t index = 0; index != member.extents[axis]; ++index)
        each_element(draft, draft.subscript(place, draft.constant(Scalar::i32, index)), member, visit, axis + 1);
}

/// `part` gives the value of each element of each member, from the member and the element's number.
Id fill_struct(Draft &draft, const Type &type, Callback<Id(const Member &, std::size_t)> part) {
    const Id whole = draft.variable(type, none);
    for (std::uint32_t index = 0; index != type.member_count; ++index) {
        std::size_t number = 0;
        each_element(draft, draft.member(whole, index), type.members[index],
                     [&](Id place) { draft.store(place, part(type.members[index], number++)); });
    }
    return draft.load(whole);
}

/// Its stores are put before the pending values, since a read that has a store after it cannot be short-circuited.
Id struct_literal(Draft &draft, const Type &type, const unsigned char *bytes) {
    std::vector<Id> &items = draft.graph.blocks[draft.current_block()].items;
    const auto first =
        std::find_if(items.rbegin(), items.rend(), [&](Id id) { return draft.graph[id].is_statement(); }).base();
    const std::vector<Id> waiting(first, items.end());
    items.erase(first, items.end());
    const Id whole = fill_struct(draft, type, [&](const Member &member, std::size_t number) {
        return draft.literal(canonical(*member.type), bytes + member.offset + number * member.type->size);
    });
    draft.graph.nodes[draft.graph.operand(whole, 0)].variant = 1;
    items.insert(items.end(), waiting.begin(), waiting.end());
    return whole;
}

} // namespace

Id Draft::constant(Scalar scalar, std::uint64_t bits) {
    return declare({Op::constant, &type_of(scalar), wrapped(scalar, bits)});
}

Id Draft::real(Scalar scalar, double number) {
    const double rounded = scalar == Scalar::f32 ? static_cast<float>(number) : number;
    return declare({Op::constant, &type_of(scalar), std::bit_cast<std::uint64_t>(rounded)});
}

Id Draft::literal(const Type &type, const void *bytes) {
    const auto *const start = static_cast<const unsigned char *>(bytes);
    if (type.kind == TypeKind::untyped)
        fail("a literal needs a type");
    if (type.kind == TypeKind::structure)
        return struct_literal(*this, type, start);
    if (has_lanes(type)) {
        const Type &lane_type = type_of(type.scalar);
        std::vector<Id> lanes;
        for (std::size_t index = 0; index != type.lanes; ++index)
            lanes.push_back(literal(lane_type, start + index * lane_type.size));
        return add({.op = Op::compose, .type = &type, .is_weak = type.kind == TypeKind::complex}, lanes);
    }
    if (type.scalar == Scalar::f32 || type.scalar == Scalar::f64)
        return weaken(real(type.scalar, type.size == 4 ? read_bytes<float>(bytes) : read_bytes<double>(bytes)));
    std::uint64_t bits = 0;
    static_assert(std::endian::native == std::endian::little);
    std::memcpy(&bits, bytes, type.size);
    return constant(type.scalar, bits);
}

std::optional<std::int64_t> Draft::integer_of(Id id) const {
    const Node &node = graph[id];
    const auto number = static_cast<std::int64_t>(node.payload);
    if (node.op != Op::constant || !is_integer(*node.type) || (number < 0 && is_unsigned(node.type->scalar)))
        return std::nullopt;
    return number;
}

Id Draft::weaken(Id id, bool is_weak) {
    if (graph[id].is_weak == is_weak)
        return id;
    // Others may use the node, so it is not changed.
    Node node = graph[id];
    node.is_weak = is_weak;
    if (node.op == Op::constant || node.op == Op::parameter)
        return declare(node);
    if (node.op == Op::compose)
        return add(node, std::vector<Id>(graph.operands(id).begin(), graph.operands(id).end()));
    return add({.op = Op::cast, .type = node.type, .is_weak = is_weak}, {id});
}

Id Draft::cast(const Type &type, Id id) {
    const Type &from = this->type(id);
    if (&from == &type)
        return id;
    if (is_scalar(type) && is_scalar(from))
        return cast_scalar(*this, type, id);
    if (type.scalar == Scalar::boolean && from.kind == TypeKind::complex)
        return binary(Operator::not_equal, id, constant(Scalar::i32, 0));
    if (!has_lanes(type) || !(is_scalar(from) || (has_lanes(from) && from.lanes == type.lanes)))
        fail(fmt::format("{} cannot be converted to {}", to_string(from), to_string(type)));
    std::vector<Id> lanes;
    for (std::size_t index = 0; index != type.lanes; ++index) {
        const bool is_imaginary_zero = type.kind == TypeKind::complex && is_scalar(from) && index == 1;
        lanes.push_back(is_imaginary_zero ? real(type.scalar, 0) : cast(type.scalar, lane_or_scalar(id, index)));
    }
    return add({Op::compose, &type}, lanes);
}

Id Draft::convert(const Type &type, Id id) {
    if (type.kind != TypeKind::structure && !is_floating(type.scalar) && is_floating(this->type(id).scalar))
        fail(fmt::format("a value of type {} would lose its fraction as {}. Cast it, or start the variable as a "
                         "floating-point number",
                         type_name(id), to_string(type)));
    // Like a host compiler's warning, it lets a literal change its sign, as in `mask = -1`.
    if (const std::optional<std::int64_t> number = integer_of(id);
        number && type.kind != TypeKind::structure && !is_floating(type.scalar) && type.scalar != Scalar::boolean) {
        const unsigned bits = 8 * type_of(type.scalar).size;
        if (bits != 64 && (*number >= std::int64_t{1} << bits || *number < -(std::int64_t{1} << (bits - 1))))
            fail(fmt::format("{} does not fit in {}. Use a wider type, or cast it to keep its low bits", *number,
                             to_string(type)));
    }
    return cast(type, id);
}

Id Draft::compose(const Type &type, Ids parts) {
    std::size_t needed = has_lanes(type) ? type.lanes : 0;
    for (std::uint32_t index = 0; index != type.member_count; ++index)
        needed += type.members[index].count();
    if (needed == 0)
        fail(fmt::format("{} has no parts to be made of. Cast to it", to_string(type)));
    if (parts.size() != needed)
        fail(fmt::format("{} is made of {} parts, not of {}", to_string(type), needed, parts.size()));
    std::size_t next = 0;
    if (type.kind == TypeKind::structure)
        return fill_struct(*this, type, [&](const Member &, std::size_t) { return parts[next++]; });
    std::vector<Id> lanes;
    bool is_weak = true;
    for (const Id part : parts) {
        lanes.push_back(convert(type_of(type.scalar), part));
        is_weak = is_weak && graph[lanes.back()].is_weak;
    }
    return add({.op = Op::compose, .type = &type, .is_weak = is_weak}, lanes);
}

bool Draft::exceeds_float(Id id, unsigned depth) const {
    const Node &node = graph[id];
    if (node.type == nullptr || node.type->scalar != Scalar::f64 || (depth == 0 && !node.is_weak) || depth == 6)
        return false;
    if (node.op == Op::constant) {
        const double size = std::abs(std::bit_cast<double>(node.payload));
        if (size < FLT_MIN) // subnormal floats have fewer digits
            return std::abs(static_cast<float>(size) - size) > size * 0x1p-20;
        return std::isfinite(size) && size >= 0x1.ffffffp127; // from there on it rounds to infinity
    }
    const std::span<const Id> operands = graph.operands(id);
    return std::any_of(operands.begin(), operands.end(), [&](Id operand) { return exceeds_float(operand, depth + 1); });
}

Scalar Draft::common_scalar(Id a, Id b) const {
    const Scalar left = promoted(type(a).scalar);
    const Scalar right = promoted(type(b).scalar);
    if (graph[a].is_weak != graph[b].is_weak && is_floating(left) == is_floating(right)) {
        const Scalar strong = graph[a].is_weak ? right : left;
        const std::optional<std::int64_t> number = integer_of(graph[a].is_weak ? a : b);
        if (is_floating(strong))
            return exceeds_float(graph[a].is_weak ? a : b) ? Scalar::f64 : strong;
        if (number && (*number >= 0 || !is_unsigned(strong)) &&
            wrapped(strong, static_cast<std::uint64_t>(*number)) == static_cast<std::uint64_t>(*number))
            return strong;
    }
    return std::max(left, right); // Scalar's order is that of the usual arithmetic conversions
}

const Type &Draft::common_type(Id a, Id b) const {
    const Type &left = type(a);
    const Type &right = type(b);
    if (&left == &right)
        return left;
    const bool is_mismatch =
        left.kind == TypeKind::structure || right.kind == TypeKind::structure ||
        (has_lanes(left) && has_lanes(right) && (left.kind != right.kind || left.lanes != right.lanes));
    if (is_mismatch)
        fail(fmt::format("{} and {} have no common type", to_string(left), to_string(right)));
    const Scalar scalar = common_scalar(a, b);
    if (left.kind == TypeKind::complex || right.kind == TypeKind::complex)
        return complex_type_of(scalar);
    return type_of(scalar, std::max(left.lanes, right.lanes));
}

bool Draft::stay_weak(Id a, Id b) const {
    const auto decides = [&](Id one, Id other) {
        return !graph[one].is_weak && (is_floating(type(one).scalar) || !is_floating(type(other).scalar));
    };
    return !decides(a, b) && !decides(b, a);
}

} // namespace hotkern::trace
