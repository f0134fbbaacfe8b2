#pragma once

#include "cache/entry.hpp"

// A fuzzer cannot guess a checksum, so these mend the lengths and checksums of mutated input.

namespace hotkern::fuzz {

inline void put_at(std::string &bytes, std::size_t offset, const support::Writer &value) {
    bytes.replace(offset, value.bytes().size(), value.bytes());
}

inline std::string resealed_entry(std::string bytes) {
    if (bytes.size() < cache::entry_head_size)
        return bytes;
    const std::uint64_t key_size = support::Reader(std::string_view(bytes).substr(96)).fixed();
    put_at(bytes, 0, support::Writer().raw("HKENTRY\x01"));
    put_at(bytes, 72, support::Writer().fixed(bytes.size()));
    put_at(bytes, 112, support::Writer().fixed(bytes.size() - cache::entry_head_size - key_size));
    put_at(bytes, 8, support::Writer().digest(support::hash(std::string_view(bytes).substr(24))));
    return bytes;
}

inline std::string resealed_bundle(std::string bytes) {
    if (bytes.size() < 40)
        return bytes;
    const std::uint64_t count = support::Reader(std::string_view(bytes).substr(8)).fixed();
    put_at(bytes, 0, support::Writer().raw("HKBUNDL\x01"));
    put_at(bytes, 16, support::Writer().fixed(bytes.size()));
    put_at(bytes, 24, support::Writer().digest(support::hash(std::string_view(bytes).substr(40, count * 72))));
    return bytes;
}

} // namespace hotkern::fuzz
