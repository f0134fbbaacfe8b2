#pragma once

#include "support/field.hpp"

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern::backend {

/// Which environment variables are a compiler's. Each member is a list with spaces between its words.
struct VariableRules {
    std::string prefixes;
    /// Beginnings of those names among them that are known not to change a binary.
    std::string_view harmless{};
    /// Beginnings of those that make it read files even if their value is no path.
    std::string_view file_readers{};
    /// A variable that the compiler is known to look for at each build, until it finds it set.
    std::string_view may_be_set_late{};
    /// It also has settings without a prefix, whose names are InCamelCase.
    bool takes_camel_case = false;
};

/// What a compiler's variables mean for a build.
struct VariableState {
    support::Fields fields; ///< For the compiler's identity
    std::string bypass_reason;

    bool operator==(const VariableState &) const = default;
};

/// Follows a compiler's variables through the life of a process. A compiler may keep a value that it has once read, so
/// after a change nobody can tell which one it uses, and the cache is bypassed. Safe on any thread.
class VariableWatch {
public:
    /// Takes the first reading.
    explicit VariableWatch(VariableRules rules);
    VariableWatch(const VariableWatch &) = delete;
    VariableWatch &operator=(const VariableWatch &) = delete;

    /// One pass over the environment, with no allocation if none of the variables is set.
    VariableState read();

private:
    bool is_watched(std::string_view name) const;
    bool may_name_files(const std::string &name, const std::string &value) const;

    const VariableRules rules_;
    const std::vector<std::string_view> prefixes_;
    std::mutex mutex_;
    bool was_read_ = false;
    std::map<std::string, std::string> first_values_;
    std::string changed_; ///< The first variable that has changed
};

} // namespace hotkern::backend
