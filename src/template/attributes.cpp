#include "support/text.hpp"
#include "template/builtins.hpp"
#include "template/c_types.hpp"
#include "template/operators.hpp"
#include "template/renderer.hpp"

#include <algorithm>

namespace hotkern::templates {

namespace {

Value members_of(const Type &type, Budget &budget) {
    budget.spend_elements(16 * type.member_count);
    Values members;
    for (const Member &member : std::span(type.members, type.member_count))
        members.push_back(
            Value::record({{"name", member.name},
                           {"type", *member.type},
                           {"offset", member.offset},
                           {"shape", std::vector(member.extents, std::find(member.extents, member.extents + 3, 0))}}));
    return Value::list(std::move(members));
}

std::optional<Value> type_attribute(const Type &type, std::string_view name, Budget &budget) {
    const bool is_scalar = type.kind == TypeKind::scalar;
    const std::pair<std::string_view, Value> plain[] = {
        {"size", type.size},
        {"alignment", type.alignment},
        {"lanes", type.lanes},
        {"is_integer", is_scalar && !is_floating(type.scalar)},
        {"is_real", is_scalar && is_floating(type.scalar)},
        {"is_complex", type.kind == TypeKind::complex},
        {"is_vector", type.kind == TypeKind::vector},
        {"is_struct", type.kind == TypeKind::structure},
        {"is_signed", is_signed(type.scalar)},
        {"is_double", type.scalar == Scalar::f64},
    };
    for (const auto &[word, value] : plain)
        if (word == name)
            return value;
    if (name == "name")
        return type_word(type);
    if (name == "members")
        return members_of(type, budget);
    if (name == "scalar" && type.scalar != Scalar::none)
        return type_of(type.scalar);
    if (name == "complex" && (type.scalar == Scalar::f32 || type.scalar == Scalar::f64))
        return complex_type_of(type.scalar);
    return {};
}

Value join_method(const std::string &separator, const TemplateCall &call) {
    Renderer &renderer = Inside::renderer(call);
    const Value list = iterated(*bound_arguments(call, {"iterable"}, 1)[0], renderer.budget());
    std::string text;
    for (const Value &element : list.as_list()) {
        const Value part = renderer.text_of(element);
        const std::size_t added = separator.size() + part.as_text().size();
        renderer.budget().spend_text(added, text.size() + added);
        if (&element != list.as_list().data())
            text += separator;
        text += part.as_text();
    }
    return text;
}

Value text_method(const std::string &text, std::string_view name, const TemplateCall &call) {
    if (name == "join")
        return join_method(text, call);
    Budget &budget = Inside::renderer(call).budget();
    budget.spend(4 + text.size());
    if (name == "lower" || name == "upper" || name == "strip") {
        call.require_arguments(0);
        std::string result = name == "strip" ? std::string(support::trim(text)) : support::lower_case(text);
        for (char &c : result)
            if (name == "upper" && c >= 'a' && c <= 'z')
                c = static_cast<char>(c - 'a' + 'A');
        return result;
    }
    if (name != "startswith" && name != "endswith" && name != "replace" && name != "split")
        fail("a string has no method '{:.80}' here; it has join, split, replace, strip, lower, upper, startswith and "
             "endswith",
             name);
    call.require_arguments(name == "replace" ? 2 : 1);
    const std::string &part = call.arguments()[0].as_text();
    if (name == "startswith" || name == "endswith")
        return name == "startswith" ? text.starts_with(part) : text.ends_with(part);
    if (part.empty())
        fail("'{}' cannot look for an empty string", name);
    budget.spend(text.size() * (part.size() / 64));
    Values pieces;
    for (std::size_t begin = 0, end = 0; end < text.size() || pieces.empty(); begin = end + part.size()) {
        end = std::min(text.find(part, begin), text.size());
        budget.spend_elements(2);
        pieces.emplace_back(text.substr(begin, end - begin));
    }
    Value list = Value::list(std::move(pieces));
    if (name == "split")
        return list;
    return join_method(call.arguments()[1].as_text(), {Inside::renderer(call), {&list, 1}, {}});
}

Value record_method(const Value &record, std::string_view name, const TemplateCall &call) {
    const auto &data = Inside::data<ListData>(record);
    Inside::renderer(call).budget().spend_elements(4 * data.names.size());
    if (name == "get") {
        const auto [key, fallback, _] = bound_arguments(call, {"key", "default"}, 1);
        const Value *field = field_of(record, key->as_text());
        return field != nullptr ? *field : fallback != nullptr ? *fallback : Value();
    }
    call.require_arguments(0);
    Values values = name == "keys" ? data.names : data.elements;
    for (std::size_t i = 0; name == "items" && i < values.size(); ++i)
        values[i] = Value::tuple({data.names[i], values[i]});
    return Value::list(std::move(values));
}

} // namespace

bool has_methods(const Value &owner, std::string_view name) {
    if (owner.kind() == Kind::record)
        return (name == "get" || name == "keys" || name == "values" || name == "items") && !field_of(owner, name);
    return owner.kind() == Kind::text || (is_whole(owner) && name == "bit_length");
}

Value call_method(const Value &owner, std::string_view name, const TemplateCall &call) {
    if (owner.kind() == Kind::text)
        return text_method(owner.as_text(), name, call);
    if (owner.kind() == Kind::record)
        return record_method(owner, name, call);
    call.require_arguments(0);
    int bits = 0;
    for (Integer rest = Inside::integer(owner); rest != 0; rest /= 2)
        ++bits;
    return bits;
}

Value attribute_of(const Value &owner, std::string_view name, Budget &budget) {
    if (owner.kind() == Kind::record)
        return item_of(owner, name, budget);
    std::optional<Value> result;
    if (owner.kind() == Kind::object)
        result = object_of(owner).attribute(name);
    else if (owner.kind() == Kind::type)
        result = type_attribute(owner.as_type(), name, budget);
    else if (owner.kind() == Kind::complex && (name == "real" || name == "imag"))
        result = name == "real" ? owner.as_complex().first : owner.as_complex().second;
    else if (is_number(owner) && (name == "real" || name == "imag"))
        result = name == "real" ? owner : is_whole(owner) ? Value(0) : Value(0.0);
    if (!result)
        fail("{} has no attribute '{:.80}'",
             owner.kind() == Kind::type ? "the type " + type_word(owner.as_type()) : describe(owner), name);
    return std::move(*result);
}

} // namespace hotkern::templates
