#include "backend/variables.hpp"

#include "scanner/options.hpp"
#include "support/environment.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hotkern::backend {

namespace {

bool is_camel_case(std::string_view name) {
    const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
    const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
    return !name.empty() && is_upper(name[0]) && !support::contains(name, "_") &&
           std::any_of(name.begin(), name.end(), is_lower);
}

/// Environment modules and container images set such variables for every package, and no driver reads them.
bool tells_where_it_is_installed(std::string_view after_prefix) {
    static constexpr std::string_view words[] = {"ROOT", "HOME",    "DIR", "PATH",    "PREFIX", "BASE",
                                                 "BIN",  "VERSION", "INC", "INCLUDE", "LIB",    "LIBDIR"};
    after_prefix.remove_prefix(after_prefix.starts_with('_') ? 1 : 0);
    return std::find(std::begin(words), std::end(words), after_prefix) != std::end(words);
}

} // namespace

VariableWatch::VariableWatch(VariableRules rules)
    : rules_(std::move(rules)), prefixes_(support::split(rules_.prefixes, ' ')) {
    read();
}

bool VariableWatch::is_watched(std::string_view name) const {
    const auto prefix =
        std::find_if(prefixes_.begin(), prefixes_.end(), [&](std::string_view each) { return name.starts_with(each); });
    if (prefix == prefixes_.end())
        return rules_.takes_camel_case && is_camel_case(name);
    return !tells_where_it_is_installed(name.substr(prefix->size())) &&
           !support::starts_with_one_of(name, rules_.harmless);
}

bool VariableWatch::may_name_files(const std::string &name, const std::string &value) const {
    if (support::starts_with_one_of(name, rules_.file_readers))
        return value != "0";
    if (std::all_of(value.begin(), value.end(), support::is_digit))
        return false;
    const std::string lower = support::lower_case(name);
    if (support::contains(lower, "option") || support::contains(lower, "flags"))
        return !scanner::are_self_contained(value);
    return support::contains(value, "/") || support::contains(lower, "file");
}

VariableState VariableWatch::read() {
    std::map<std::string, std::string> now;
    for (const char *const *entry = support::all_variables(); *entry != nullptr; ++entry) {
        const char first = **entry;
        if (!rules_.takes_camel_case &&
            std::none_of(prefixes_.begin(), prefixes_.end(), [&](std::string_view each) { return each[0] == first; }))
            continue;
        const std::string_view variable = *entry;
        const std::string_view name = variable.substr(0, variable.find('='));
        if (name.size() + 1 < variable.size() && is_watched(name))
            now.try_emplace(std::string(name), variable.substr(name.size() + 1));
    }

    const std::lock_guard lock(mutex_);
    VariableState state;
    for (const auto &[name, value] : now) {
        if (!was_read_ || name == rules_.may_be_set_late)
            first_values_.try_emplace(name, value);
        if (changed_.empty() && !first_values_.contains(name))
            changed_ = name;
        if (may_name_files(name, value))
            state.bypass_reason = fmt::format("{} may make the compiler use files that hotkern cannot follow", name);
        // Keys are stored and shared, and a variable that is known only by its prefix may hold a secret.
        const bool is_shown = state.bypass_reason.empty() && (name == rules_.may_be_set_late || value.size() <= 4);
        state.fields.push_back({"variable " + name, is_shown ? value : support::hash(value).hex()});
    }
    was_read_ = true;
    for (const auto &[name, value] : first_values_)
        if (const auto found = now.find(name); changed_.empty() && (found == now.end() || found->second != value))
            changed_ = name;
    if (!changed_.empty()) {
        state.fields.push_back({"changed variable", changed_});
        state.bypass_reason =
            fmt::format("{} has changed in this process, and the compiler may have kept the old value. "
                        "Set it before the first use of a device",
                        changed_);
    }
    return state;
}

} // namespace hotkern::backend
