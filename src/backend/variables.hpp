#pragma once

#include "support/field.hpp"

#include <map>
#include <mutex>
#include <set>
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
    /// A variable that the compiler is known to read anew at each build.
    std::string_view read_at_each_build{};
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
/// the values that a variable had earlier count too. Safe on any thread.
class VariableWatch {
public:
    /// Takes the first reading.
    explicit VariableWatch(VariableRules rules);
    VariableWatch(const VariableWatch &) = delete;
    VariableWatch &operator=(const VariableWatch &) = delete;

    /// One pass over the environment, with no allocation if none of the variables was ever set.
    VariableState read();

private:
    bool is_watched(std::string_view name) const;
    bool may_name_files(const std::string &name, const std::string &value) const;

    const VariableRules rules_;
    const std::vector<std::string_view> prefixes_;
    std::mutex mutex_;
    bool was_read_ = false;
    std::map<std::string, std::set<std::string>> seen_; ///< All values of each. An empty one stands for unset.
};

} // namespace hotkern::backend
