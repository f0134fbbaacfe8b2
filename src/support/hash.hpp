#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hotkern::support {

/// An XXH3-128 value. It tells contents apart and finds damage; it is no defence against forgery.
struct Digest {
    std::uint64_t high = 0;
    std::uint64_t low = 0;

    auto operator<=>(const Digest &) const = default;

    /// 32 lower-case digits.
    std::string hex() const;
    static std::optional<Digest> from_hex(std::string_view text);
};

struct DigestHash {
    std::size_t operator()(const Digest &digest) const noexcept { return digest.low; }
};

/// To hash several values, write them with a `Writer`, which keeps their boundaries.
Digest hash(std::string_view bytes);

} // namespace hotkern::support
