#pragma once

#include "cache/entry.hpp"
#include "support/file.hpp"

// Many entries in one read-only file. The terms are those of support/serial.hpp.
//
//   bundle = "HKBUNDL" 0x01 fixed(count) fixed(size of the bundle) digest(checksum of index and names)
//            index names entry*
//   index  = (id fixed(offset from the bundle's start) fixed(size))*      sorted by id
//   names  = fixed(low half of the hash of the key's name)*               in the order of the index

namespace hotkern::cache {

/// Reads only what is asked for. It does not map the file, since a file that shrinks would then kill the process.
/// Members throw FormatError or FileError. Safe to share among threads.
class BundleReader {
public:
    struct Row {
        KeyId id;
        std::uint64_t offset = 0;
        std::uint64_t size = 0;
    };

    static BundleReader of_file(const std::string &path);
    static BundleReader of_bytes(std::string bytes);

    std::uint64_t count() const { return count_; }
    std::uint64_t size() const { return size_; }

    /// Up to `most` rows, from the first whose id is not less than `id`.
    std::vector<Row> rows_from(const KeyId &id, std::size_t most) const;

    /// Up to `most` rows whose keys may have that name.
    std::vector<Row> rows_named(const std::string &name, std::size_t most) const;

    /// The whole index, checked.
    std::vector<Row> all_rows() const;

    /// The entry's bytes, which are not checked.
    std::string entry(const Row &row) const { return read(row.offset, row.size); }
    std::optional<EntrySummary> summary(const Row &row) const;

    /// The entry's bytes, once they have passed `verify_entry` and match the row.
    std::string verified_entry(const Row &row) const;

    std::string read(std::uint64_t offset, std::uint64_t size) const;

private:
    BundleReader() = default;
    void read_head();
    std::vector<Row> rows(std::uint64_t first, std::uint64_t most) const;

    std::optional<support::File> file_;
    std::string bytes_;
    std::uint64_t size_ = 0;
    std::uint64_t count_ = 0;
    support::Digest checksum_;
};

/// Gathers entries. Of several with one key, the first is kept.
class BundleWriter {
public:
    /// Throws FormatError if the entry is damaged.
    void add(std::string entry);

    std::string finish();

private:
    struct Item {
        KeyId id;
        std::uint64_t name;
        std::string entry;
    };
    std::vector<Item> items_;
};

} // namespace hotkern::cache
