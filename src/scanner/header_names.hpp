#pragma once

#include "scanner/expander.hpp"
#include "scanner/header_search.hpp"

#include <set>

// Reads the operands of #include and __has_include.

namespace hotkern::scanner {

/// A name that an operand has, if the macros are as in `premises`.
struct Reading {
    Premises premises;
    HeaderName name;
};

/// Empty unless `operand` starts with "name" or <name>.
std::optional<HeaderName> literal_header_name(std::string_view operand);

/// Every header that the operand may name, given the definitions in the table. If `guesses`, the compiler is taken to
/// define none of the macros involved. Throws Untrackable, whose reason lacks the place, or NestedTooDeep.
std::vector<Reading> read_header_name(std::string_view operand, MacroTable &macros, bool guesses, std::size_t &budget);

/// Macros of the form `#define HAS(name) __has_include(name)`.
using QueryMacros = std::set<std::string, std::less<>>;

bool is_query_macro(const Directive &definition);

/// A call of __has_include, __has_include_next or a query macro, among a directive's tokens.
struct Query {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::string operand;
    bool is_next = false;
    bool is_direct = false; ///< Not through a query macro.
};

/// Cheap, and false for nearly all directives.
bool may_have_queries(const Directive &directive, const QueryMacros &query_macros);

/// Throws Untrackable for __has_embed, and for an operator's name without a call.
std::vector<Query> find_queries(const Directive &directive, const Tokens &tokens, const QueryMacros &query_macros);

/// `tokens` with the token that `replace` gives in place of each query.
template <class Replace>
Tokens replace_queries(const Tokens &tokens, const std::vector<Query> &queries, Replace replace) {
    Tokens result;
    const Token *copied = tokens.data();
    for (const Query &query : queries) {
        result.insert(result.end(), copied, tokens.data() + query.begin);
        result.push_back(replace(query));
        result.back().after_space = true;
        copied = tokens.data() + query.end;
    }
    result.insert(result.end(), copied, tokens.data() + tokens.size());
    return result;
}

} // namespace hotkern::scanner
