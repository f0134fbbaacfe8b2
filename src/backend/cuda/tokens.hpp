#pragma once

#include <string_view>

namespace hotkern::backend::cuda {

/// A rough reading of C++ without a preprocessor. What is learnt from it is a guess that the compiler must confirm,
/// or else only saves time.
struct Token {
    enum class Kind { end, word, literal, punctuation, directive };

    Kind kind = Kind::end;
    /// Part of the text. Punctuation is one character. A directive runs from its # to just before its newline.
    std::string_view text;

    explicit operator bool() const { return kind != Kind::end; }
    bool operator==(std::string_view other) const { return text == other; }
};

class Tokens {
public:
    enum class Directives { whole, as_tokens };

    explicit Tokens(std::string_view text, Directives directives = Directives::whole)
        : text_(text), finds_directives_(directives == Directives::whole) {}

    /// Skips space and comments.
    Token next();

    /// The tokens of a directive, after its #.
    static Tokens inside(const Token &directive) { return Tokens(directive.text.substr(1), Directives::as_tokens); }

private:
    bool skip_space(bool across_lines);
    bool skip_splice();
    Token::Kind skip_token();
    void skip_quoted(char quote);
    void skip_raw_string();

    std::string_view text_;
    std::size_t at_ = 0;
    bool finds_directives_;
};

} // namespace hotkern::backend::cuda
