#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hotkern::support {

/// The variable's value; empty if it is unset.
std::string environment(const char *name);

/// Every variable as NAME=value, and then a null. It is valid until a variable is set.
const char *const *all_variables();

/// The first absolute folder on PATH that has the program; empty if there is none.
std::string folder_on_path(const char *program);

/// 1, on, true or yes; 0, off, false or no; in any case.
std::optional<bool> parse_switch(std::string_view text);

// Every setting of one kind takes the same spellings. Each function gives nothing if the variable is unset or blank,
// and also, with a warning, if its value is bad.
std::optional<std::uint64_t> size_setting(const char *name);
std::optional<std::uint64_t> count_setting(const char *name);
std::optional<double> duration_setting(const char *name);
std::optional<bool> switch_setting(const char *name);

/// Warns, once a process, that the variable is ignored. `takes` says which values are right.
void warn_of_setting(const char *name, std::string_view takes);

/// The cores that this process may use.
unsigned usable_cores();

} // namespace hotkern::support
