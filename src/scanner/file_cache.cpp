#include "scanner/file_cache.hpp"

#include "scanner/limits.hpp"
#include "support/clock.hpp"
#include "support/per_process.hpp"

#include <cerrno>
#include <list>
#include <map>
#include <mutex>

namespace hotkern::scanner {

namespace {

/// Keeps the most recently used files, by device and inode.
class FileCache {
public:
    TextPointer find(const support::FileStamp &stamp) {
        const std::lock_guard lock(mutex_);
        const auto found = index_.find({stamp.device, stamp.inode});
        if (found == index_.end() || found->second->stamp != stamp)
            return nullptr;
        files_.splice(files_.begin(), files_, found->second);
        return found->second->text;
    }

    void keep(const LoadedFile &file) {
        const std::lock_guard lock(mutex_);
        drop(file.stamp);
        files_.push_front(file);
        index_[{file.stamp.device, file.stamp.inode}] = files_.begin();
        bytes_ += cost(file);
        while (bytes_ > capacity)
            drop(files_.back().stamp);
    }

private:
    static constexpr std::size_t capacity = std::size_t{32} << 20U;

    static std::size_t cost(const LoadedFile &file) { return file.text->bytes.size() + 512; }

    void drop(support::FileStamp stamp) {
        const auto found = index_.find({stamp.device, stamp.inode});
        if (found == index_.end())
            return;
        bytes_ -= cost(*found->second);
        files_.erase(found->second);
        index_.erase(found);
    }

    std::mutex mutex_;
    std::list<LoadedFile> files_;
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::list<LoadedFile>::iterator> index_;
    std::size_t bytes_ = 0;
};

} // namespace

bool is_settled(const support::FileStamp &stamp, std::int64_t now_ns) {
    // The coarsest file clock in use, FAT's, ticks every two seconds. An mtime far ahead was set by a program.
    constexpr std::int64_t tick_ns = 2'000'000'000;
    return stamp.ctime_ns < now_ns - tick_ns &&
           (stamp.mtime_ns < now_ns - tick_ns || stamp.mtime_ns > now_ns + tick_ns);
}

LoadedFile load_file(const std::string &path, const support::FileStamp &stamp) {
    if (TextPointer text = support::per_process<FileCache>().find(stamp))
        return {std::move(text), stamp, true};

    // The time and the stamp are taken before the bytes, so that a write in between shows at the next check.
    const std::int64_t now_ns = support::wall_clock_ns();
    const std::optional<support::File> file = support::File::open(path);
    if (!file)
        throw support::FileError("open", path, ENOENT);
    const support::FileStamp opened = file->status().stamp;
    check_source_size(opened.size, path);
    std::string bytes = file->read(0, opened.size + 1);
    const bool is_whole = bytes.size() == opened.size;
    if (bytes.size() > opened.size) // it is growing, or its file system reports no size
        bytes = support::read_stream(path, max_source_bytes + 1);

    LoadedFile loaded{clean_text(std::move(bytes), path), opened, is_whole && is_settled(opened, now_ns)};
    if (loaded.settled)
        support::per_process<FileCache>().keep(loaded);
    return loaded;
}

} // namespace hotkern::scanner
