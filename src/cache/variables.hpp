#pragma once

#include <hotkern/cache_settings.hpp>

#include <optional>
#include <string_view>

namespace hotkern::cache {

/// Warns about a bad value and keeps the default. A bad HOTKERN_CACHE throws Error instead: whoever misspelt `off`
/// or `require` must not get `on`.
CacheSettings settings_from_environment();

/// A number with an optional K, M, G or T, in powers of 1024, which "B" or "iB" may follow.
std::optional<std::uint64_t> parse_size(std::string_view text);

/// A number with an optional ms, s, m, h or d, as seconds.
std::optional<double> parse_duration(std::string_view text);

} // namespace hotkern::cache
