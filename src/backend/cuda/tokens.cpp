#include "backend/cuda/tokens.hpp"

#include "support/text.hpp"

#include <algorithm>

namespace hotkern::backend::cuda {

bool Tokens::skip_splice() {
    const std::string_view rest = text_.substr(at_);
    const std::size_t length = rest.starts_with("\\\n") ? 2 : rest.starts_with("\\\r\n") ? 3 : 0;
    at_ += length;
    return length != 0;
}

/// Returns whether a token follows.
bool Tokens::skip_space(bool across_lines) {
    while (at_ < text_.size()) {
        const char c = text_[at_];
        if (c == '\n' && !across_lines)
            return false;
        if (c == ' ' || (c >= '\t' && c <= '\r')) {
            ++at_;
        } else if (c == '/' && text_.substr(at_, 2) == "//") {
            while (at_ < text_.size() && text_[at_] != '\n')
                if (text_[at_] != '\\' || !skip_splice())
                    ++at_;
        } else if (c == '/' && text_.substr(at_, 2) == "/*") {
            at_ = std::min(text_.find("*/", at_ + 2), text_.size() - 2) + 2;
        } else if (c != '\\' || !skip_splice()) {
            return true;
        }
    }
    return false;
}

void Tokens::skip_quoted(char quote) {
    while (at_ < text_.size() && text_[at_] != '\n') {
        if (text_[at_] == '\\') {
            if (!skip_splice())
                at_ = std::min(at_ + 2, text_.size());
        } else if (text_[at_++] == quote) {
            return;
        }
    }
}

void Tokens::skip_raw_string() {
    const std::size_t open = text_.find('(', at_);
    if (open == std::string_view::npos)
        return;
    const std::string close = ')' + std::string(text_.substr(at_ + 1, open - at_ - 1)) + '"';
    const std::size_t end = text_.find(close, open);
    at_ = end == std::string_view::npos ? text_.size() : end + close.size();
}

Token::Kind Tokens::skip_token() {
    const std::size_t start = at_;
    const char first = text_[at_++];
    if (first == '"' || first == '\'') {
        skip_quoted(first);
        return Token::Kind::literal;
    }
    if (!support::is_identifier_character(first))
        return Token::Kind::punctuation;
    const bool is_number = support::is_digit(first);
    while (at_ < text_.size() && (support::is_identifier_character(text_[at_]) || (is_number && text_[at_] == '\'')))
        ++at_;
    if (at_ < text_.size() && text_[at_] == '"' && text_[at_ - 1] == 'R' && at_ - start <= 3) {
        skip_raw_string();
        return Token::Kind::literal;
    }
    return is_number ? Token::Kind::literal : Token::Kind::word;
}

Token Tokens::next() {
    if (!skip_space(true))
        return {};
    const std::size_t start = at_;
    Token::Kind kind = skip_token();
    if (finds_directives_ && text_[start] == '#') { // outside a directive, a # is valid only at a line's start
        kind = Token::Kind::directive;
        while (skip_space(false))
            skip_token();
    }
    return {kind, text_.substr(start, at_ - start)};
}

} // namespace hotkern::backend::cuda
