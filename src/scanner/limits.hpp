#pragma once

#include <cstddef>

namespace hotkern::scanner {

constexpr std::size_t max_source_bytes = std::size_t{64} << 20U;
constexpr std::size_t max_headers = 20'000;
constexpr std::size_t max_include_depth = 200;
constexpr std::size_t max_macro_depth = 256;

} // namespace hotkern::scanner
