#pragma once

#include "scanner/lexer.hpp"

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern::scanner {

/// A token that owns its text, as macro expansion needs.
struct Token {
    TokenKind kind = TokenKind::punctuation;
    std::string text;
    bool after_space = false;
    bool is_final = false; ///< Met inside its own expansion, so never expanded.

    bool is(std::string_view spelling) const { return text == spelling; }
};

using Tokens = std::vector<Token>;

/// The preprocessing tokens of one line that has no splices.
Tokens tokenize(std::string_view line);

/// The tokens as text, with one space wherever there was any between them.
std::string spell(std::span<const Token> tokens);

/// The index of the ")" that matches the "(" at `open`; the number of tokens if there is none.
std::size_t closing_parenthesis(std::span<const Token> tokens, std::size_t open);

} // namespace hotkern::scanner
