#pragma once

#include "cache/cache.hpp"

#include <hotkern/cache.hpp>

#include <functional>
#include <string>

// The one step that all cached things take: programs, struct layouts and the results of other compilers.

namespace hotkern::runtime {

struct Product {
    std::string payload;
    /// If not empty, why it must not be stored, such as that an input changed during the build.
    std::string bypass_reason;
};

struct CacheJob {
    cache::Cache *cache; ///< Null if the cache is off
    const cache::Key &key;
    cache::KeyId id;
    /// If not empty, why the key does not cover all inputs. The cache is then neither read nor written.
    std::string bypass_reason;
    /// Takes a stored payload, or refuses it. One that is refused is built again and replaced.
    cache::Accept accept;
    std::function<Product()> build;
    cache::Waiting waiting{};
};

/// After a hit the job's `accept` has the result, and otherwise its `build` has.
struct Outcome {
    CacheResult result = CacheResult::hit;
    std::string reason;       ///< For a miss or a bypass
    double build_seconds = 0; ///< What `build` took, if it ran
};

/// Looks the key up, waits for whoever is building it, or else builds and stores it. Throws what the job's functions
/// throw, and BuildError in place of building if the cache's mode is `require`.
Outcome get_or_build(const CacheJob &job);

} // namespace hotkern::runtime
