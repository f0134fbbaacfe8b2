// The compiled half of the C++ tracing language. It adds to the builder only what C++'s own evaluation needs.

#include "runtime/traced/host_writes.hpp"
#include "runtime/traced/short_circuit.hpp"
#include "trace/draft.hpp"

#include <hotkern/trace/control.hpp>
#include <hotkern/trace/function.hpp>
#include <hotkern/trace/math.hpp>
#include <hotkern/trace/matrix.hpp>

#include <atomic>
#include <cstring>
#include <utility>

namespace hotkern {

using detail::builder;
using detail::Ref;

namespace {

thread_local detail::Builder *current_builder = nullptr;

template <class Items>
std::vector<Ref> refs_of(const Items &items) {
    std::vector<Ref> refs;
    refs.reserve(items.size());
    for (const auto &item : items)
        refs.push_back(item.ref);
    return refs;
}

detail::Builder &builder_at(Operands operands) {
    return operands.size() != 0 ? builder(operands.begin()->where) : builder();
}

void trace_body(const TracedBlock &body, const SourceLocation &where) {
    const std::size_t before = builder().draft().graph.nodes.size();
    runtime::run_noting_host_writes(builder().draft(), body, where);
    if (body.captures_nothing && builder().draft().graph.nodes.size() == before)
        builder(where).fail("this body does nothing. A plain `return` only leaves the lambda: use hk::return_()");
}

} // namespace

detail::Builder &detail::builder() {
    return builder({});
}

detail::Builder &detail::builder(const SourceLocation &where) {
    if (current_builder == nullptr)
        throw TraceError(
            where.line != 0 ? where : SourceLocation{"hotkern", 0},
            "traced values and statements exist only within the function of an hk::kernel, while it is traced");
    if (where.line != 0)
        current_builder->at(where);
    return *current_builder;
}

detail::Tracing::Tracing(Builder &builder) : outer_(std::exchange(current_builder, &builder)) {}

detail::Tracing::~Tracing() {
    current_builder = outer_;
}

TracePosition::TracePosition() noexcept
    : node(current_builder != nullptr ? static_cast<std::uint32_t>(current_builder->draft().graph.nodes.size()) : 0) {}

Operand::Operand(const Expr &value, SourceLocation at) : ref(value.ref()), where(at) {}

Operand::Operand(const AnyVar &variable, SourceLocation at) : ref(builder(at).read(variable.place())), where(at) {}

Operand::Operand(const Type &type, const void *bytes, SourceLocation at)
    : ref(builder(at).literal(type, bytes)), where(at) {
    runtime::refuse_host_write(builder().draft(), bytes, type.size);
}

const Type &Expr::type() const {
    return builder().type(ref_);
}

Expr Expr::operator[](const Operand &index) const {
    return Expr(builder().read(builder(index.where).part(ref_, index.ref)));
}

Expr Expr::operator[](const LocatedText &member) const {
    return Expr(builder().read(builder(member.where).member(ref_, member.text)));
}

Element::Element(Ref place) : Expr(builder().read(place)), place_(place) {}

void Element::operator=(const Operand &value) && { // NOLINT(misc-unconventional-assign-operator)
    detail::assign(place_, value);
}

Element Element::operator[](const Operand &index) && {
    return Element(builder(index.where).part(place_, index.ref));
}

Element Element::operator[](const LocatedText &member) && {
    return Element(builder(member.where).member(place_, member.text));
}

AnyVar::AnyVar(const Type &type, const Operand &value)
    : place_(builder(value.where)
                 .variable(type.kind == TypeKind::untyped ? builder(value.where).type(value.ref) : type, value.ref)) {}

AnyVar::AnyVar(const Type &type, const SourceLocation &where) : place_(builder(where).variable(type)) {}

const Type &AnyVar::type() const {
    return builder().type(place_);
}

Element AnyVar::operator[](const Operand &index) {
    return Element(builder(index.where).part(place_, index.ref));
}

Element AnyVar::operator[](const LocatedText &member) {
    return Element(builder(member.where).member(place_, member.text));
}

Expr AnyVar::operator[](const Operand &index) const {
    return Expr(*this, index.where)[index];
}

Expr AnyVar::operator[](const LocatedText &member) const {
    return Expr(*this, member.where)[member];
}

void detail::assign(Ref place, const Operand &value) {
    builder(value.where).assign(place, value.ref);
}

Expr detail::apply(Operator op, const Operand &operand) {
    return Expr(builder(operand.where).apply(op, operand.ref));
}

Expr detail::apply(Operator op, const Operand &left, const Operand &right) {
    return Expr(builder(right.where).apply(op, left.ref, right.ref));
}

Expr detail::ShortCircuit::join(Operator op, const Operand &right) const {
    return Expr(runtime::lazy_logic(op, condition, right));
}

Expr detail::join_host_bool(Operator op, bool left, const Operand &right) {
    if (left == (op == Operator::logical_or))
        runtime::require_no_statement({}, "a host bool on the left of && or || cannot stop statements on its right, "
                                          "and those cannot be told from the earlier ones of this block. Write "
                                          "hk::Expr(flag) there, or test it with a plain if");
    return apply(op, {left, {}}, right);
}

Expr detail::join_host_value(Operator op, const Operand &left, const Operand &right, bool is_left_named) {
    if (!is_left_named)
        runtime::require_no_statement(left.ref, "the right side of this && or || is a host value, so its statements "
                                                "cannot be stopped. Write hk::Expr(side) there");
    return apply(op, left, right);
}

void detail::update(Operator op, Ref place, const Operand &value) {
    Builder &in = builder(value.where);
    in.assign(place, in.apply(op, place, value.ref));
}

Expr detail::operators::step(Operator op, Ref place, bool returns_old) {
    const Ref old = builder().read(place);
    update(op, place, {1, {}});
    return Expr(returns_old ? old : builder().read(place));
}

Expr detail::choose(const Operand &condition, Callback<Expr()> if_true, Callback<Expr()> if_false) {
    return Expr(builder(condition.where)
                    .choose(
                        condition.ref, [&] { return if_true().ref(); }, [&] { return if_false().ref(); }));
}

Expr detail::short_circuit(Operator op, const Operand &left, Callback<Expr()> right) {
    const auto open = [&] { return cast<bool>(right()); };
    const auto settled = [&] { return Expr(op == Operator::logical_or, left.where); };
    return op == Operator::logical_and ? choose(left, open, settled) : choose(left, settled, open);
}

Expr detail::math(std::string_view function, Operands arguments) {
    return Expr(builder_at(arguments).math(function, refs_of(arguments)));
}

Expr detail::linear(std::string_view function, Operands operands) {
    return Expr(builder_at(operands).linear(function, refs_of(operands)));
}

Expr load_row(const Type &type, const ArrayRef &array, Operands indices, SourceLocation at) {
    return Expr(builder(at).load_row(type, array.ref(), refs_of(indices)));
}

void store_row(const ArrayRef &array, Operands indices, const Operand &value) {
    builder(value.where).store_row(array.ref(), refs_of(indices), value.ref);
}

Expr detail::bit_cast(const Type &type, const Operand &value) {
    return Expr(builder(value.where).bit_cast(type, value.ref));
}

Expr cast(const Type &type, const Operand &value) {
    return Expr(builder(value.where).cast(type, value.ref));
}

Expr as_index(const Operand &value) {
    return cast(builder(value.where).index_type(), value);
}

Expr make(const Type &type, Operands parts) {
    return Expr(builder_at(parts).compose(type, refs_of(parts)));
}

Expr select(const Operand &condition, const Operand &if_true, const Operand &if_false, TracePosition call) {
    return Expr(runtime::lazy_select(condition, if_true, if_false, call));
}

Branch if_(const Operand &condition, const TracedBlock &body) {
    const Ref statement = builder(condition.where).begin_if(condition.ref);
    trace_body(body, condition.where);
    builder().end();
    return Branch(statement);
}

Branch Branch::else_if(const Operand &condition, const TracedBlock &body) && {
    builder(condition.where).resume_else(first_);
    if_(condition, body);
    builder().end();
    return *this;
}

void Branch::else_(const TracedBlock &body, SourceLocation at) && {
    builder(at).resume_else(first_);
    trace_body(body, at);
    builder().end();
}

void detail::loop_while(Callback<Expr()> condition, const TracedBlock &body, const SourceLocation &where) {
    builder(where).begin_loop();
    builder().break_unless(condition().ref());
    runtime::run_noting_host_writes(builder().draft(), body, where);
    builder().end();
}

void detail::abandon_loop(const SourceLocation &where) noexcept {
    if (current_builder != nullptr)
        current_builder->draft().fail_later(where,
                                            "the host left this traced loop by a plain break, return or exception. "
                                            "Use hk::break_() or hk::return_()");
}

Loop::Counter Loop::begin() const {
    return {builder(where_).begin_range(bounds_[0], bounds_[1], bounds_[2]), where_};
}

void Loop::Counter::operator++() {
    builder().end();
    is_open_ = false;
}

ArrayRef::ArrayRef(Ref array) noexcept
    : array_(array), block_(current_builder != nullptr ? current_builder->draft().current_block() : trace::none) {}

ArrayRef &ArrayRef::operator=(const ArrayRef &other) { // NOLINT(bugprone-unhandled-self-assignment,cert-oop54-cpp)
    if (current_builder == nullptr || !current_builder->draft().owns(array_))
        block_ = ArrayRef(other).block_;
    else if (block_ != current_builder->draft().current_block())
        current_builder->draft().note_rebinding(this, array_.node, other.array_.node);
    array_ = other.array_;
    return *this;
}

Element ArrayRef::operator[](const Operand &index) const {
    return Element(builder(index.where).flat_element(array_, index.ref));
}

Element ArrayRef::at(Operands indices) const {
    return Element(builder_at(indices).element(array_, refs_of(indices)));
}

ArrayRef detail::declare_array(Space space, const Type &type, std::initializer_list<ConstantExtent> extents) {
    std::vector<std::size_t> sizes;
    for (const ConstantExtent &extent : extents)
        sizes.push_back(extent.value);
    return ArrayRef(builder(extents.begin()->where).array(space, type, sizes));
}

Expr detail::atomic(Atomic op, Ref place, const Operand &value, Ref expected) {
    return Expr(builder(value.where).atomic(op, place, value.ref, expected));
}

bool detail::may_hold_address(std::span<const std::byte> object) {
    // No system maps its first page, and no address has any of the top four bits, as nearly all doubles have.
    constexpr std::uintptr_t first_page = 4096;
    constexpr std::uint64_t address_bits = ~(std::uint64_t{0xF} << 60U);
    for (std::size_t offset = 0; offset + sizeof(void *) <= object.size(); offset += sizeof(void *)) {
        std::uintptr_t word = 0;
        std::memcpy(&word, &object[offset], sizeof word);
        if (word >= first_page && (word & address_bits) == word)
            return true;
    }
    return false;
}

std::uint64_t detail::fresh_identity() {
    static std::atomic<std::uint64_t> last{0};
    return ++last;
}

std::uint64_t detail::joint_identity(std::initializer_list<std::uint64_t> words) {
    auto &known = builder().draft().identities;
    return known.emplace(words, known.size()).first->second;
}

Expr detail::call_function(std::uint64_t identity, const std::string &name, std::initializer_list<Ref> arguments,
                           Callback<Ref(Refs)> body, bool has_captures) {
    return Expr(builder().call(identity, name, arguments, body, has_captures));
}

Expr detail::native(const Type &result, const NativeCode &code, std::initializer_list<OperandOrArray> arguments) {
    return Expr(builder().native(result, code, refs_of(arguments)));
}

void detail::print(const LocatedText &format, std::initializer_list<OperandOrArray> arguments) {
    builder(format.where).print(format.text, refs_of(arguments));
}

} // namespace hotkern
