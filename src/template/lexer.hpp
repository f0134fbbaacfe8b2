#pragma once

#include "template/syntax.hpp"

#include <cstddef>
#include <string>
#include <string_view>

namespace hotkern::templates {

struct Token {
    enum Class { end, newline, name, number, string, symbol };

    Class kind = end;
    std::size_t offset = 0;
    std::string_view text; ///< A string has its prefix and quotes
};

/// Splits a stretch of a document into Python's tokens, one at a time.
class Lexer {
public:
    /// Where `has_statements`, a line's end outside brackets is a token.
    Lexer(const Document &document, std::size_t begin, std::size_t end, bool has_statements);

    const Token &token() const { return token_; }
    std::size_t token_end() const { return token_.offset + token_.text.size(); }
    std::size_t open_brackets() const { return brackets_; }

    /// Whether the token is this symbol or word.
    bool is(std::string_view text) const { return token_.text == text; }

    Token take();
    bool accept(std::string_view text);
    void expect(std::string_view text);

    /// The token's value.
    Value number() const;

    /// Appends the character that an escape in a string stands for. `at` moves from its backslash to its end.
    void unescape(std::size_t &at, std::string &out) const;

    [[noreturn]] void refuse(std::size_t offset, std::string_view message) const;
    [[noreturn]] void refuse_token(std::string_view wanted) const;

private:
    void skip_space();
    std::size_t string_end(std::size_t quote) const;
    std::size_t number_end() const;
    std::size_t symbol_end();
    void advance();

    const Document *document_;
    std::string_view text_; ///< From the document's start to the stretch's end
    std::size_t at_;
    bool has_statements_;
    std::size_t brackets_ = 0;
    Token token_;
};

} // namespace hotkern::templates
