#include "scanner/lexer.hpp"

#include <algorithm>
#include <cstring>
#include <string>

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

/// 0 if the delimiter is malformed.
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

/// Just after the next `quote` that is not escaped, or else at the end of the line.
std::size_t end_of_quoted(std::string_view text, std::size_t at, char quote) {
    for (; at < text.size() && text[at] != '\n'; ++at) {
        if (text[at] == quote)
            return at + 1;
        if (text[at] == '\\' && at + 1 < text.size() && text[at + 1] != '\n')
            ++at;
    }
    return at;
}

std::size_t punctuation_length(std::string_view text) {
    static constexpr std::string_view long_ones[] = {
        "%:%:", "...", "##", "%:", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--"};
    if (text[0] == '(' || text[0] == ')' || text[0] == ',' || text[0] == ':' || text[0] == ';') // most are these
        return 1;
    for (const std::string_view spelling : long_ones)
        if (text[0] == spelling[0] && text.starts_with(spelling))
            return spelling.size();
    return 1;
}

bool is_spliced_newline(std::string_view text, std::size_t at) {
    return at < text.size() && text[at] == '\n' && text[at - 1] == '\\';
}

} // namespace

bool mentions(std::string_view text, std::string_view word) {
    return !text.empty() && ::memmem(text.data(), text.size(), word.data(), word.size()) != nullptr;
}

std::string_view up_to_last(std::string_view text, std::string_view word) {
    std::size_t end = 0;
    // "defined" and "included" are other words.
    for (std::size_t at = 0; const void *found = at < text.size()
                                                     ? ::memmem(&text[at], text.size() - at, word.data(), word.size())
                                                     : nullptr;) {
        at = static_cast<std::size_t>(static_cast<const char *>(found) - text.data()) + word.size();
        end = text.substr(at).starts_with('d') ? end : at;
    }
    if (end == 0)
        return {};
    const std::size_t last = end;
    do
        end = text.find('\n', end + 1);
    while (is_spliced_newline(text, end));
    // A comment may carry the directive on to further lines.
    return mentions(text.substr(last, end - last), "/*") ? text : text.substr(0, end);
}

std::string_view leading_name(std::string_view text) {
    return text.substr(0, std::find_if_not(text.begin(), text.end(), is_name_character) - text.begin());
}

std::size_t end_of_comment(std::string_view text, std::size_t at) {
    if (text.substr(at).starts_with("//"))
        return std::min(text.find('\n', at), text.size());
    if (text.substr(at).starts_with("/*"))
        return std::min(text.find("*/", at + 2), text.size() - 2) + 2;
    return at;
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
    return end_of_quoted(text, quote + 1, text[quote]);
}

/// Returns whether a token follows.
bool Lexer::skip_space(bool across_lines) {
    while (at_ < text_.size()) {
        const char c = text_[at_];
        if (is_blank(c) || c == '\r' || (c == '\n' && across_lines)) {
            ++at_;
        } else if (c == '\\' && is_spliced_newline(text_, at_ + 1)) {
            at_ += 2;
        } else if (const std::size_t end = c == '/' ? end_of_comment(text_, at_) : at_; end > at_) {
            for (at_ = end; is_spliced_newline(text_, at_);)
                at_ = std::min(text_.find('\n', at_ + 1), text_.size());
        } else {
            return c != '\n';
        }
    }
    return false;
}

void Lexer::skip_literal() {
    const char quote = text_[at_];
    for (at_ = end_of_literal(text_, at_); is_spliced_newline(text_, at_);)
        at_ = end_of_quoted(text_, at_ + 1, quote);
}

TokenKind Lexer::skip_token() {
    const std::string_view rest = text_.substr(at_);
    if (support::is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && support::is_digit(rest[1]))) {
        at_ = end_of_number(text_, at_ + 1);
        return TokenKind::number;
    }
    if (is_name_character(rest[0])) {
        const std::string_view name = leading_name(rest);
        at_ += name.size();
        if (!rest.substr(name.size()).starts_with('"') || !is_raw_prefix(name))
            return TokenKind::name;
    } else if (rest[0] != '"' && rest[0] != '\'') {
        at_ += punctuation_length(rest);
        return TokenKind::punctuation;
    }
    skip_literal();
    return TokenKind::literal;
}

Lexeme Lexer::next() {
    const std::size_t previous_end = at_;
    if (!skip_space(true))
        return {};
    const std::size_t start = at_;
    TokenKind kind = skip_token();
    // Outside a directive, a # is valid only at a line's start.
    if (const std::string_view first = text_.substr(start, at_ - start);
        joins_directives_ && (first == "#" || first == "%:")) {
        kind = TokenKind::directive;
        while (skip_space(false))
            skip_token();
    }
    return {kind, text_.substr(start, at_ - start), start > previous_end};
}

} // namespace hotkern::scanner
