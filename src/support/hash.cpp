#include "support/hash.hpp"

#include <charconv>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace hotkern::support {

std::string Digest::hex() const {
    std::string text(32, '0');
    for (unsigned digit = 0; digit < 16; ++digit) {
        const unsigned shift = 60 - 4 * digit;
        text[digit] = "0123456789abcdef"[(high >> shift) & 15U];
        text[digit + 16] = "0123456789abcdef"[(low >> shift) & 15U];
    }
    return text;
}

std::optional<Digest> Digest::from_hex(std::string_view text) {
    const auto parse = [](const char *begin, std::uint64_t &half) {
        return std::from_chars(begin, begin + 16, half, 16).ptr == begin + 16;
    };
    Digest digest;
    if (text.size() == 32 && parse(text.data(), digest.high) && parse(text.data() + 16, digest.low))
        return digest;
    return std::nullopt;
}

Digest hash(std::string_view bytes) {
    const XXH128_hash_t value = XXH3_128bits(bytes.data(), bytes.size());
    return {value.high64, value.low64};
}

} // namespace hotkern::support
