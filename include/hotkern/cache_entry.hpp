#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Plain descriptions of what a cache folder or a bundle holds.

namespace hotkern {

struct CacheEntry {
    std::string key;  ///< 32 hex digits
    std::string name; ///< What was built, such as "saxpy.cl"
    std::uint64_t bytes = 0;
    double build_seconds = 0;
    double made = 0;      ///< In seconds since 1970
    double last_used = 0; ///< Likewise, to within a few minutes; 0 in a bundle
    bool damaged = false; ///< Only `key`, `bytes` and `last_used` are then known. `verify` finds more damage.
};

/// One labelled part of a key. Long content stands as the hex digits of its digest.
struct CacheField {
    std::string label;
    std::string value;
};

struct CacheEntryContent {
    CacheEntry entry;
    std::vector<CacheField> inputs;
    std::vector<CacheField> target;
    std::vector<CacheField> compiler;
    std::string format; ///< "opencl", "cubin" or "ptx"; "bytes" for a result of `get_or_build`
    std::string binary;
    std::string source; ///< The main text as the compiler got it
    std::string log;
    std::vector<std::string> kernels;
};

struct CacheVerification {
    struct Damage {
        std::string key;
        std::string problem;
        bool removed = false;
    };
    std::uint64_t entries = 0; ///< All that were checked
    std::vector<Damage> damaged;
};

} // namespace hotkern
