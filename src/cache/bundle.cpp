#include "cache/bundle.hpp"

#include <algorithm>
#include <cerrno>

namespace hotkern::cache {

namespace {

constexpr std::string_view bundle_magic = "HKBUNDL\x01";
constexpr std::uint64_t bundle_head_size = 40;
constexpr std::uint64_t row_size = 64;
constexpr std::uint64_t name_size = 8;
constexpr std::uint64_t rows_read_at_once = 32;

std::uint64_t name_hash(const std::string &name) {
    return support::hash(name).low;
}

} // namespace

BundleReader BundleReader::of_file(const std::string &path) {
    BundleReader bundle;
    bundle.file_ = support::File::open(path);
    if (!bundle.file_)
        throw support::FileError("open", path, ENOENT);
    const support::FileStatus status = bundle.file_->status();
    if (status.kind != support::FileKind::regular)
        throw support::FormatError("it is not a regular file");
    bundle.size_ = status.stamp.size;
    bundle.read_head();
    return bundle;
}

BundleReader BundleReader::of_bytes(std::string bytes) {
    BundleReader bundle;
    bundle.size_ = bytes.size();
    bundle.bytes_ = std::move(bytes);
    bundle.read_head();
    return bundle;
}

void BundleReader::read_head() {
    const std::string head = read(0, std::min(size_, bundle_head_size));
    if (!head.starts_with(bundle_magic))
        throw support::FormatError("it is not a bundle of format version 1");
    support::Reader reader(std::string_view(head).substr(bundle_magic.size()));
    count_ = reader.fixed();
    const std::uint64_t declared_size = reader.fixed();
    checksum_ = reader.digest();
    if (declared_size != size_)
        throw support::FormatError(size_ < declared_size ? "it is cut short" : "it is too long");
    if (count_ > (size_ - bundle_head_size) / (row_size + name_size + entry_head_size))
        throw support::FormatError("its index is larger than itself");
}

std::string BundleReader::read(std::uint64_t offset, std::uint64_t size) const {
    if (offset > size_ || size > size_ - offset)
        throw support::FormatError("its index points past its end");
    std::string bytes = file_ ? file_->read(offset, size) : bytes_.substr(offset, size);
    if (bytes.size() != size)
        throw support::FormatError("it was cut short while in use");
    return bytes;
}

std::vector<BundleReader::Row> BundleReader::rows(std::uint64_t first, std::uint64_t most) const {
    const std::string bytes = read(bundle_head_size + first * row_size, std::min(most, count_ - first) * row_size);
    std::vector<Row> result;
    result.reserve(bytes.size() / row_size);
    for (support::Reader reader(bytes); !reader.rest().empty();) {
        result.push_back({read_id(reader), reader.fixed(), reader.fixed()});
        if (result.back().size > max_entry_size)
            throw support::FormatError("an entry is past the limit of 1 GiB");
    }
    return result;
}

std::vector<BundleReader::Row> BundleReader::rows_from(const KeyId &id, std::size_t most) const {
    std::uint64_t low = 0;
    for (std::uint64_t high = count_; high - low > rows_read_at_once;) {
        const std::uint64_t middle = low + (high - low) / 2;
        if (rows(middle, 1).front().id < id)
            low = middle + 1;
        else
            high = middle;
    }
    std::vector<Row> result = rows(low, rows_read_at_once + most);
    std::erase_if(result, [&](const Row &row) { return row.id < id; });
    result.resize(std::min(result.size(), most));
    return result;
}

std::vector<BundleReader::Row> BundleReader::rows_named(const std::string &name, std::size_t most) const {
    const std::string names = read(bundle_head_size + count_ * row_size, count_ * name_size);
    const std::uint64_t wanted = name_hash(name);
    std::vector<Row> result;
    support::Reader reader(names);
    for (std::uint64_t index = 0; index < count_ && result.size() < most; ++index)
        if (reader.fixed() == wanted)
            result.push_back(rows(index, 1).front());
    return result;
}

std::vector<BundleReader::Row> BundleReader::all_rows() const {
    if (support::hash(read(bundle_head_size, count_ * (row_size + name_size))) != checksum_)
        throw support::FormatError("the checksum of its index is wrong");
    std::vector<Row> result = rows(0, count_);
    std::uint64_t end = bundle_head_size + count_ * (row_size + name_size);
    for (std::size_t index = 0; index < result.size(); ++index) {
        if (result[index].offset != end || (index > 0 && !(result[index - 1].id < result[index].id)))
            throw support::FormatError("its index is out of order");
        end += result[index].size;
    }
    if (end != size_)
        throw support::FormatError("its index does not cover it");
    return result;
}

std::optional<EntrySummary> BundleReader::summary(const Row &row) const {
    return summarise_entry([&](std::size_t size) { return read(row.offset, std::min<std::uint64_t>(size, row.size)); });
}

std::string BundleReader::verified_entry(const Row &row) const {
    std::string bytes = entry(row);
    if (verify_entry(bytes).id != row.id)
        throw support::FormatError("it belongs to another key");
    return bytes;
}

void BundleWriter::add(std::string entry) {
    const EntryHead head = check_entry(entry);
    const std::uint64_t name = name_hash(read_entry_key(entry, head).name);
    items_.push_back({head.id, name, std::move(entry)});
}

std::string BundleWriter::finish() {
    std::stable_sort(items_.begin(), items_.end(), [](const Item &a, const Item &b) { return a.id < b.id; });
    items_.erase(std::unique(items_.begin(), items_.end(), [](const Item &a, const Item &b) { return a.id == b.id; }),
                 items_.end());
    support::Writer index;
    std::uint64_t end = bundle_head_size + items_.size() * (row_size + name_size);
    for (const Item &item : items_) {
        write_id(index, item.id);
        index.fixed(end).fixed(item.entry.size());
        end += item.entry.size();
    }
    for (const Item &item : items_)
        index.fixed(item.name);

    support::Writer head;
    head.raw(bundle_magic).fixed(items_.size()).fixed(end).digest(support::hash(index.bytes()));
    std::string bytes = head.take();
    bytes.reserve(end);
    bytes += index.bytes();
    for (Item &item : std::exchange(items_, {}))
        bytes += std::string(std::move(item.entry)); // freed one by one, so that the whole is not held twice
    return bytes;
}

} // namespace hotkern::cache
