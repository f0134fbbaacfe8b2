#include "cache/reason.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace hotkern::cache {

namespace {

constexpr std::size_t most_differences_named = 4;
constexpr std::size_t longest_value_shown = 100;

bool is_digest(std::string_view value) {
    return support::Digest::from_hex(value).has_value();
}

/// One line of bounded length, starting near `from` if the value is long.
std::string shown_value(std::string_view value, std::size_t from = 0) {
    std::size_t start = value.size() > longest_value_shown && from > 40 ? from - 40 : 0;
    std::size_t end = std::min(value.size(), start + longest_value_shown);
    const auto is_inside_character = [&](std::size_t at) { return at < value.size() && (value[at] & 0xC0) == 0x80; };
    while (start < end && is_inside_character(start))
        ++start;
    while (end > start && is_inside_character(end))
        --end;
    std::string text(value.substr(start, end - start));
    std::replace_if(
        text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
    return fmt::format("'{}{}{}'", start > 0 ? "..." : "", text, end < value.size() ? "..." : "");
}

std::string describe_change(std::string_view label, std::string_view before, std::string_view now) {
    if (is_digest(before) && is_digest(now))
        return fmt::format("{} changed", label);
    const auto same = static_cast<std::size_t>(
        std::mismatch(before.begin(), before.end(), now.begin(), now.end()).first - before.begin());
    return fmt::format("{} changed from {} to {}", label, shown_value(before, same), shown_value(now, same));
}

std::string describe_one_sided(const support::Field &field, const char *what) {
    if (field.value.empty() || is_digest(field.value))
        return fmt::format("{} was {}", field.label, what);
    return fmt::format("{} ({}) was {}", field.label, shown_value(field.value), what);
}

void add_differences(const support::Fields &before, const support::Fields &now, const char *part,
                     std::vector<std::string> &differences) {
    if (before == now)
        return;
    // A label may repeat, so equal fields are paired off first, and only then those with an equal label.
    std::multimap<std::pair<std::string_view, std::string_view>, const support::Field *> unmatched;
    for (const support::Field &field : before)
        unmatched.insert({{field.label, field.value}, &field});
    std::vector<const support::Field *> novel;
    for (const support::Field &field : now) {
        if (const auto same = unmatched.find({field.label, field.value}); same != unmatched.end())
            unmatched.erase(same);
        else
            novel.push_back(&field);
    }
    if (novel.empty() && unmatched.empty())
        differences.push_back(fmt::format("the order of the {} changed, at {}", part,
                                          std::mismatch(now.begin(), now.end(), before.begin()).first->label));
    for (const support::Field *field : novel) {
        const auto old = unmatched.lower_bound({field->label, ""});
        if (old == unmatched.end() || old->second->label != field->label) {
            differences.push_back(describe_one_sided(*field, "added"));
            continue;
        }
        differences.push_back(describe_change(field->label, old->second->value, field->value));
        unmatched.erase(old);
    }
    for (const auto &[content, field] : unmatched)
        differences.push_back(describe_one_sided(*field, "removed"));
}

} // namespace

std::string difference_from_nearest(const Key &key, const std::vector<Key> &earlier) {
    std::vector<std::string> nearest;
    for (const Key &other : earlier) {
        std::vector<std::string> differences;
        // A changed target is reported first, since it may be the cause of many changed inputs.
        add_differences(other.target, key.target, "target's fields", differences);
        add_differences(other.inputs, key.inputs, "inputs", differences);
        add_differences(other.compiler, key.compiler, "compiler's fields", differences);
        if (!differences.empty() && (nearest.empty() || differences.size() < nearest.size()))
            nearest = std::move(differences);
    }
    if (nearest.size() > most_differences_named) {
        const std::size_t more = nearest.size() - most_differences_named;
        nearest.resize(most_differences_named);
        nearest.push_back(fmt::format("and {} more", more));
    }
    return support::join(nearest, "; ");
}

} // namespace hotkern::cache
