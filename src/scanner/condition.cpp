#include "scanner/condition.hpp"

#include "scanner/expander.hpp"
#include "scanner/limits.hpp"

#include <charconv>
#include <cstdint>

namespace hotkern::scanner {

namespace {

class ConditionScope final : public Scope {
public:
    explicit ConditionScope(MacroTable &macros) : macros_(macros) {}

    const Macro *resolve(Token &name) override {
        const Meanings &meanings = macros_.meanings(name.text);
        if (meanings.is_defined() == Truth::no)
            return nullptr;
        if (meanings.definitions.size() == 1 && !meanings.may_be_undefined && !meanings.may_be_foreign)
            return macros_.macro(*meanings.definitions[0]);
        name.kind = TokenKind::unknown;
        met_unknown_macro = true;
        return nullptr;
    }

    std::optional<Token> defined(std::string_view name) override {
        return truth_token(name.empty() ? Truth::maybe : macros_.meanings(name).is_defined());
    }

    bool met_unknown_macro = false;

private:
    MacroTable &macros_;
};

struct Value {
    bool is_known = false;
    bool is_unsigned = false;
    std::uint64_t bits = 0;

    static Value of(bool truth) { return {true, false, truth ? 1U : 0U}; }
    Truth truth() const { return !is_known ? Truth::maybe : bits != 0 ? Truth::yes : Truth::no; }
    std::int64_t as_signed() const { return static_cast<std::int64_t>(bits); }
};

Value parse_number(std::string text) {
    std::erase(text, '\'');
    text = support::lower_case(text);
    const int base = text.starts_with("0x") ? 16 : text.starts_with("0b") ? 2 : text.starts_with('0') ? 8 : 10;
    const char *const end = text.data() + text.size();
    Value value;
    const auto [rest, error] = std::from_chars(text.data() + (base == 16 || base == 2 ? 2 : 0), end, value.bits, base);
    const std::string_view suffix(rest, end);
    value.is_known = error == std::errc{} && suffix.find_first_not_of("ul") == std::string_view::npos;
    value.is_unsigned = support::contains(suffix, "u") || value.as_signed() < 0;
    return value;
}

/// 0 if it is no binary operator.
int precedence(std::string_view spelling) {
    static constexpr std::pair<std::string_view, int> operators[] = {
        {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {">", 7},
        {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
    for (const auto &[known, level] : operators)
        if (known == spelling)
            return level;
    return 0;
}

Value compare(std::string_view op, Value a, Value b) {
    const bool less = a.is_unsigned || b.is_unsigned ? a.bits < b.bits : a.as_signed() < b.as_signed();
    if (a.bits == b.bits)
        return Value::of(op == "==" || op == "<=" || op == ">=");
    return Value::of(op == "!=" || op[0] == (less ? '<' : '>'));
}

Value calculate(std::string_view op, Value a, Value b) {
    if (op == "&&" || op == "||") {
        const Truth decisive = op == "||" ? Truth::yes : Truth::no;
        if (a.truth() == decisive || b.truth() == decisive)
            return Value::of(decisive == Truth::yes);
        return a.is_known && b.is_known ? Value::of(decisive == Truth::no) : Value{};
    }
    if (!a.is_known || !b.is_known)
        return {};
    if (const int level = precedence(op); level == 6 || level == 7)
        return compare(op, a, b);
    const bool is_unsigned = a.is_unsigned || b.is_unsigned;
    const auto result = [&](auto bits) { return Value{true, is_unsigned, static_cast<std::uint64_t>(bits)}; };
    switch (op[0]) {
    case '|':
        return result(a.bits | b.bits);
    case '^':
        return result(a.bits ^ b.bits);
    case '&':
        return result(a.bits & b.bits);
    case '+':
        return result(a.bits + b.bits);
    case '-':
        return result(a.bits - b.bits);
    case '*':
        return result(a.bits * b.bits);
    case '<':
    case '>':
        if (b.bits >= 64)
            return {};
        if (op[0] == '<')
            a.bits <<= b.bits;
        else
            a.bits = a.is_unsigned ? a.bits >> b.bits : static_cast<std::uint64_t>(a.as_signed() >> b.bits);
        return a;
    default:
        if (b.bits == 0 || (a.as_signed() == INT64_MIN && b.as_signed() == -1))
            return {};
        if (is_unsigned)
            return result(op == "/" ? a.bits / b.bits : a.bits % b.bits);
        return result(op == "/" ? a.as_signed() / b.as_signed() : a.as_signed() % b.as_signed());
    }
}

class ConditionParser {
public:
    explicit ConditionParser(const Tokens &tokens) : tokens_(tokens) {}

    Truth run() {
        const Value value = conditional(0);
        return is_malformed_ || at_ < tokens_.size() ? Truth::maybe : value.truth();
    }

private:
    bool accept(std::string_view spelling) {
        const bool is_next = at_ < tokens_.size() && tokens_[at_].is(spelling);
        at_ += is_next ? 1 : 0;
        return is_next;
    }

    Value conditional(std::size_t depth) {
        const Value condition = binary(1, depth);
        if (!accept("?"))
            return condition;
        const Value first = conditional(depth + 1);
        is_malformed_ |= !accept(":");
        const Value second = conditional(depth + 1);
        if (!condition.is_known || !first.is_known || !second.is_known)
            return {};
        return {true, first.is_unsigned || second.is_unsigned, condition.bits != 0 ? first.bits : second.bits};
    }

    Value binary(int lowest, std::size_t depth) {
        Value left = unary(depth);
        while (at_ < tokens_.size() && precedence(tokens_[at_].text) >= lowest) {
            const std::string &op = tokens_[at_++].text;
            left = calculate(op, left, binary(precedence(op) + 1, depth));
        }
        return left;
    }

    Value unary(std::size_t depth) {
        if (depth > max_macro_depth)
            throw NestedTooDeep{};
        if (accept("(")) {
            const Value value = conditional(depth + 1);
            is_malformed_ |= !accept(")");
            return value;
        }
        if (accept("!"))
            return calculate("==", unary(depth + 1), Value::of(false));
        if (accept("-"))
            return calculate("-", Value::of(false), unary(depth + 1));
        if (accept("~"))
            return calculate("^", unary(depth + 1), {true, false, ~std::uint64_t{0}});
        return accept("+") ? unary(depth + 1) : operand();
    }

    Value operand() {
        if (at_ == tokens_.size() || tokens_[at_].kind == TokenKind::punctuation) {
            is_malformed_ = true;
            return {};
        }
        const Token &token = tokens_[at_++];
        if (token.kind == TokenKind::number)
            return parse_number(token.text);
        if (at_ < tokens_.size() && tokens_[at_].is("(")) { // such as __has_feature(...)
            at_ = std::min(closing_parenthesis(tokens_, at_) + 1, tokens_.size());
            return {};
        }
        return token.kind == TokenKind::name ? Value::of(false) : Value{};
    }

    const Tokens &tokens_;
    std::size_t at_ = 0;
    bool is_malformed_ = false;
};

} // namespace

Token truth_token(Truth truth) {
    if (truth == Truth::maybe)
        return {TokenKind::unknown, "unknown"};
    return {TokenKind::number, truth == Truth::yes ? "1" : "0"};
}

Truth evaluate(Tokens condition, MacroTable &macros, bool guesses, std::size_t &budget) {
    ConditionScope scope(macros);
    const std::optional<Tokens> expanded = expand(std::move(condition), scope, budget);
    if (!expanded || (scope.met_unknown_macro && !guesses))
        return Truth::maybe;
    return ConditionParser(*expanded).run();
}

} // namespace hotkern::scanner
