#pragma once

#include "support/field.hpp"
#include "support/hash.hpp"
#include "support/serial.hpp"

#include <string>

namespace hotkern::cache {

support::Digest digest_of(const support::Fields &fields);

/// The digests of a key's three parts: all that a look-up needs.
struct KeyId {
    support::Digest inputs;
    support::Digest target;
    support::Digest compiler;

    auto operator<=>(const KeyId &) const = default; // NOLINT(modernize-use-nullptr)

    /// Names the entry. Its hex digits are the key that users see.
    support::Digest combined() const;
};

/// Everything that decides a build's result.
struct Key {
    support::Fields inputs;
    support::Fields target;
    support::Fields compiler;
    /// What is built, such as "saxpy.cl". Not hashed: it groups the earlier builds that a miss is compared with.
    std::string name;

    KeyId id() const;
};

void write_id(support::Writer &writer, const KeyId &id);
KeyId read_id(support::Reader &reader);

void write_key(support::Writer &writer, const Key &key);
Key read_key(support::Reader &reader);

} // namespace hotkern::cache
