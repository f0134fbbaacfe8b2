#pragma once

#include <string>
#include <string_view>
#include <vector>

// Small string tools. None depends on the locale.

namespace hotkern::support {

std::string_view trim(std::string_view text);

/// The pieces between separators, empty ones too. An empty text has no pieces.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string join(const std::vector<std::string> &pieces, std::string_view separator);
std::string lower_case(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// `starts` has spaces between its words.
bool starts_with_one_of(std::string_view text, std::string_view starts);

/// Removes the decimal number at the start of `text`. False if there is none.
bool take_number(std::string_view &text, std::size_t &number);

/// A copy that lasts as long as the process, one for each distinct text. A launch can leave it behind in one store.
const char *lasting_copy(const std::string &text);

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

constexpr bool is_identifier_character(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

} // namespace hotkern::support
