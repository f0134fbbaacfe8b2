#include "support/temporary_folder.hpp"

#include "support/environment.hpp"
#include "support/hash.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fcntl.h>
#include <ftw.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace hotkern::support {

namespace {

bool is_plain_path(std::string_view path) {
    return is_absolute(path) && std::all_of(path.begin(), path.end(), [](char c) {
               return is_identifier_character(c) || c == '/' || c == '.' || c == '-';
           });
}

constexpr std::string_view name_start = "hotkern-tmp.";

/// Holds a digest of the machine's name, since a network folder's locks may not be seen by other machines.
std::string own_name_start() {
    char host[256] = {};
    ::gethostname(host, sizeof host - 1);
    return fmt::format("{}{:.8}.", name_start, hash(host).hex());
}

/// Its descriptor is negative if the path is no folder, or is a link.
File open_folder(const std::string &path) {
    return {::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), path};
}

void remove_abandoned_folders(const std::string &parent) {
    constexpr std::time_t day = 86400;
    const std::string own_start = own_name_start();
    for (const std::string &name : list_folder(parent)) {
        if (!name.starts_with(name_start))
            continue;
        const File folder = open_folder(join_path(parent, name));
        struct stat status {};
        if (::fstat(folder.descriptor(), &status) != 0 || status.st_uid != ::geteuid())
            continue;
        const bool has_lock = ::flock(folder.descriptor(), LOCK_EX | LOCK_NB) == 0;
        if (!has_lock && errno == EWOULDBLOCK)
            continue;
        // Where a lock proves nothing, age does: no compile takes a day.
        if ((has_lock && name.starts_with(own_start)) || std::time(nullptr) - status.st_mtime > day)
            remove_tree(folder.path());
    }
}

} // namespace

TemporaryFolder::TemporaryFolder() : owner_(::getpid()) {
    const std::string preferred = environment("TMPDIR");
    for (const char *parent : {preferred.c_str(), "/tmp", "/dev/shm", "/var/tmp"}) {
        // Another process may take a new folder for an abandoned one before it is locked. Then this makes another.
        for (int attempt = 0; attempt < 8; ++attempt) {
            path_ = join_path(parent, own_name_start() + "XXXXXX");
            if (!is_plain_path(path_) || ::mkdtemp(path_.data()) == nullptr)
                break;
            lock_ = open_folder(path_);
            const bool is_taken = ::flock(lock_.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
            if (is_taken || ::access(path_.c_str(), F_OK) != 0)
                continue;
            if (static std::atomic<int> swept_by{0}; swept_by.exchange(owner_) != owner_)
                remove_abandoned_folders(parent);
            return;
        }
    }
    throw FileError("make a temporary folder in", "TMPDIR or /tmp", errno);
}

TemporaryFolder::~TemporaryFolder() {
    if (owner_ == ::getpid())
        remove_tree(path_);
}

void remove_tree(const std::string &folder) {
    const auto remove = [](const char *path, const struct stat *, int, FTW *) {
        std::remove(path);
        return 0;
    };
    ::nftw(folder.c_str(), remove, 16, FTW_DEPTH | FTW_PHYS);
}

std::string TemporaryFolder::link(const std::string &name, const std::string &target) const {
    std::string path = join_path(path_, name);
    if (::symlink(absolute_path(target).c_str(), path.c_str()) != 0)
        throw FileError("create", path, errno);
    return path;
}

} // namespace hotkern::support
