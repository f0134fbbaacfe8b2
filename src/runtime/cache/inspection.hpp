#pragma once

#include "cache/bundle.hpp"

#include <hotkern/bundle.hpp>

// What folders and bundles share in describing their entries.

namespace hotkern {

struct detail::BundleState {
    std::string name; ///< For messages
    cache::BundleReader reader;
};

namespace runtime {

/// The target of every key of `get_or_build`, and of no program's.
support::Field any_bytes_target();

/// The first field of the target of every tuned result. Its payload starts with the text that listings show.
support::Field tuning_target();

/// `summary` is empty for an entry that is damaged. `read` gives all of the entry, and is called only for a tuned
/// result.
CacheEntry describe_entry(const support::Digest &name, std::uint64_t size,
                          const std::optional<cache::EntrySummary> &summary, const std::function<std::string()> &read);

/// Throws FormatError if the bytes are not a sound entry of that name.
CacheEntryContent open_entry(const support::Digest &name, std::string bytes);

/// The place of the one name that begins with `digits`. Throws Error, which names `where`, if there is not just one.
std::size_t pick_by_key(const std::vector<support::Digest> &names, std::string_view digits, const std::string &where);

} // namespace runtime

} // namespace hotkern
