#include "scanner/file_cache.hpp"

#include "scanner/limits.hpp"
#include "support/clock.hpp"
#include "support/per_process.hpp"

#include <cerrno>
#include <list>
#include <mutex>
#include <unordered_map>

namespace hotkern::scanner {

namespace {

/// The files whose stamps can be trusted, with the digests that they had when this process read them.
class SettledFiles {
public:
    std::optional<FileDigest> find_unchanged(const std::string &path) {
        std::unique_lock lock(mutex_);
        const auto found = by_path_.empty() ? by_path_.end() : by_path_.find(key_of(path));
        if (found == by_path_.end())
            return std::nullopt;
        const auto [stamp, digest] = found->second;
        lock.unlock();
        if (const std::optional<support::FileStatus> now = support::file_status(path); !now || now->stamp != stamp)
            return std::nullopt;
        return FileDigest{digest, {stamp.device, stamp.inode}};
    }

    void add_if_local(const support::File &file, const support::FileStamp &stamp, const support::Digest &digest) {
        const std::lock_guard lock(mutex_);
        const auto [device, is_new] = device_is_local_.try_emplace(stamp.device);
        if (is_new)
            device->second = file.is_on_local_disk();
        if (by_path_.size() > 4 * max_headers)
            by_path_.clear();
        if (device->second)
            by_path_[key_of(file.path())] = {stamp, digest};
    }

private:
    /// Two paths with one key do no harm, since a stamp names its file.
    static std::size_t key_of(const std::string &path) { return std::hash<std::string>{}(path); }

    std::mutex mutex_;
    std::unordered_map<std::size_t, std::pair<support::FileStamp, support::Digest>> by_path_;
    std::unordered_map<std::uint64_t, bool> device_is_local_;
};

/// The most recently used texts, by the digests of their files.
class RecentTexts {
public:
    TextPointer find(const support::Digest &saved) {
        const std::lock_guard lock(mutex_);
        const auto found = index_.find(saved);
        if (found == index_.end())
            return nullptr;
        texts_.splice(texts_.begin(), texts_, found->second);
        return found->second->second;
    }

    void add(const support::Digest &saved, const TextPointer &text) {
        const std::lock_guard lock(mutex_);
        if (index_.contains(saved))
            return;
        index_[saved] = texts_.emplace(texts_.begin(), saved, text);
        for (bytes_ += cost(*text); bytes_ > capacity; texts_.pop_back()) {
            bytes_ -= cost(*texts_.back().second);
            index_.erase(texts_.back().first);
        }
    }

private:
    using Texts = std::list<std::pair<support::Digest, TextPointer>>;

    static constexpr std::size_t capacity = std::size_t{32} << 20U;

    static std::size_t cost(const Text &text) { return text.bytes.size() + 512; }

    std::mutex mutex_;
    Texts texts_;
    std::unordered_map<support::Digest, Texts::iterator, support::DigestHash> index_;
    std::size_t bytes_ = 0;
};

std::optional<FileDigest> read_saved_bytes(const std::string &path, std::string &bytes) {
    const std::optional<support::File> file = support::File::open(path);
    // The stamp is taken before the bytes, so that a write in between shows at the next check.
    const support::FileStatus status = file ? file->status() : support::FileStatus{};
    if (status.kind != support::FileKind::regular)
        return std::nullopt;
    const support::FileStamp &stamp = status.stamp;
    check_source_size(stamp.size, path);
    // Some file systems report no size.
    bytes = stamp.size > 0 ? file->read(0, stamp.size) : support::read_stream(path, max_source_bytes + 1);
    const support::Digest digest = support::hash(bytes);
    if (bytes.size() == stamp.size && is_settled(stamp, support::wall_clock_ns()))
        support::per_process<SettledFiles>().add_if_local(*file, stamp, digest);
    return FileDigest{digest, {stamp.device, stamp.inode}};
}

} // namespace

bool is_settled(const support::FileStamp &stamp, std::int64_t now_ns) {
    // A write through mmap changes the stamp only if its page was clean. The kernel cleans a page within a minute of
    // the write that dirtied it, or within ten on a laptop that saves power.
    constexpr std::int64_t hour_ns = 3600'000'000'000;
    return stamp.ctime_ns < now_ns - hour_ns;
}

std::optional<FileDigest> digest_of_file(const std::string &path) {
    if (std::optional<FileDigest> known = support::per_process<SettledFiles>().find_unchanged(path))
        return known;
    std::string bytes;
    return read_saved_bytes(path, bytes);
}

LoadedFile load_file(const std::string &path) {
    auto &texts = support::per_process<RecentTexts>();
    if (const std::optional<FileDigest> known = support::per_process<SettledFiles>().find_unchanged(path))
        if (TextPointer text = texts.find(known->digest))
            return {*known, std::move(text)};

    std::string bytes;
    const std::optional<FileDigest> file = read_saved_bytes(path, bytes);
    if (!file)
        throw support::FileError("open", path, ENOENT);
    TextPointer text = texts.find(file->digest);
    if (!text)
        texts.add(file->digest, text = clean_text(std::move(bytes), path));
    return {*file, std::move(text)};
}

} // namespace hotkern::scanner
