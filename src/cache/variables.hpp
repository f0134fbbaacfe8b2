#pragma once

#include <hotkern/cache_settings.hpp>

namespace hotkern::cache {

/// Warns about a bad value and keeps the default. A bad HOTKERN_CACHE throws Error instead: a misspelt `off` or
/// `require` must not turn into `on`.
CacheSettings settings_from_environment();

} // namespace hotkern::cache
