#pragma once

#include "cache/cache.hpp"

namespace hotkern::cache {

/// What one look-up has learnt, over all the times that it searches.
struct Cache::Search {
    const Accept &accept;
    std::vector<support::Digest> refused{}; ///< Payloads' digests, so that `accept` sees each only once.
    std::string rejection{};                ///< What was wrong with the last entry that was there but of no use.

    bool accepts(const FoundPointer &found);
};

} // namespace hotkern::cache
