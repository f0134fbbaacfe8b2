#include "cache/entry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <zstd.h>

namespace hotkern::cache {

namespace {

constexpr std::string_view entry_magic = "HKENTRY\x01";
constexpr std::string_view manifest_magic = "HKNOTES\x01";
constexpr std::size_t checked_from = 24;

// Unpacking is several times slower than reading from the page cache, and would be most of a small entry's hit.
constexpr std::size_t smallest_packed_payload = std::size_t{128} << 10U;
// A hit does not unpack the key, so packing it only saves reading.
constexpr std::size_t smallest_packed_key = std::size_t{4} << 10U;
// A zstd block takes at least 4 bytes and yields at most 128 KiB.
constexpr std::uint64_t best_zstd_ratio = 32768;

/// `plain` itself, or its compressed form in `buffer`.
std::string_view packed(std::string_view plain, std::size_t smallest, std::string &buffer) {
    if (plain.size() < smallest)
        return plain;
    buffer.resize(plain.size() - plain.size() / 8); // a smaller gain is not worth the time of every hit
    const std::size_t size = ZSTD_compress(buffer.data(), buffer.size(), plain.data(), plain.size(), 1);
    return ZSTD_isError(size) != 0 ? plain : std::string_view(buffer).substr(0, size);
}

std::string unpacked(std::string_view stored, std::uint64_t size) {
    if (stored.size() == size)
        return std::string(stored);
    if (ZSTD_getFrameContentSize(stored.data(), stored.size()) == size) {
        std::string plain(size, '\0');
        if (ZSTD_decompress(plain.data(), plain.size(), stored.data(), stored.size()) == size)
            return plain;
    }
    throw support::FormatError("it cannot be unpacked");
}

EntryHead::Sizes read_sizes(support::Reader &reader, std::uint64_t limit) {
    const EntryHead::Sizes sizes{reader.fixed(), reader.fixed()};
    if (sizes.unpacked > limit)
        throw support::FormatError(fmt::format("it is past the limit of {} MiB", limit >> 20U));
    if (sizes.stored > sizes.unpacked || sizes.unpacked > sizes.stored * best_zstd_ratio)
        throw support::FormatError("its sizes do not agree");
    return sizes;
}

support::Writer unsealed(std::string_view magic) {
    support::Writer writer;
    writer.raw(magic).digest({});
    return writer;
}

std::string sealed(std::string bytes) {
    const support::Digest checksum = support::hash(std::string_view(bytes).substr(checked_from));
    bytes.replace(entry_magic.size(), 16, support::Writer().digest(checksum).bytes());
    return bytes;
}

std::uint64_t whole_nanoseconds(double seconds) {
    return seconds > 0 ? static_cast<std::uint64_t>(std::min(seconds, 1e9) * 1e9) : 0;
}

} // namespace

std::string encode_entry(const Key &key, std::string_view payload, double build_seconds, std::int64_t made_ns) {
    support::Writer plain_key;
    write_key(plain_key, key);
    if (payload.size() > max_payload_size || plain_key.bytes().size() > max_key_size)
        throw Error("it is past the limit of 1 GiB an entry, or of 64 MiB a key");
    std::string key_buffer;
    std::string payload_buffer;
    const std::string_view stored_key = packed(plain_key.bytes(), smallest_packed_key, key_buffer);
    const std::string_view stored_payload = packed(payload, smallest_packed_payload, payload_buffer);

    support::Writer writer = unsealed(entry_magic);
    write_id(writer, key.id());
    writer.fixed(entry_head_size + stored_key.size() + stored_payload.size());
    writer.fixed(made_ns).fixed(whole_nanoseconds(build_seconds));
    writer.fixed(stored_key.size()).fixed(plain_key.bytes().size());
    writer.fixed(stored_payload.size()).fixed(payload.size());
    return sealed(writer.raw(stored_key).raw(stored_payload).take());
}

EntryHead read_entry_head(std::string_view bytes) {
    if (bytes.size() < entry_head_size)
        throw support::FormatError(bytes.empty() ? "it is empty" : "it is cut short");
    if (!bytes.starts_with(entry_magic))
        throw support::FormatError("it is not an entry of format version 1");
    support::Reader reader(bytes.substr(entry_magic.size()));
    const EntryHead head{reader.digest(),
                         read_id(reader),
                         reader.fixed(),
                         static_cast<std::int64_t>(reader.fixed()),
                         static_cast<double>(reader.fixed()) / 1e9,
                         read_sizes(reader, max_key_size),
                         read_sizes(reader, max_payload_size)};
    if (head.size != entry_head_size + head.key.stored + head.payload.stored)
        throw support::FormatError("its sizes do not agree");
    return head;
}

EntryHead check_entry(std::string_view bytes) {
    const EntryHead head = read_entry_head(bytes);
    if (bytes.size() != head.size)
        throw support::FormatError(bytes.size() < head.size ? "it is cut short" : "it is too long");
    if (support::hash(bytes.substr(checked_from)) != head.checksum)
        throw support::FormatError("its checksum is wrong");
    return head;
}

Key read_entry_key(std::string_view bytes, const EntryHead &head) {
    support::Reader entry(bytes);
    entry.raw(entry_head_size);
    const std::string plain = unpacked(entry.raw(head.key.stored), head.key.unpacked);
    support::Reader reader(plain);
    Key key = read_key(reader);
    if (!reader.rest().empty() || key.id() != head.id)
        throw support::FormatError("its key does not match its digests");
    return key;
}

std::string take_payload(std::string bytes, const EntryHead &head) {
    const std::size_t start = entry_head_size + head.key.stored;
    if (head.payload.stored != head.payload.unpacked)
        return unpacked(std::string_view(bytes).substr(start), head.payload.unpacked);
    bytes.erase(0, start); // in place: a second buffer would cost page faults
    return bytes;
}

EntryHead verify_entry(std::string_view bytes) {
    const EntryHead head = check_entry(bytes);
    read_entry_key(bytes, head);
    unpacked(bytes.substr(entry_head_size + head.key.stored), head.payload.unpacked);
    return head;
}

std::optional<EntrySummary> summarise_entry(const std::function<std::string(std::size_t)> &read) {
    try {
        const EntryHead head = read_entry_head(read(entry_head_size));
        return EntrySummary{head, read_entry_key(read(entry_head_size + head.key.stored), head)};
    } catch (const Error &) {
        return std::nullopt;
    }
}

std::string encode_manifest(const support::Digest &name, std::string_view content) {
    return sealed(unsealed(manifest_magic).digest(name).raw(content).take());
}

std::string decode_manifest(const support::Digest &name, std::string bytes) {
    constexpr std::size_t content_from = checked_from + 16;
    if (bytes.size() < content_from || !bytes.starts_with(manifest_magic))
        return {};
    const std::string_view view = bytes;
    support::Reader reader(view.substr(manifest_magic.size()));
    if (reader.digest() != support::hash(view.substr(checked_from)) || reader.digest() != name)
        return {};
    bytes.erase(0, content_from);
    return bytes;
}

} // namespace hotkern::cache
