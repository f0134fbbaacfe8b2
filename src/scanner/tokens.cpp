#include "scanner/tokens.hpp"

#include <algorithm>
#include <cstring>

namespace hotkern::scanner {

namespace {

/// The name or number that ends at `end`. It looks back no further than a quote, which keeps a line linear.
std::string_view word_before(std::string_view text, std::size_t end) {
    std::size_t begin = end;
    while (begin > 0 && is_name_character(text[begin - 1]))
        --begin;
    return text.substr(begin, end - begin);
}

std::size_t end_of_number(std::string_view text, std::size_t at) {
    for (; at < text.size(); ++at) {
        const char c = text[at];
        const bool is_sign = (c == '+' || c == '-') && support::contains("eEpP", text.substr(at - 1, 1));
        const bool is_separator = c == '\'' && at + 1 < text.size() && is_name_character(text[at + 1]);
        if (!is_name_character(c) && c != '.' && !is_sign && !is_separator)
            break;
    }
    return at;
}

/// Nothing if the delimiter is malformed.
std::size_t end_of_raw_string(std::string_view text, std::size_t quote) {
    const std::string_view head = text.substr(quote + 1, 17);
    const std::size_t length = head.find_first_of("( )\\\n\"");
    if (length == std::string_view::npos || head[length] != '(')
        return 0;
    const std::string closing = ")" + std::string(head.substr(0, length)) + "\"";
    const std::size_t found = text.find(closing, quote + length + 2);
    return found == std::string_view::npos ? text.size() : found + closing.size();
}

bool is_raw_prefix(std::string_view word) {
    return word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R";
}

std::size_t punctuation_length(std::string_view text) {
    for (const std::string_view spelling :
         {"%:%:", "...", "##", "%:", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--"})
        if (text[0] == spelling[0] && text.starts_with(spelling))
            return spelling.size();
    return 1;
}

} // namespace

bool mentions(std::string_view text, std::string_view word) {
    return !text.empty() && ::memmem(text.data(), text.size(), word.data(), word.size()) != nullptr;
}

std::string_view leading_name(std::string_view text) {
    return text.substr(0, std::find_if_not(text.begin(), text.end(), is_name_character) - text.begin());
}

std::size_t end_of_literal(std::string_view text, std::size_t quote) {
    const std::string_view prefix = word_before(text, quote);
    if (text[quote] == '\'' && !prefix.empty() && support::is_digit(prefix[0]))
        if (const std::size_t end = end_of_number(text, quote); end > quote)
            return end;
    if (text[quote] == '"' && is_raw_prefix(prefix))
        if (const std::size_t end = end_of_raw_string(text, quote))
            return end;
    return end_of_c_literal(text, quote);
}

std::size_t end_of_c_literal(std::string_view text, std::size_t quote) {
    std::size_t at = quote + 1;
    for (; at < text.size() && text[at] != '\n'; ++at) {
        if (text[at] == text[quote])
            return at + 1;
        if (text[at] == '\\' && at + 1 < text.size() && text[at + 1] != '\n')
            ++at;
    }
    return at;
}

Tokens tokenize(std::string_view line) {
    Tokens tokens;
    bool after_space = false;
    for (std::size_t at = 0; at < line.size();) {
        const std::string_view rest = line.substr(at);
        if (is_blank(rest[0]) || rest[0] == '\n') {
            after_space = true;
            ++at;
            continue;
        }
        TokenKind kind = TokenKind::punctuation;
        std::size_t end = 0;
        if (support::is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && support::is_digit(rest[1]))) {
            kind = TokenKind::number;
            end = end_of_number(line, at + 1);
        } else if (is_name_character(rest[0])) {
            kind = TokenKind::name;
            end = at + leading_name(rest).size();
        } else if (rest[0] == '"' || rest[0] == '\'') {
            kind = TokenKind::literal;
            end = end_of_literal(line, at);
        } else {
            end = at + punctuation_length(rest);
        }
        tokens.push_back({kind, std::string(line.substr(at, end - at)), after_space});
        after_space = false;
        at = end;
    }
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
