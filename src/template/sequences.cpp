#include "support/text.hpp"
#include "template/c_types.hpp"
#include "template/operators.hpp"

#include <algorithm>
#include <compare>

namespace hotkern::templates {

namespace {

std::partial_ordering order_numbers(const Value &left, const Value &right) {
    if (is_whole(left) && is_whole(right))
        return Inside::integer(left) <=> Inside::integer(right);
    const auto wide = [](const Value &value) -> long double {
        return is_whole(value) ? static_cast<long double>(Inside::integer(value)) : value.as_real();
    };
    return wide(left) <=> wide(right);
}

const Value *look_up_field(const Value &record, const Value &key, Budget &budget) {
    if (key.kind() != Kind::text)
        return nullptr;
    budget.spend(Inside::data<ListData>(record).names.size() * (1 + key.as_text().size() / 64));
    return field_of(record, key.as_text());
}

bool are_equal(const Value &left, const Value &right, Budget &budget) {
    budget.spend(1);
    if (left.kind() == Kind::object || right.kind() == Kind::object)
        return left.kind() == Kind::object ? object_of(left).equals(right) : object_of(right).equals(left);
    if (is_number(left) && is_number(right))
        return std::is_eq(order_numbers(left, right));
    if (left.kind() > right.kind())
        return are_equal(right, left, budget);
    if (right.kind() == Kind::complex && left.kind() != Kind::none)
        return left.as_complex() == right.as_complex();
    if (right.kind() == Kind::type && (left.kind() == Kind::type || left.kind() == Kind::text)) {
        const Type *type = left.kind() == Kind::type ? &left.as_type() : type_named(left.as_text());
        return type != nullptr && same_type(*type, right.as_type());
    }
    if (left.kind() != right.kind() || left.kind() == Kind::none)
        return left.kind() == right.kind();
    if (left.kind() == Kind::text) {
        budget.spend(std::min(left.as_text().size(), right.as_text().size()) / 64);
        return left.as_text() == right.as_text();
    }
    const auto &ours = Inside::data<ListData>(left);
    const auto &theirs = Inside::data<ListData>(right);
    if (ours.elements.size() != theirs.elements.size())
        return false;
    for (std::size_t i = 0; i < ours.elements.size(); ++i) {
        const Value *other = ours.names.empty() ? &theirs.elements[i] : look_up_field(right, ours.names[i], budget);
        if (other == nullptr || !are_equal(ours.elements[i], *other, budget))
            return false;
    }
    return true;
}

std::partial_ordering order(Operator op, const Value &left, const Value &right, Budget &budget) {
    budget.spend(1);
    if (is_number(left) && is_number(right))
        return order_numbers(left, right);
    if (left.kind() == Kind::text && right.kind() == Kind::text) {
        budget.spend(std::min(left.as_text().size(), right.as_text().size()) / 64);
        return left.as_text() <=> right.as_text();
    }
    if (left.kind() != Kind::list || right.kind() != Kind::list)
        fail("'{}' cannot compare {} with {}", spelling(op), describe(left), describe(right));
    const Values &ours = left.as_list();
    const Values &theirs = right.as_list();
    for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i)
        if (!are_equal(ours[i], theirs[i], budget))
            return order(op, ours[i], theirs[i], budget);
    return ours.size() <=> theirs.size();
}

bool holds(const Value &container, const Value &wanted, Budget &budget) {
    if (container.kind() == Kind::text) {
        budget.spend(container.as_text().size() * (1 + wanted.as_text().size() / 64) / 8);
        return support::contains(container.as_text(), wanted.as_text());
    }
    const Value list = iterated(container, budget);
    return std::any_of(list.as_list().begin(), list.as_list().end(),
                       [&](const Value &element) { return are_equal(element, wanted, budget); });
}

} // namespace

