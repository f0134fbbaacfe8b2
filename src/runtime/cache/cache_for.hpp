#pragma once

#include "cache/cache.hpp"

namespace hotkern::runtime {

/// The cache for the current settings with one program's overrides; an empty folder is none. Null in the mode `off`.
std::shared_ptr<cache::Cache> cache_for(const std::string &folder, std::optional<CacheMode> mode);

} // namespace hotkern::runtime
