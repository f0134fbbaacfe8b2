#include "support/serial.hpp"

namespace hotkern::support {

Writer &Writer::number(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7U)
        bytes_.push_back(static_cast<char>(value | 0x80U));
    bytes_.push_back(static_cast<char>(value));
    return *this;
}

Writer &Writer::fixed(std::uint64_t value) {
    char bytes[8];
    for (unsigned index = 0; index < 8; ++index)
        bytes[index] = static_cast<char>(value >> (8 * index));
    return raw({bytes, sizeof bytes});
}

Writer &Writer::text(std::string_view value) {
    return number(value.size()).raw(value);
}

Writer &Writer::digest(const Digest &value) {
    return fixed(value.high).fixed(value.low);
}

Writer &Writer::raw(std::string_view value) {
    bytes_.append(value);
    return *this;
}

Writer &Writer::texts(const std::vector<std::string> &values) {
    return list(values, [&](const std::string &value) { text(value); });
}

std::uint64_t Reader::number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const auto byte = static_cast<unsigned char>(raw(1)[0]);
        value |= std::uint64_t{byte & 0x7FU} << shift;
        if (byte < 0x80)
            return value;
    }
    throw FormatError("a number is too long");
}

std::uint64_t Reader::at_most(std::uint64_t limit) {
    const std::uint64_t value = number();
    if (value > limit)
        throw FormatError("a number is out of range");
    return value;
}

std::uint64_t Reader::fixed() {
    const std::string_view bytes = raw(8);
    std::uint64_t value = 0;
#pragma GCC unroll 8
    for (unsigned index = 0; index < 8; ++index)
        value |= std::uint64_t{static_cast<unsigned char>(bytes[index])} << (8 * index);
    return value;
}

Digest Reader::digest() {
    return {fixed(), fixed()};
}

std::string_view Reader::raw(std::uint64_t size) {
    if (size > rest_.size())
        throw FormatError("the data is cut short");
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
}

std::vector<std::string> Reader::texts() {
    return list([&] { return std::string(text()); });
}

} // namespace hotkern::support