bool compare(Operator op, const Value &left, const Value &right, Budget &budget) {
    switch (op) {
    case Operator::equal:
    case Operator::unequal:
        return are_equal(left, right, budget) == (op == Operator::equal);
    case Operator::in:
    case Operator::not_in:
        return holds(right, left, budget) == (op == Operator::in);
    case Operator::is:
    case Operator::is_not:
        if (right.kind() > Kind::boolean)
            fail("'is' compares with None, True and False only; write '=='");
        return (left.kind() == right.kind() && left.as_bool() == right.as_bool()) == (op == Operator::is);
    default:
        const std::partial_ordering result = order(op, left, right, budget);
        return op == Operator::less      ? std::is_lt(result)
               : op == Operator::at_most ? std::is_lteq(result)
               : op == Operator::greater ? std::is_gt(result)
                                         : std::is_gteq(result);
    }
}

Value iterated(const Value &value, Budget &budget) {
    if (value.kind() == Kind::list)
        return value;
    std::optional<Values> elements;
    if (value.kind() == Kind::text) {
        budget.spend_elements(2 * value.as_text().size());
        elements.emplace();
        for (const char c : value.as_text())
            elements->emplace_back(std::string(1, c));
    } else if (value.kind() == Kind::record) {
        elements = Inside::data<ListData>(value).names;
    } else if (value.kind() == Kind::object) {
        elements = object_of(value).elements();
    }
    if (!elements)
        fail("{} has no elements{}", describe(value), is_whole(value) ? "; write range(n)" : "");
    budget.spend_elements(elements->size());
    return Value::list(std::move(*elements));
}

Value without_names(const Value &value, Budget &budget) {
    const bool is_named_tuple = value.kind() == Kind::object && object_of(value).attribute("_fields");
    return is_named_tuple ? Value::tuple(iterated(value, budget).as_list()) : value;
}

Value item_of(const Value &owner, const Value &key, Budget &budget) {
    if (owner.kind() == Kind::record) {
        if (const Value *field = look_up_field(owner, key, budget))
            return *field;
        fail("the record has no field '{:.40}'", key.as_text());
    }
    if (owner.kind() == Kind::object)
        if (auto item = object_of(owner).item(key))
            return std::move(*item);
    if (owner.kind() != Kind::text && owner.kind() != Kind::list)
        fail("{} cannot be indexed with {}", describe(owner), describe(key));
    const Integer size = owner.kind() == Kind::text ? owner.as_text().size() : owner.as_list().size();
    const Integer index = integer_of(key);
    if (index < -size || index >= size)
        fail("the index {} is outside {} of length {}", integer_text(index), describe(owner), integer_text(size));
    const auto at = static_cast<std::size_t>(index < 0 ? index + size : index);
    return owner.kind() == Kind::text ? Value(owner.as_text().substr(at, 1)) : owner.as_list()[at];
}

Value slice_of(const Value &owner, const Value &begin, const Value &end, const Value &step, Budget &budget) {
    const Integer stride = step.kind() == Kind::none ? 1 : step.as_integer();
    if (stride == 0)
        fail("a slice's step cannot be 0");
    const auto cut = [&](const auto &whole) {
        const Integer size = whole.size();
        const Integer lowest = stride > 0 ? 0 : -1;
        const auto bound = [&](const Value &given, bool is_low) {
            if (given.kind() == Kind::none)
                return is_low ? lowest : lowest + size;
            const Integer index = integer_of(given);
            return std::clamp(index < 0 ? index + size : index, lowest, lowest + size);
        };
        std::remove_cvref_t<decltype(whole)> part;
        const Integer last = bound(end, stride < 0);
        for (Integer at = bound(begin, stride > 0); stride > 0 ? at < last : at > last; at += stride)
            part.push_back(whole[static_cast<std::size_t>(at)]);
        budget.spend(part.size() * (owner.kind() == Kind::text ? 1 : 8));
        return part;
    };
    return owner.kind() == Kind::text
               ? Value(cut(owner.as_text()))
               : sequence_like(without_names(owner, budget), cut(iterated(owner, budget).as_list()));
}

} // namespace hotkern::templates
