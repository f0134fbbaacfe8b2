#pragma once

#include "cache/store.hpp"

#include <hotkern/cache_settings.hpp>

// The keys on the server, where NAME is an entry's 32 hex digits:
//
//   hotkern:1:entry:NAME    "U" entry, or "S" HMAC-SHA-256(secret, entry) entry
//   hotkern:1:lease:NAME    the token of the one who builds it, who renews it every second
//   hotkern:1:wanted:NAME   there while somebody waits for that

namespace hotkern::cache {

/// Connects at first use. Throws Error if the address is malformed.
std::shared_ptr<Store> redis_store(const CacheSettings &settings);

} // namespace hotkern::cache
