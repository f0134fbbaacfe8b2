#include "template/builtins.hpp"

#include "template/c_types.hpp"
#include "template/operators.hpp"
#include "template/renderer.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace hotkern::templates {

namespace {

using Call = const TemplateCall &;

Budget &budget_of(Call call) {
    return Inside::renderer(call).budget();
}

const Value &only_argument(Call call) {
    call.require_arguments(1);
    return call.arguments()[0];
}

/// A copy of the elements, paid for.
Values elements_of(Call call, const Value &iterable) {
    const Value list = iterated(iterable, budget_of(call));
    budget_of(call).spend_elements(list.as_list().size());
    return list.as_list();
}

Value whole_number(double number) {
    if (!(std::abs(number) < 0x1p126))
        fail("{} cannot become an integer", real_text(number, false));
    return Inside::of(static_cast<Integer>(number));
}

/// A string stands for the number that it spells.
Value number_of(Call call) {
    const Value &given = only_argument(call);
    if (given.kind() != Kind::text)
        return given;
    budget_of(call).spend(256 + 8 * given.as_text().size());
    Value number = Value::parse(given.as_text());
    if (!is_number(number))
        fail("'{:.40}' is not a number", given.as_text());
    return number;
}

Value rounded(const Value &number, double (*round)(double)) {
    return is_whole(number) ? Inside::of(Inside::integer(number)) : whole_number(round(number.as_real()));
}

Value length_builtin(Call call) {
    const Value &value = only_argument(call);
    return value.kind() == Kind::text ? value.as_text().size() : iterated(value, budget_of(call)).as_list().size();
}

Value range_builtin(Call call) {
    const auto [first, second, third] = bound_arguments(call, {"stop", "", ""}, 1);
    const Integer begin = second != nullptr ? first->as_integer() : 0;
    const Integer end = (second != nullptr ? second : first)->as_integer();
    const Integer step = third != nullptr ? third->as_integer() : 1;
    if (step == 0)
        fail("a range's step cannot be 0");
    const Integer count = std::max<Integer>(0, (end - begin + step + (step > 0 ? -1 : 1)) / step);
    budget_of(call).spend_elements(count + 1);
    Values numbers;
    numbers.reserve(static_cast<std::size_t>(count));
    for (Integer i = 0; i < count; ++i)
        numbers.push_back(Inside::of(begin + i * step));
    return Value::list(std::move(numbers));
}

Value enumerate_builtin(Call call) {
    const auto [iterable, start, _] = bound_arguments(call, {"iterable", "start"}, 1);
    Values pairs = elements_of(call, *iterable);
    budget_of(call).spend_elements(4 * pairs.size());
    Integer index = start != nullptr ? start->as_integer() : 0;
    for (Value &element : pairs)
        element = Value::tuple({Inside::of(index++), element});
    return Value::list(std::move(pairs));
}

Value zip_builtin(Call call) {
    call.require_arguments(call.arguments().size());
    Values columns;
    std::size_t count = call.arguments().empty() ? 0 : SIZE_MAX;
    for (const Value &argument : call.arguments())
        count = std::min(count, columns.emplace_back(iterated(argument, budget_of(call))).as_list().size());
    budget_of(call).spend_elements(Integer{count} * (3 + columns.size()));
    Values rows;
    for (std::size_t i = 0; i < count; ++i) {
        Values row;
        for (const Value &column : columns)
            row.push_back(column.as_list()[i]);
        rows.push_back(Value::tuple(std::move(row)));
    }
    return Value::list(std::move(rows));
}

template <Operator Better>
Value extreme_builtin(Call call) {
    call.require_arguments(std::max<std::size_t>(call.arguments().size(), 1));
    const Value list = call.arguments().size() == 1 ? iterated(call.arguments()[0], budget_of(call)) : Value();
    const std::span<const Value> values = list.kind() == Kind::list ? list.as_list() : call.arguments();
    if (values.empty())
        fail("an empty list has no least or greatest element");
    const Value *best = values.data();
    for (const Value &value : values.subspan(1))
        if (compare(Better, value, *best, budget_of(call)))
            best = &value;
    return *best;
}

template <Operator Op, int Start>
Value fold_builtin(Call call) {
    const auto [iterable, start, _] = bound_arguments(call, {"iterable", "start"}, 1);
    Value result = start != nullptr ? *start : Value(Start);
    for (const Value &element : elements_of(call, *iterable))
        result = apply_binary(Op, result, element, budget_of(call));
    return result;
}

template <bool Decisive>
Value search_builtin(Call call) {
    const Values values = elements_of(call, only_argument(call));
    return std::any_of(values.begin(), values.end(), [](const Value &value) { return value.as_bool() == Decisive; }) ==
           Decisive;
}

Value sorted_builtin(Call call) {
    const auto [iterable, reverse, _] = bound_arguments(call, {"iterable", "reverse"}, 1);
    const Operator before = reverse != nullptr && reverse->as_bool() ? Operator::greater : Operator::less;
    // A tree stays within bounds when NaNs make the order inconsistent, which std::sort does not promise.
    const auto precedes = [&](const Value &a, const Value &b) { return compare(before, a, b, budget_of(call)); };
    std::multimap<Value, bool, decltype(precedes)> tree(precedes);
    Values values = elements_of(call, *iterable);
    for (const Value &value : values)
        tree.emplace(value, true);
    std::transform(tree.begin(), tree.end(), values.begin(), [](const auto &entry) { return entry.first; });
    return Value::list(std::move(values));
}

Value reversed_builtin(Call call) {
    const Values values = elements_of(call, only_argument(call));
    return Value::list({values.rbegin(), values.rend()});
}

Value abs_builtin(Call call) {
    const Value &number = only_argument(call);
    if (number.kind() == Kind::complex)
        return std::hypot(number.as_complex().first, number.as_complex().second);
    return apply_unary(std::signbit(number.as_real()) ? Operator::subtract : Operator::add, number);
}

Value divmod_builtin(Call call) {
    const auto [a, b, _] = bound_arguments(call, {"a", "b"}, 2);
    budget_of(call).spend_elements(4);
    return Value::tuple({apply_binary(Operator::floor_divide, *a, *b, budget_of(call)),
                         apply_binary(Operator::modulo, *a, *b, budget_of(call))});
}

Value hex_builtin(Call call) {
    const Integer number = integer_of(only_argument(call));
    return (number < 0 ? "-0x" : "0x") + integer_text(number < 0 ? -number : number, 16);
}

Value complex_builtin(Call call) {
    const auto [real, imaginary, _] = bound_arguments(call, {"real", "imag"}, 1);
    return Inside::complex(real->as_real(), imaginary != nullptr ? imaginary->as_real() : 0);
}

Value literal_builtin(Call call) {
    const auto [value, type, _] = bound_arguments(call, {"value", "type"}, 1);
    return c_literal(*value, type != nullptr ? &type->as_type() : nullptr, call.device().api, budget_of(call));
}

Value dtype_builtin(Call call) {
    const auto [given, lanes, _] = bound_arguments(call, {"type", "lanes"}, 1);
    const Type &type = given->as_type();
    if (lanes == nullptr)
        return type;
    if (type.kind != TypeKind::scalar)
        fail("only a scalar type can have lanes, not {}", type_word(type));
    return type_of(type.scalar, detail::from_template<unsigned>(*lanes));
}

template <double (*Function)(double)>
Value math_builtin(Call call) {
    const double argument = only_argument(call).as_real();
    const double result = Function(argument);
    if (!std::isfinite(result) && std::isfinite(argument))
        fail("this function has no finite value at {}", real_text(argument, false));
    return result;
}

Value gcd_builtin(Call call) {
    const auto [first, second, _] = bound_arguments(call, {"a", "b"}, 2);
    Integer a = integer_of(*first);
    for (Integer b = integer_of(*second); b != 0; budget_of(call).spend(1))
        a = std::exchange(b, a % b);
    return Inside::of(a < 0 ? -a : a);
}

struct BuiltinEntry {
    std::string_view name;
    Value (*function)(Call);
};

constexpr BuiltinEntry global_functions[] = {
    {"range", range_builtin},
    {"len", length_builtin},
    {"literal", literal_builtin},
    {"enumerate", enumerate_builtin},
    {"zip", zip_builtin},
    {"min", extreme_builtin<Operator::less>},
    {"max", extreme_builtin<Operator::greater>},
    {"sum", fold_builtin<Operator::add, 0>},
    {"any", search_builtin<true>},
    {"all", search_builtin<false>},
    {"sorted", sorted_builtin},
    {"reversed", reversed_builtin},
    {"abs", abs_builtin},
    {"divmod", divmod_builtin},
    {"hex", hex_builtin},
    {"complex", complex_builtin},
    {"dtype", dtype_builtin},
    {"list", [](Call call) { return Value::list(elements_of(call, only_argument(call))); }},
    {"tuple", [](Call call) { return Value::tuple(elements_of(call, only_argument(call))); }},
    {"str", [](Call call) { return Inside::renderer(call).text_of(only_argument(call)); }},
    {"bool", [](Call call) { return Value(only_argument(call).as_bool()); }},
    {"float", [](Call call) { return Value(number_of(call).as_real()); }},
    {"int", [](Call call) { return rounded(number_of(call), std::trunc); }},
    {"round", [](Call call) { return rounded(only_argument(call), std::nearbyint); }},
};

constexpr BuiltinEntry math_functions[] = {
    {"sqrt", math_builtin<std::sqrt>},
    {"sin", math_builtin<std::sin>},
    {"cos", math_builtin<std::cos>},
    {"tan", math_builtin<std::tan>},
    {"atan", math_builtin<std::atan>},
    {"exp", math_builtin<std::exp>},
    {"log", math_builtin<std::log>},
    {"log2", math_builtin<std::log2>},
    {"log10", math_builtin<std::log10>},
    {"gcd", gcd_builtin},
    {"prod", fold_builtin<Operator::multiply, 1>},
    {"floor", [](Call call) { return rounded(only_argument(call), std::floor); }},
    {"ceil", [](Call call) { return rounded(only_argument(call), std::ceil); }},
};

std::optional<Value> function_among(std::span<const BuiltinEntry> entries, std::string_view name) {
    for (const BuiltinEntry &entry : entries)
        if (entry.name == name)
            return detail::make_template_function(entry.function);
    return {};
}

std::optional<Value> math_member(std::string_view name) {
    constexpr std::pair<std::string_view, double> constants[] = {{"pi", std::numbers::pi},
                                                                 {"tau", 2 * std::numbers::pi},
                                                                 {"e", std::numbers::e},
                                                                 {"inf", INFINITY},
                                                                 {"nan", NAN}};
    for (const auto &[word, number] : constants)
        if (word == name)
            return number;
    return function_among(math_functions, name);
}

class BuiltinGroup final : public TemplateObject {
public:
    using Member = std::optional<Value> (*)(std::string_view);

