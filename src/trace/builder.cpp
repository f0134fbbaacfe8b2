// The Builder's values, variables and effects. Its arrays are in memory.cpp, and its control flow in control.cpp.

#include "trace/draft.hpp"
#include "trace/matrix.hpp"
#include "trace/types.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

namespace hotkern::detail {

using trace::canonical;
using trace::Id;
using trace::Op;

namespace {

/// The format with one conversion for each argument, where `\1` stands for the length modifier of 64 bits.
std::string typed_format(trace::Draft &draft, std::string_view format, std::vector<Id> &arguments) {
    std::string typed;
    std::size_t next = 0;
    for (std::size_t at = 0; at < format.size(); ++at) {
        if (format[at] == '\0' || format[at] == '\1')
            draft.fail("a format cannot hold the characters 0 and 1");
        typed += format[at];
        if (format[at] != '%')
            continue;
        const std::size_t flags_end = std::min(format.find_first_not_of("-+ #0123456789.", at + 1), format.size());
        typed += format.substr(at + 1, flags_end - at - 1);
        at = format.find_first_not_of("hlzjt", flags_end);
        const std::string_view conversion = at < format.size() ? format.substr(at, 1) : " ";
        const bool is_real = support::contains("fFeEgGaA", conversion);
        if (conversion == "%") {
            typed += '%';
            continue;
        }
        if (!is_real && !support::contains("diouxXc", conversion))
            draft.fail("printf on a device takes the conversions d, i, o, u, x, c, f, e, g and a");
        if (next == arguments.size())
            draft.fail(fmt::format("this format needs more than the {} values that it is given", next));
        Id &argument = arguments[next++];
        const Type &type = draft.type(argument);
        if (!trace::is_scalar(type) || is_real != trace::is_floating(type.scalar))
            draft.fail(fmt::format("%{} does not print {}", conversion, to_string(type)));
        argument = draft.cast(conversion == "c" ? Scalar::i32 : trace::promoted(type.scalar), argument);
        if (!is_real && draft.type(argument).size == 8)
            typed += '\1';
        const bool is_decimal = conversion == "d" || conversion == "i";
        typed += is_decimal && trace::is_unsigned(draft.type(argument).scalar) ? "u" : conversion;
    }
    if (next != arguments.size())
        draft.fail(fmt::format("this format prints {} values, and it is given {}", next, arguments.size()));
    return typed;
}

bool may_synchronise(const NativeCode &code) {
    for (const std::string_view text : trace::texts_of(code))
        for (const char *word : {"barrier", "sync", "work_group_", "sub_group_"})
            if (support::contains(text, word))
                return true;
    return false;
}

} // namespace

void Builder::at(const SourceLocation &where) {
    draft_.at(where);
}

void Builder::fail(const std::string &problem) const {
    draft_.fail(problem);
}

void Builder::name(Ref ref, std::string_view name) {
    const Id id = draft_.use(ref);
    if (draft_.graph[id].name == 0)
        draft_.graph.nodes[id].name = draft_.keep(name);
}

RefKind Builder::kind(Ref ref) const {
    const trace::Node &node = draft_.graph[draft_.use(ref)];
    return node.op == Op::array ? RefKind::array : node.is_place ? RefKind::place : RefKind::value;
}

const Type &Builder::type(Ref ref) const {
    return draft_.type(draft_.use(ref));
}

bool Builder::is_weak(Ref ref) const {
    return draft_.graph[draft_.use(ref)].is_weak;
}

const Type &Builder::index_type() const {
    return *draft_.graph.index_type;
}

const Type &Builder::common_type(Ref a, Ref b) {
    return draft_.common_type(draft_.use(a), draft_.use(b));
}

Ref Builder::literal(const Type &type, const void *bytes) {
    return draft_.ref(draft_.literal(canonical(type), bytes));
}

Ref Builder::integer(std::int64_t value) {
    const Scalar scalar = value == static_cast<std::int32_t>(value) ? Scalar::i32 : Scalar::i64;
    return draft_.ref(draft_.weaken(draft_.constant(scalar, static_cast<std::uint64_t>(value))));
}

Ref Builder::apply(Operator op, Ref operand) {
    return draft_.ref(draft_.unary(op, draft_.value(operand)));
}

Ref Builder::apply(Operator op, Ref left, Ref right) {
    return draft_.ref(draft_.binary(op, draft_.value(left), draft_.value(right)));
}

Ref Builder::math(std::string_view function, Refs arguments) {
    return draft_.ref(draft_.math(function, draft_.values(arguments)));
}

Ref Builder::select(Ref condition, Ref if_true, Ref if_false) {
    return draft_.ref(draft_.select(draft_.value(condition), draft_.value(if_true), draft_.value(if_false)));
}

Ref Builder::cast(const Type &type, Ref value) {
    return draft_.ref(draft_.weaken(draft_.cast(canonical(type), draft_.value(value)), false));
}

Ref Builder::bit_cast(const Type &type, Ref value) {
    const Id id = draft_.value(value);
    const Type &from = draft_.type(id);
    if (!trace::is_scalar(type) || !trace::is_scalar(from) || type.size != from.size || type.scalar == Scalar::boolean)
        fail(fmt::format("the bits of {} cannot be read as {}: both must be numbers of one size", to_string(from),
                         to_string(type)));
    if (trace::is_floating(type.scalar) == trace::is_floating(from.scalar) && !trace::is_half(type.scalar))
        return cast(type, draft_.ref(id));
    return draft_.ref(draft_.add({Op::bit_cast, &canonical(type)}, {id}));
}

Ref Builder::compose(const Type &type, Refs parts) {
    return draft_.ref(draft_.weaken(draft_.compose(canonical(type), draft_.values(parts)), false));
}

Ref Builder::work_item(WorkItem what, std::size_t dimension) {
    if (dimension > 2)
        fail(fmt::format("a launch has the dimensions 0, 1 and 2, and no dimension {}", dimension));
    if (trace::IdUse &ids = draft_.graph.ids; what <= WorkItem::group_id) {
        ids.rank = std::max(ids.rank, static_cast<unsigned>(dimension) + 1);
        ids.dimensions |= 1U << dimension;
    }
    const bool is_small = what == WorkItem::local_id || what == WorkItem::local_size || what >= WorkItem::sub_group_id;
    return draft_.ref(draft_.add(
        {Op::work_item, is_small ? &type_of(Scalar::i32) : &index_type(), dimension, static_cast<std::uint8_t>(what)}));
}

Ref Builder::member(Ref whole, std::string_view name) {
    const Id id = draft_.use(whole);
    const Type &type = draft_.type(id);
    if (draft_.graph[id].op == Op::array || draft_.graph[id].open_ranks != 0)
        fail(fmt::format("an array has no member {}. Index it first", name));
    for (std::uint32_t index = 0; index != type.member_count; ++index)
        if (name == type.members[index].name)
            return draft_.ref(draft_.member(id, index));
    if (type.kind == TypeKind::complex && (name == "real" || name == "imag"))
        return draft_.ref(draft_.lane(id, name == "real" ? 0 : 1));
    if (trace::is_scalar(type) && (name == "real" || name == "imag"))
        return name == "real" ? whole : cast(type, integer(0));
    if (const std::size_t lane = std::string_view("xyzw").find(name);
        trace::has_lanes(type) && name.size() == 1 && lane < type.lanes)
        return draft_.ref(draft_.lane(id, lane));
    fail(fmt::format("{} has no member {}{}", to_string(type), name,
                     type.kind == TypeKind::structure ? ". A struct has those that HOTKERN_STRUCT lists" : ""));
}

Ref Builder::part(Ref whole, Ref index) {
    const Id id = draft_.use(whole);
    const Id position = draft_.value(index);
    if (draft_.graph[id].open_ranks != 0)
        return draft_.ref(draft_.subscript(id, position));
    const Type &type = draft_.type(id);
    if (draft_.graph[id].op != Op::array && trace::is_matrix(type))
        return draft_.ref(draft_.subscript(draft_.member(id, 0), position));
    if (draft_.graph[id].op == Op::array || !trace::has_lanes(type))
        fail(fmt::format("a value of type {} cannot be indexed", to_string(type)));
    const std::int64_t lane = draft_.integer_of(position).value_or(-1);
    if (lane < 0 || lane >= type.lanes)
        fail(fmt::format("a lane of {} is chosen by a host integer from 0 to {}", to_string(type), type.lanes - 1));
    return draft_.ref(draft_.lane(id, static_cast<std::size_t>(lane)));
}

Ref Builder::variable(const Type &type, Ref value) {
    return draft_.ref(draft_.variable(canonical(type), value ? draft_.value(value) : trace::none));
}

Ref Builder::function_variable(const Type &type) {
    if (type.kind == TypeKind::untyped)
        fail("a variable needs a type");
    trace::Function &function = draft_.graph.functions[draft_.current_function()];
    const Id id = draft_.declare({.op = Op::variable, .type = &canonical(type), .is_place = true}, function.body);
    function.variables.push_back(id);
    return draft_.ref(id);
}

Ref Builder::read(Ref ref) {
    const trace::Node &node = draft_.graph[draft_.use(ref)];
    return node.is_place && node.open_ranks == 0 ? draft_.ref(draft_.load(ref.node)) : ref;
}

void Builder::assign(Ref place, Ref value) {
    draft_.store(draft_.use_place(place), draft_.value(value));
}

Ref Builder::atomic(Atomic op, Ref place, Ref value, Ref expected) {
    const Id id = draft_.use_place(place);
    const trace::Graph &graph = draft_.graph;
    const Id root = graph.root(id);
    if (graph[root].op != Op::element || graph.array(graph.operand(root, 0)).space == Space::thread ||
        graph[id].op == Op::lane)
        fail("an atomic operation needs an element of an argument or of a shared array, or a member of one");
    const Type &type = draft_.type(id);
    const bool is_bitwise = op >= Atomic::bit_and && op <= Atomic::bit_xor;
    if (!trace::is_scalar(type) || (type.size < 4 && !trace::is_half(type.scalar)) ||
        (is_bitwise && trace::is_floating(type.scalar)))
        fail(fmt::format("this atomic operation takes {}integers of 32 or 64 bits, not {}",
                         is_bitwise ? "" : "floating-point numbers, or ", to_string(type)));
    std::vector<Id> operands{id};
    if (op == Atomic::compare_exchange)
        operands.push_back(draft_.convert(type, draft_.value(expected)));
    if (op != Atomic::load) {
        operands.push_back(draft_.convert(type, draft_.value(value)));
        draft_.note_write(id, true);
    }
    draft_.note_effect();
    const Type *const result = op != Atomic::store ? &type : nullptr;
    const Id statement = draft_.add({Op::atomic, result, 0, static_cast<std::uint8_t>(op)}, operands);
    return result != nullptr ? draft_.ref(statement) : Ref{};
}

void Builder::barrier() {
    draft_.graph.has_barrier = true;
    draft_.note_effect();
    draft_.add({Op::barrier});
}

void Builder::print(std::string_view format, Refs arguments) {
    std::vector<Id> operands = draft_.values(arguments);
    if (operands.size() > 32)
        fail("printf on a device takes at most 32 values");
    const std::string typed = typed_format(draft_, format, operands);
    draft_.note_effect();
    draft_.add({Op::print, nullptr, draft_.keep(typed)}, operands);
}

Ref Builder::native(const Type &result, const NativeCode &code, Refs arguments) {
    std::vector<Id> operands;
    for (const Ref argument : arguments) {
        const bool is_array = kind(argument) == RefKind::array;
        operands.push_back(is_array ? argument.node : draft_.value(argument));
        if (is_array)
            draft_.note_write(argument.node);
    }
    draft_.graph.has_barrier |= may_synchronise(code);
    draft_.note_effect();
    draft_.graph.natives.push_back(code);
    const Type *const type = result.kind == TypeKind::untyped ? nullptr : &canonical(result);
    const Id id = draft_.add({Op::native, type, draft_.graph.natives.size() - 1}, operands);
    return type != nullptr ? draft_.ref(id) : Ref{};
}

} // namespace hotkern::detail
