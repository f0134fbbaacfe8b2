#include "source_name.hpp"

#include <algorithm>

namespace hotkern::layer {

std::string source_name(std::string_view source) {
    constexpr std::string_view blanks = " \t\r\n";
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    constexpr std::size_t longest = 200; // of a name, and of the attributes before it
    constexpr std::string_view word = "void";
    for (std::size_t at = source.rfind(word); at != source.npos && at != 0; at = source.rfind(word, at - 1)) {
        std::string_view before = source.substr(at - std::min(at, longest), std::min(at, longest));
        before.remove_prefix(before.find_last_of(";{}") + 1);
        std::string_view after = source.substr(at + word.size(), longest);
        after.remove_prefix(std::min(after.find_first_not_of(blanks), after.size()));
        const std::string_view name = after.substr(0, after.find_first_not_of(letters));
        // A macro often stands for the keyword.
        if (!name.empty() && (before.find("kernel") != before.npos || before.find("KERNEL") != before.npos))
            return std::string(name) + ".cl";
    }
    return "source.cl";
}

} // namespace hotkern::layer