    BuiltinGroup(const char *name, Member member) : name_(name), member_(member) {}

    std::string description() const override { return name_; }
    std::optional<Value> attribute(std::string_view name) const override { return member_(name); }

private:
    const char *name_;
    Member member_;
};

} // namespace

std::optional<Value> builtin(std::string_view name) {
    if (name == "math")
        return Value(std::make_shared<const BuiltinGroup>("'math'", math_member));
    if (name == "functions")
        return Value(std::make_shared<const BuiltinGroup>("'functions'", builtin_module_maker));
    return function_among(global_functions, name);
}

std::array<const Value *, 3> bound_arguments(const TemplateCall &call,
                                             std::initializer_list<std::string_view> parameters, std::size_t required) {
    std::array<const Value *, 3> bound{};
    if (call.arguments().size() > parameters.size())
        fail("this function takes at most {} argument{}, not {}", parameters.size(), parameters.size() == 1 ? "" : "s",
             call.arguments().size());
    for (std::size_t i = 0; i < call.arguments().size(); ++i)
        bound[i] = &call.arguments()[i];
    for (const NamedValue &keyword : call.keywords()) {
        const auto *const found = std::find(parameters.begin(), parameters.end(), keyword.name);
        if (found == parameters.end())
            fail("this function has no parameter '{:.80}'", keyword.name);
        if (std::exchange(bound[found - parameters.begin()], &keyword.value) != nullptr)
            fail("this function is given '{}' twice", keyword.name);
    }
    for (std::size_t i = 0; i < required; ++i)
        if (bound[i] == nullptr)
            fail("this function needs a value for '{}'", parameters.begin()[i]);
    return bound;
}

} // namespace hotkern::templates
