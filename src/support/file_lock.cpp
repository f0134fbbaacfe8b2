#include "support/file_lock.hpp"

#include "support/identity.hpp"
#include "support/per_process.hpp"

#include <cerrno>
#include <fcntl.h>
#include <map>
#include <mutex>

// These are POSIX record locks. Unlike flock's they are not passed to a child, and NFS and Lustre carry them between
// machines. But they belong to the whole process, so its threads take turns at opening a file.

namespace hotkern::support {

namespace {

constexpr off_t holder_byte = 0;
constexpr off_t waiters_byte = 1; // each waiter holds a shared lock on it

struct LockTurns {
    struct Turn {
        unsigned users = 0;
        bool taken = false;
    };
    std::mutex mutex;
    std::map<std::string, Turn> by_path;
};

struct flock one_byte(short type, off_t offset) {
    struct flock range {};
    range.l_type = type;
    range.l_whence = SEEK_SET;
    range.l_start = offset;
    range.l_len = 1;
    return range;
}

bool lock_byte(const File &file, short type, off_t offset) {
    struct flock range = one_byte(type, offset);
    return ::fcntl(file.descriptor(), F_SETLK, &range) == 0;
}

/// Another process that has locked the byte. Its id is 0 or less if it is in another namespace or on another machine.
std::optional<int> locker_of(const File &file, off_t offset) {
    struct flock range = one_byte(F_WRLCK, offset);
    if (::fcntl(file.descriptor(), F_GETLK, &range) != 0 || range.l_type == F_UNLCK)
        return std::nullopt;
    return range.l_pid;
}

bool still_has_its_name(const File &file) {
    const std::optional<FileStatus> named = file_status(file.path());
    return named && named->stamp.inode == file.status().stamp.inode;
}

} // namespace

FileLock::FileLock(std::string path, FileAccess access, Afterwards afterwards)
    : path_(std::move(path)), access_(access), afterwards_(afterwards), process_(own_process_id()) {
    auto &turns = per_process<LockTurns>();
    const std::lock_guard guard(turns.mutex);
    ++turns.by_path[path_].users;
}

FileLock::~FileLock() {
    if (process_ != own_process_id())
        return;
    if (held_ && afterwards_ == Afterwards::remove_file)
        remove_file(path_);
    file_ = File();
    auto &turns = per_process<LockTurns>();
    const std::lock_guard guard(turns.mutex);
    const auto turn = turns.by_path.find(path_);
    if (has_turn_)
        turn->second.taken = false;
    if (--turn->second.users == 0)
        turns.by_path.erase(turn);
}

bool FileLock::take_turn() {
    auto &turns = per_process<LockTurns>();
    const std::lock_guard guard(turns.mutex);
    has_turn_ = has_turn_ || !std::exchange(turns.by_path[path_].taken, true);
    return has_turn_;
}

FileLock::Attempt FileLock::try_take() {
    if (!take_turn())
        return Attempt::busy;
    for (int round = 0; round < 8; ++round) {
        if (file_.descriptor() < 0)
            file_ = open_for_update(path_, access_);
        if (!lock_byte(file_, F_WRLCK, holder_byte)) {
            if (errno != EAGAIN && errno != EACCES && errno != EINTR)
                break;
            lock_byte(file_, F_RDLCK, waiters_byte);
            return Attempt::busy;
        }
        // The previous holder may have removed the file, and a lock on a removed file keeps nobody out.
        if (still_has_its_name(file_)) {
            held_ = true;
            return Attempt::taken;
        }
        file_ = File();
    }
    if (file_.descriptor() < 0)
        return Attempt::busy;
    held_ = true;
    return Attempt::unsupported;
}

bool FileLock::is_awaited() const {
    if (locker_of(file_, waiters_byte))
        return true;
    auto &turns = per_process<LockTurns>();
    const std::lock_guard guard(turns.mutex);
    const auto turn = turns.by_path.find(path_);
    return turn != turns.by_path.end() && turn->second.users > 1;
}

bool FileLock::holder_is_stopped() const {
    const int holder = locker_of(file_, holder_byte).value_or(0);
    return holder > 0 && process_is_stopped(holder);
}

} // namespace hotkern::support
