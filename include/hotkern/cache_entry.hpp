#pragma once

#include <hotkern/export.hpp>

#include <cstdint>
#include <string>
#include <vector>

// Plain descriptions of what a cache folder or a bundle holds.

namespace hotkern {

/// One entry, as a listing shows it.
struct CacheEntry {
    std::string key;          ///< 32 hex digits
    std::string name;         ///< What was built, such as "saxpy.cl"
    std::uint64_t bytes = 0;  ///< Its size as it is stored
    double build_seconds = 0; ///< How long it took to build
    double made = 0;          ///< In seconds since 1970
    double last_used = 0;     ///< Likewise, to within a few minutes; 0 in a bundle
    bool damaged = false;     ///< Only `key`, `bytes` and `last_used` are then known. `verify` finds more damage.
    std::string tuned;        ///< Of a tuned kernel's result: its best point, problem and device. Otherwise empty.
};

/// One labelled part of a key. Long content stands as the hex digits of its digest.
struct CacheField {
    std::string label; ///< Which part it is
    std::string value; ///< Its text or digest
};

/// All that one entry holds.
struct CacheEntryContent {
    CacheEntry entry;                 ///< As a listing shows it
    std::vector<CacheField> inputs;   ///< The key's fields for the source, headers and options
    std::vector<CacheField> target;   ///< The key's fields for what it runs on
    std::vector<CacheField> compiler; ///< The key's fields for what made it
    std::string format;               ///< "opencl", "cubin" or "ptx"; "bytes" from `get_or_build`; "tuning"
    std::string binary;               ///< The compiled program, or the caller's bytes
    std::string source;               ///< The main text as the compiler got it
    std::string log;                  ///< The compiler's messages
    std::vector<std::string> kernels; ///< One line for each kernel
};

/// The result of checking entries.
struct CacheVerification {
    /// One damaged entry.
    struct Damage {
        std::string key;      ///< 32 hex digits
        std::string problem;  ///< What is wrong with it
        bool removed = false; ///< Whether the check deleted it
    };
    std::uint64_t entries = 0;   ///< All that were checked
    std::vector<Damage> damaged; ///< Those that failed
};

} // namespace hotkern
