#include "scanner/tokens.hpp"

namespace hotkern::scanner {

Tokens tokenize(std::string_view line) {
    Tokens tokens;
    Lexer lexer(line, Lexer::Directives::as_tokens);
    while (const Lexeme token = lexer.next())
        tokens.push_back({token.kind, std::string(token.text), token.after_space});
    return tokens;
}

std::string spell(std::span<const Token> tokens) {
    std::string text;
    for (const Token &token : tokens) {
        if (token.after_space && !text.empty())
            text += ' ';
        text += token.text;
    }
    return text;
}

std::size_t closing_parenthesis(std::span<const Token> tokens, std::size_t open) {
    std::size_t depth = 0;
    for (std::size_t at = open; at < tokens.size(); ++at) {
        if (tokens[at].is("("))
            ++depth;
        else if (tokens[at].is(")") && --depth == 0)
            return at;
    }
    return tokens.size();
}

} // namespace hotkern::scanner
