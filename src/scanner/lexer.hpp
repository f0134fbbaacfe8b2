#pragma once

#include "support/text.hpp"

#include <cstddef>
#include <string_view>

// The lexer of C and C++, for the scanner and the back ends. It expands no macro and evaluates no condition.

namespace hotkern::scanner {

enum class TokenKind : unsigned char {
    end,
    name,
    number,
    literal, ///< A string or a character.
    punctuation,
    directive, ///< From its # to just before its newline.
    unknown,   ///< Never lexed. In a condition, it stands for a value that only the compiler knows.
};

/// A token as it stands in a text.
struct Lexeme {
    TokenKind kind = TokenKind::end;
    std::string_view text;
    bool after_space = false;

    explicit operator bool() const { return kind != TokenKind::end; }
    bool operator==(std::string_view other) const { return text == other; }
};

class Lexer {
public:
    enum class Directives { whole, as_tokens };

    explicit Lexer(std::string_view text, Directives directives = Directives::whole)
        : text_(text), joins_directives_(directives == Directives::whole) {}

    /// Skips space, comments and line splices. Of the punctuators with several characters, it joins those that the
    /// preprocessor needs, so `::` and `->` come as two tokens each.
    Lexeme next();

    /// The tokens of a directive, after its #.
    static Lexer inside(const Lexeme &directive) {
        return Lexer(directive.text.substr(directive.text.starts_with('#') ? 1 : 2), Directives::as_tokens);
    }

private:
    bool skip_space(bool across_lines);
    void skip_literal();
    TokenKind skip_token();

    std::string_view text_;
    std::size_t at_ = 0;
    bool joins_directives_;
};

constexpr bool is_name_character(char c) {
    return support::is_identifier_character(c) || c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

constexpr bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

/// Like support::contains, but quick on long texts too.
bool mentions(std::string_view text, std::string_view word);

/// The start of `text`, up to the end of the last directive that may hold `word`. In a header that is often a small
/// part.
std::string_view up_to_last(std::string_view text, std::string_view word);

/// The run of name characters that starts `text`.
std::string_view leading_name(std::string_view text);

// The rest is for a reader that jumps through a text without splices.

/// Where the comment that starts at `at` ends, which for `//` is at its newline. It is `at` if none starts there.
std::size_t end_of_comment(std::string_view text, std::size_t at);

/// Where the string or character literal whose quote stands at `quote` ends. An unclosed one ends with its line. A
/// digit separator is passed over.
std::size_t end_of_literal(std::string_view text, std::size_t quote);

/// The same in C, which has neither raw strings nor digit separators.
std::size_t end_of_c_literal(std::string_view text, std::size_t quote);

} // namespace hotkern::scanner
