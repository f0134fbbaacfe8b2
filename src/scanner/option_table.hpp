#pragma once

#include <string_view>
#include <vector>

// The options of OpenCL's drivers, NVRTC, ptxas, nvcc, GCC and Clang that hotkern understands.

namespace hotkern::scanner {

enum class OptionRole {
    folder,
    late_folder,
    forced_include,
    define,
    undefine,
    flag,    ///< Reads no file. Any value is joined to it.
    setting, ///< Reads no file, and has a value, which may be the next word.
    nested,  ///< Its value is a list of options for another tool.
    unknown,
};

struct KnownOption {
    OptionRole role = OptionRole::unknown;
    std::string_view name;  ///< With its dashes
    std::string_view value; ///< Empty if it is still to come
};

/// Whether a list of words, separated by spaces, has this one.
bool is_listed(std::string_view name, std::string_view list);

/// OpenCL takes several options in one string, and NVRTC takes spaces within one. So a new option starts only at a
/// dash or "@" that follows a space outside quotes.
std::vector<std::string_view> split_options(std::string_view text);

/// `text` is one option, with or without its value.
KnownOption look_up_option(std::string_view text);

} // namespace hotkern::scanner
