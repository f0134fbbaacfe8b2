#include "template/lexer.hpp"

#include "support/text.hpp"

#include <charconv>

namespace hotkern::templates {

using support::is_digit;
using support::is_identifier_character;

Lexer::Lexer(const Document &document, std::size_t begin, std::size_t end, bool has_statements)
    : document_(&document), text_(std::string_view(*document.text).substr(0, end)), at_(begin),
      has_statements_(has_statements) {
    advance();
}

void Lexer::refuse(std::size_t offset, std::string_view message) const {
    throw PlacedError(error_at(*document_, offset, message));
}

void Lexer::refuse_token(std::string_view wanted) const {
    const bool is_end = token_.kind == Token::end || token_.kind == Token::newline;
    const char *hint = is("&&") ? "; write 'and'" : is("||") ? "; write 'or'" : is("!") ? "; write 'not'" : "";
    refuse(token_.offset, is_end ? fmt::format("expected {}, but nothing follows", wanted)
                                 : fmt::format("expected {}, not '{:.40}'{}", wanted, token_.text, hint));
}

Token Lexer::take() {
    const Token taken = token_;
    if (is("(") || is("[") || is("{"))
        ++brackets_;
    else if (brackets_ > 0 && (is(")") || is("]") || is("}")))
        --brackets_;
    advance();
    return taken;
}

bool Lexer::accept(std::string_view text) {
    const bool found = is(text);
    if (found)
        take();
    return found;
}

void Lexer::expect(std::string_view text) {
    if (!accept(text))
        refuse_token(fmt::format("'{}'", text));
}

void Lexer::skip_space() {
    while (at_ < text_.size()) {
        const char c = text_[at_];
        if (c == ' ' || c == '\t' || c == '\r' || (c == '\n' && (!has_statements_ || brackets_ > 0)))
            ++at_;
        else if (c == '\\' && text_.substr(at_ + 1).starts_with('\n'))
            at_ += 2;
        else if (c == '#')
            while (at_ < text_.size() && text_[at_] != '\n' && !text_.substr(at_).starts_with("%>"))
                ++at_;
        else
            return;
    }
}

std::size_t Lexer::string_end(std::size_t quote) const {
    if (text_.substr(quote).starts_with(std::string(3, text_[quote])))
        refuse(quote, "strings in triple quotes are not supported; write the text in the template itself");
    for (std::size_t at = quote + 1; at < text_.size() && text_[at] != '\n'; at += text_[at] == '\\' ? 2 : 1)
        if (text_[at] == text_[quote])
            return at + 1;
    refuse(quote, "this string has no closing quote");
}

std::size_t Lexer::number_end() const {
    const bool is_hexadecimal = text_.substr(at_).starts_with("0x") || text_.substr(at_).starts_with("0X");
    std::size_t end = at_ + 1;
    for (; end < text_.size(); ++end) {
        const char c = text_[end];
        const bool is_exponent_sign = (c == '+' || c == '-') && (text_[end - 1] | 0x20) == 'e' && !is_hexadecimal;
        if (!is_identifier_character(c) && c != '.' && !is_exponent_sign)
            break;
    }
    return end;
}

std::size_t Lexer::symbol_end() {
    const char first = text_[at_];
    const char second = at_ + 1 < text_.size() ? text_[at_ + 1] : '\0';
    std::size_t end = at_ + 1;
    if ((second == first && support::contains("*/<>&|", {&first, 1})) || (first == '%' && second == '>'))
        ++end;
    if (end < text_.size() && text_[end] == '=' && support::contains("+-*/%<>=!&|^", {&first, 1}) &&
        (first != '%' || second != '>'))
        ++end;
    while (end < text_.size() && (first & 0x80) != 0 && (text_[end] & 0xc0) == 0x80) // the rest of a UTF-8 character
        ++end;
    return end;
}

void Lexer::advance() {
    skip_space();
    Token::Class kind = Token::symbol;
    std::size_t end = at_;
    const auto is_quote = [&](std::size_t at) { return at < text_.size() && (text_[at] == '"' || text_[at] == '\''); };
    if (at_ >= text_.size()) {
        kind = Token::end;
    } else if (const char c = text_[at_]; c == '\n') {
        kind = Token::newline;
        ++end;
    } else if (is_quote(at_) || (c == 'f' && is_quote(at_ + 1))) {
        kind = Token::string;
        end = string_end(c == 'f' ? at_ + 1 : at_);
    } else if (is_digit(c) || (c == '.' && at_ + 1 < text_.size() && is_digit(text_[at_ + 1]))) {
        kind = Token::number;
        end = number_end();
    } else if (is_identifier_character(c)) {
        kind = Token::name;
        while (end < text_.size() && is_identifier_character(text_[end]))
            ++end;
    } else {
        end = symbol_end();
    }
    token_ = {kind, at_, text_.substr(at_, end - at_)};
    at_ = end;
}

Value Lexer::number() const {
    std::string digits = support::lower_case(token_.text);
    std::erase(digits, '_');
    const int base = digits.starts_with("0x") ? 16 : digits.starts_with("0o") ? 8 : digits.starts_with("0b") ? 2 : 10;
    const bool is_imaginary = base == 10 && digits.ends_with('j');
    const char *const begin = digits.data() + (base == 10 ? 0 : 2);
    const char *const end = digits.data() + digits.size() - (is_imaginary ? 1 : 0);
    const auto read = [&](auto number, auto format) {
        const auto result = std::from_chars(begin, end, number, format);
        if (result.ptr != end || result.ec == std::errc::invalid_argument)
            refuse(token_.offset, fmt::format("'{:.40}' is not a number; numbers are written as in Python, with no "
                                              "suffix, and literal(x, T) gives one of a C type",
                                              token_.text));
        if (result.ec != std::errc{})
            refuse(token_.offset, fmt::format("the number {:.40} does not fit in 64 bits", token_.text));
        return number;
    };
    if (is_imaginary)
        return Inside::complex(0, read(0.0, std::chars_format::general));
    if (base == 10 && digits.find_first_of(".e") != std::string::npos)
        return read(0.0, std::chars_format::general);
    const std::uint64_t number = read(std::uint64_t{0}, base);
    if (base == 10 && digits[0] == '0' && number != 0)
        refuse(token_.offset, "a number cannot start with 0; octal is written 0o17");
    return number;
}

void Lexer::unescape(std::size_t &at, std::string &out) const {
    constexpr std::string_view letters = "nt\\'\"r";
    const char c = text_[at + 1];
    if (const std::size_t which = letters.find(c); which != std::string_view::npos)
        out += "\n\t\\'\"\r"[which];
    else if (c != '\n')
        refuse(at, R"(this escape is not supported; strings have \n, \r, \t, \\, \' and \")");
    at += 2;
}

} // namespace hotkern::templates
