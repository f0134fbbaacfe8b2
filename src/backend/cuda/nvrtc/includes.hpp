#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace hotkern::backend::cuda {

struct Include {
    std::string_view name; ///< It lies in the text that was searched
    bool is_quoted = false;
};

/// The includes that a text names outright, in whatever branch.
std::vector<Include> includes_of(std::string_view text);

/// Whether it belongs to one of the toolkit's libraries whose headers take seconds to compile.
bool is_heavy_header(std::string_view name);

/// Headers of the user's that have more text than this are such a library too.
inline constexpr std::size_t large_header_bytes = 1 << 20;

} // namespace hotkern::backend::cuda
