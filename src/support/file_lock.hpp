#pragma once

#include "support/pending_file.hpp"

namespace hotkern::support {

/// An exclusive lock among threads and processes. It dies with its holder, and no child inherits it.
/// Nothing else in the process may open the file: closing any descriptor of it would drop the lock.
class FileLock {
public:
    enum class Attempt {
        taken,
        busy,        ///< The holder can now see that the lock is awaited.
        unsupported, ///< The file system has no working locks. The file is open all the same.
    };

    enum class Afterwards { keep_file, remove_file };

    FileLock(std::string path, FileAccess access, Afterwards afterwards);
    FileLock(const FileLock &) = delete;
    FileLock &operator=(const FileLock &) = delete;
    ~FileLock();

    /// Does not wait. Throws FileError if the file cannot be made.
    Attempt try_take();

    /// For the holder.
    bool is_awaited() const;
    const File &file() const { return file_; }

    /// For one that waits: whether the holder is a suspended process on this machine.
    bool holder_is_stopped() const;

private:
    bool take_turn();

    std::string path_;
    FileAccess access_;
    Afterwards afterwards_;
    int process_;
    File file_;
    bool has_turn_ = false;
    bool held_ = false;
};

} // namespace hotkern::support
