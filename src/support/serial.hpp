#pragma once

#include "support/hash.hpp"

#include <hotkern/error.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The encoding of everything that hotkern stores or sends. It is the same on every machine.
//
//   number = LEB128, unsigned          fixed  = 8 bytes, little-endian
//   text   = number bytes              digest = fixed(high) fixed(low)
//   list   = number item*

namespace hotkern::support {

/// Bytes do not follow their format.
class FormatError : public Error {
public:
    using Error::Error;
};

class Writer {
public:
    Writer &number(std::uint64_t value);
    Writer &fixed(std::uint64_t value);
    Writer &text(std::string_view value);
    Writer &digest(const Digest &value);
    Writer &raw(std::string_view value);
    Writer &texts(const std::vector<std::string> &values);

    template <class Items, class WriteItem>
    Writer &list(const Items &items, WriteItem write_item) {
        number(items.size());
        for (const auto &item : items)
            write_item(item);
        return *this;
    }

    const std::string &bytes() const { return bytes_; }
    std::string take() { return std::move(bytes_); }

private:
    std::string bytes_;
};

/// Reads what a Writer wrote, without copying. Trusts no length: a read past the end throws FormatError.
class Reader {
public:
    explicit Reader(std::string_view bytes) : rest_(bytes) {}

    std::uint64_t number();
    std::uint64_t fixed();
    std::string_view text() { return raw(number()); }
    Digest digest();
    std::string_view raw(std::uint64_t size);
    std::vector<std::string> texts();

    /// A number that stands for an enumerator up to `last`.
    template <class Enum>
    Enum choice(Enum last) {
        return static_cast<Enum>(at_most(static_cast<std::uint64_t>(last)));
    }

    template <class ReadItem>
    auto list(ReadItem read_item) {
        std::vector<decltype(read_item())> items;
        for (std::uint64_t left = at_most(rest_.size()); left > 0; --left)
            items.push_back(read_item());
        return items;
    }

    std::uint64_t at_most(std::uint64_t limit);
    std::string_view rest() const { return rest_; }

private:
    std::string_view rest_;
};

} // namespace hotkern::support
