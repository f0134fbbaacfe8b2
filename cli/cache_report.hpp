#pragma once

#include <hotkern/cache_folder.hpp>

// What `hotkern cache` prints, for people or as JSON.

namespace hotkern::cli {

void print_stats(const std::string &folder, const CacheStats &stats, const CacheSettings &settings, bool json);
void print_entries(const std::vector<CacheEntry> &entries, bool json);
void print_content(const CacheEntryContent &content, bool json);
void print_verification(const CacheVerification &result, bool json);
void print_removal(const CacheRemoval &removal, bool json);

/// Such as "1 entry".
std::string count_of_entries(std::uint64_t count);

} // namespace hotkern::cli
