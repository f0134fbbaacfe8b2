#pragma once

#include <cstddef>
#include <string>

namespace hotkern::test {

/// The right result for `name`: any byte of another's, or in another place, is almost surely different.
inline std::string expected_bytes(const std::string &name, std::size_t size = 1000) {
    std::string bytes;
    for (int piece = 0; bytes.size() < size; ++piece)
        bytes += name + ":" + std::to_string(piece) + std::string(size / 64, ';');
    bytes.resize(size);
    return bytes;
}

} // namespace hotkern::test
