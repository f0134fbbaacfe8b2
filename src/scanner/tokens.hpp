#pragma once

#include "support/text.hpp"

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern::scanner {

enum class TokenKind : unsigned char {
    name,
    number,
    literal, ///< A string or a character.
    punctuation,
    unknown, ///< Stands for a value that only the compiler knows.
};

struct Token {
    TokenKind kind = TokenKind::punctuation;
    std::string text;
    bool after_space = false;
    bool is_final = false; ///< Met inside its own expansion, so never expanded.

    bool is(std::string_view spelling) const { return text == spelling; }
};

using Tokens = std::vector<Token>;

constexpr bool is_name_character(char c) {
    return support::is_identifier_character(c) || c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

constexpr bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

/// Like support::contains, but quick on long texts too.
bool mentions(std::string_view text, std::string_view word);

/// The run of name characters that starts `text`.
std::string_view leading_name(std::string_view text);

/// Where the string or character literal whose quote stands at `quote` ends. An unclosed one ends with its line. A
/// digit separator is passed over.
std::size_t end_of_literal(std::string_view text, std::size_t quote);

/// The same in C, which has neither raw strings nor digit separators.
std::size_t end_of_c_literal(std::string_view text, std::size_t quote);

/// The preprocessing tokens of one line that has no splices.
Tokens tokenize(std::string_view line);

/// The tokens as text, with one space wherever there was any between them.
std::string spell(std::span<const Token> tokens);

/// The index of the ")" that matches the "(" at `open`; the number of tokens if there is none.
std::size_t closing_parenthesis(std::span<const Token> tokens, std::size_t open);

} // namespace hotkern::scanner
