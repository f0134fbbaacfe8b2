#include "support/text.hpp"

#include "support/per_process.hpp"

#include <charconv>
#include <mutex>
#include <set>

namespace hotkern::support {

std::string_view trim(std::string_view text) {
    constexpr std::string_view space = " \t\n\r\f\v";
    const std::size_t first = text.find_first_not_of(space);
    if (first == std::string_view::npos)
        return {};
    return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    if (text.empty())
        return pieces;
    for (std::size_t end; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1))
        pieces.push_back(text.substr(0, end));
    pieces.push_back(text);
    return pieces;
}

std::string join(const std::vector<std::string> &pieces, std::string_view separator) {
    std::string text;
    for (const std::string &piece : pieces) {
        if (&piece != &pieces.front())
            text += separator;
        text += piece;
    }
    return text;
}

std::string lower_case(std::string_view text) {
    std::string lowered(text);
    for (char &c : lowered)
        if (c >= 'A' && c <= 'Z')
            c = static_cast<char>(c - 'A' + 'a');
    return lowered;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
    std::string result;
    for (std::size_t at; !from.empty() && (at = text.find(from)) != std::string_view::npos;
         text.remove_prefix(at + from.size()))
        result.append(text.substr(0, at)).append(to);
    return result.append(text);
}

bool starts_with_one_of(std::string_view text, std::string_view starts) {
    while (!starts.empty()) {
        const std::string_view start = starts.substr(0, starts.find(' '));
        if (text.starts_with(start))
            return true;
        starts.remove_prefix(start.size() + (start.size() < starts.size() ? 1 : 0));
    }
    return false;
}

bool take_number(std::string_view &text, std::size_t &number) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    return error == std::errc();
}

const char *lasting_copy(const std::string &text) {
    struct Copies {
        std::mutex mutex;
        std::set<std::string> all;
    };
    auto &copies = per_process<Copies>();
    const std::lock_guard lock(copies.mutex);
    return copies.all.insert(text).first->c_str();
}

} // namespace hotkern::support
