#include "scanner/header_names.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::scanner {

namespace {

constexpr std::size_t max_readings = 256;

/// The meanings that a macro in a header's name may have.
class HeaderNameScope final : public ChoosingScope {
public:
    HeaderNameScope(MacroTable &macros, bool guesses) : ChoosingScope(macros), macros_(macros), guesses_(guesses) {}

private:
    std::vector<const Directive *> alternatives(const std::string &name) override {
        const Meanings &meanings = macros_.meanings(name);
        if (meanings.may_be_foreign && (!guesses_ || (name.starts_with("__") && meanings.definitions.empty())))
            throw Untrackable{fmt::format("the header's name depends on {}, which the compiler may define", name)};
        if (std::count_if(meanings.definitions.begin(), meanings.definitions.end(),
                          [](const Directive *definition) { return definition->line == 0; }) > 1)
            throw Untrackable{fmt::format("the header's name depends on {}, which is given two values", name)};
        std::vector<const Directive *> all = meanings.definitions;
        if (meanings.may_be_undefined)
            all.push_back(nullptr);
        return all;
    }

    MacroTable &macros_;
    bool guesses_;
};

bool is_query_operator(const Token &token) {
    return token.is("__has_include") || token.is("__has_include_next");
}

} // namespace

std::optional<HeaderName> literal_header_name(std::string_view operand) {
    const bool is_angled = operand.starts_with('<');
    const std::size_t end = operand.find_first_of(is_angled ? ">\n" : "\"\n", 1);
    if ((!is_angled && !operand.starts_with('"')) || end == std::string_view::npos || end == 1 || operand[end] == '\n')
        return std::nullopt;
    return HeaderName{std::string(operand.substr(1, end - 1)), is_angled};
}

std::vector<Reading> read_header_name(std::string_view operand, MacroTable &macros, bool guesses, std::size_t &budget) {
    if (std::optional<HeaderName> name = literal_header_name(operand))
        return {{{}, std::move(*name)}};
    const Tokens tokens = tokenize(operand);
    std::vector<Reading> readings;
    HeaderNameScope scope(macros, guesses);
    std::size_t tried = 0;
    do {
        const std::optional<Tokens> expanded = expand(tokens, scope, budget);
        if (++tried > max_readings || budget == 0)
            throw Untrackable{"the header's name has too many possible expansions"};
        if (std::optional<HeaderName> name = literal_header_name(expanded ? spell(*expanded) : ""))
            readings.push_back({scope.premises(), std::move(*name)});
    } while (scope.advance());
    return readings;
}

bool is_query_macro(const Directive &definition) {
    if (definition.kind != DirectiveKind::define || !support::contains(definition.operand, "__has_include"))
        return false;
    const std::optional<Macro> macro = parse_macro(definition.operand);
    if (!macro || macro->parameters.size() != 1)
        return false;
    std::string body = spell(macro->body);
    std::erase(body, ' ');
    const std::string call = "__has_include(" + macro->parameters[0] + ")";
    return body == call || body == "(" + call + ")";
}

bool may_have_queries(const Directive &directive, const QueryMacros &query_macros) {
    if (!directive.is_condition() && directive.kind != DirectiveKind::define)
        return false;
    const std::string_view text = directive.operand;
    if (query_macros.empty())
        return support::contains(text, "__has_");
    for (std::size_t at = 0; at < text.size(); ++at) {
        const std::string_view name = leading_name(text.substr(at));
        if (name.starts_with("__has_") || query_macros.contains(name))
            return true;
        at += name.size();
    }
    return false;
}

std::vector<Query> find_queries(const Directive &directive, const Tokens &tokens, const QueryMacros &query_macros) {
    std::vector<Query> queries;
    if (is_query_macro(directive))
        return queries;
    for (std::size_t at = directive.kind == DirectiveKind::define ? 1 : 0; at < tokens.size(); ++at) {
        const Token &token = tokens[at];
        if (token.is("defined")) {
            at += at + 1 < tokens.size() && tokens[at + 1].is("(") ? 2 : 1;
            continue;
        }
        if (token.is("__has_embed"))
            throw Untrackable{"__has_embed asks for a file that hotkern does not follow"};
        if (!is_query_operator(token) && !query_macros.contains(token.text))
            continue;
        const bool is_call = at + 1 < tokens.size() && tokens[at + 1].is("(");
        const std::size_t close = is_call ? closing_parenthesis(tokens, at + 1) : tokens.size();
        if (close == tokens.size())
            throw Untrackable{fmt::format("{} is used without its operand", token.text)};
        queries.push_back({at, close + 1, spell(std::span(tokens).subspan(at + 2, close - at - 2)),
                           token.is("__has_include_next"), is_query_operator(token)});
        at = close;
    }
    return queries;
}

} // namespace hotkern::scanner
