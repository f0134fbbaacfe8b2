#pragma once

#include "cache/key.hpp"

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

// One build's result, the same in a folder, a bundle and a remote store. The terms are those of support/serial.hpp.
//
//   entry   = "HKENTRY" 0x01 digest(checksum of all that follows) head key payload
//   head    = id fixed(size of the entry) fixed(made, ns since 1970) fixed(build time, ns) sizes(key) sizes(payload)
//   id      = digest(inputs) digest(target) digest(compiler)
//   sizes   = fixed(stored) fixed(unpacked)          a part whose two sizes differ is one zstd frame
//   key     = fields(inputs) fields(target) fields(compiler) text(name)
//   fields  = list(text(label) text(value))

namespace hotkern::cache {

constexpr std::uint64_t max_payload_size = std::uint64_t{1} << 30U;
constexpr std::uint64_t max_key_size = std::uint64_t{64} << 20U;
constexpr std::size_t entry_head_size = 128;
constexpr std::uint64_t max_entry_size = entry_head_size + max_key_size + max_payload_size;

/// An entry's checked and unpacked content.
struct Found {
    std::string payload;
    KeyId id;                 ///< Differs from the one asked for only after `find_for_any_compiler`.
    double build_seconds = 0; ///< What making it took.
    const char *store = "";   ///< "memory", "disk", "bundle" or "remote"
};

using FoundPointer = std::shared_ptr<const Found>;

struct EntryHead {
    struct Sizes {
        std::uint64_t stored = 0;
        std::uint64_t unpacked = 0;
    };
    support::Digest checksum;
    KeyId id;
    std::uint64_t size = 0;
    std::int64_t made_ns = 0;
    double build_seconds = 0;
    Sizes key;
    Sizes payload;
};

/// Throws Error if the key or the payload is past its limit.
std::string encode_entry(const Key &key, std::string_view payload, double build_seconds, std::int64_t made_ns);

// These throw support::FormatError, which says what is wrong.

/// Needs only the first `entry_head_size` bytes, so it does not check the checksum.
EntryHead read_entry_head(std::string_view bytes);

/// Checks the length and the checksum.
EntryHead check_entry(std::string_view bytes);

/// Needs only the bytes up to the key's end. The key is checked against the head's id.
Key read_entry_key(std::string_view bytes, const EntryHead &head);

/// For bytes that passed `check_entry`.
std::string take_payload(std::string bytes, const EntryHead &head);

/// Makes every check there is, unpacking included.
EntryHead verify_entry(std::string_view bytes);

/// What is known of an entry without reading its payload.
struct EntrySummary {
    EntryHead head;
    Key key;
};

/// `read` gives up to that many bytes from the entry's start. Empty if they are damaged.
std::optional<EntrySummary> summarise_entry(const std::function<std::string(std::size_t)> &read);

//   manifest = "HKNOTES" 0x01 digest(checksum of all that follows) digest(name) bytes

std::string encode_manifest(const support::Digest &name, std::string_view content);

/// Empty if the bytes are not that manifest.
std::string decode_manifest(const support::Digest &name, std::string bytes);

} // namespace hotkern::cache
