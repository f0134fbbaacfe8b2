// Reads arbitrary bytes as a cache entry and as a note, and checks that what is written reads back the same.

#include "resealed.hpp"

#include "cache/entry.hpp"
#include "cache/reason.hpp"

#include <cstdlib>

namespace {

using namespace hotkern;

void read_as_entry(const std::string &bytes) {
    cache::summarise_entry([&](std::size_t size) { return bytes.substr(0, size); });
    try {
        const cache::EntryHead head = cache::check_entry(bytes);
        if (cache::take_payload(bytes, head).size() != head.payload.unpacked)
            std::abort();
        cache::verify_entry(bytes);
    } catch (const support::FormatError &) {
    }
}

/// Mutation cannot keep a key in step with its digests, so keys also come straight from the input.
void round_trip(std::string_view input) {
    try {
        support::Reader reader(input);
        const cache::Key key = cache::read_key(reader);
        const std::string entry = cache::encode_entry(key, reader.rest(), 0.5, 1);
        const cache::EntryHead head = cache::verify_entry(entry);
        if (cache::take_payload(entry, head) != reader.rest() || cache::read_entry_key(entry, head).name != key.name)
            std::abort();
        const cache::Key other = cache::read_key(reader);
        if (cache::difference_from_nearest(key, {other}).empty() != (key.id() == other.id()))
            std::abort();
    } catch (const support::FormatError &) {
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
    const std::string input(reinterpret_cast<const char *>(data), size);
    read_as_entry(input);
    read_as_entry(fuzz::resealed_entry(input));
    round_trip(input);

    const support::Digest name{1, 2};
    cache::decode_manifest(name, input);
    if (cache::decode_manifest(name, cache::encode_manifest(name, input)) != input)
        std::abort();
    return 0;
}
