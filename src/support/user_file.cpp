#include "support/user_file.hpp"

#include "support/path.hpp"
#include "support/pending_file.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <climits>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace hotkern {

namespace {

using support::File;
using support::FileError;

/// The file that `path` leads to. Unlike `real_path`, it follows a link to a file that does not exist yet.
std::string end_of_links(std::string path) {
    constexpr int most_links = 40;
    for (int links = 0; links < most_links; ++links) {
        char target[PATH_MAX];
        const ssize_t size = ::readlink(path.c_str(), target, sizeof target);
        if (size < 0)
            return path;
        path = support::join_path(support::parent_path(path), {target, static_cast<std::size_t>(size)});
    }
    throw FileError("write", path, ELOOP);
}

File open_to_write(const std::string &path) {
    const int descriptor = TEMP_FAILURE_RETRY(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (descriptor < 0)
        throw FileError("write", path, errno);
    return {descriptor, path};
}

void sync_to_disk(const File &file) {
    if (::fsync(file.descriptor()) != 0 && errno != EINVAL)
        throw FileError("write", file.path(), errno);
}

/// Gives `file` the owner, mode and access list of `old`. False if that is not allowed.
bool copy_access(const File &old, const struct stat &status, const File &file) {
    constexpr const char *access_list = "system.posix_acl_access";
    if (::fchown(file.descriptor(), status.st_uid, status.st_gid) != 0)
        return false;
    char list[4096];
    const ssize_t size = ::fgetxattr(old.descriptor(), access_list, list, sizeof list);
    if (size < 0)
        ::fremovexattr(file.descriptor(), access_list); // The folder may have handed one down.
    else if (::fsetxattr(file.descriptor(), access_list, list, static_cast<std::size_t>(size), 0) != 0)
        return false;
    return ::fchmod(file.descriptor(), status.st_mode & 0777U) == 0;
}

/// For a file that a rename would part from its other names or its owner. The room is reserved first, so that a full
/// disk leaves the old content whole.
void copy_in_place(const File &complete, File &old) {
    constexpr std::size_t piece = std::size_t{1} << 20U;
    const std::uint64_t size = complete.status().stamp.size;
    if (::fallocate(old.descriptor(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size)) != 0 &&
        (errno == ENOSPC || errno == EDQUOT))
        throw FileError("write", old.path(), errno);
    for (std::uint64_t offset = 0; offset < size; offset += piece)
        old.write(complete.read(offset, piece));
    if (::ftruncate(old.descriptor(), static_cast<off_t>(size)) != 0)
        throw FileError("write", old.path(), errno);
    sync_to_disk(old);
    old.close();
}

void write_whole(const std::string &path, std::uint32_t permissions, const std::function<void(File &)> &write) {
    struct stat status;
    const bool exists = ::stat(path.c_str(), &status) == 0;
    if (exists && S_ISBLK(status.st_mode))
        throw FileError("write", path, EPERM);
    // Opening also refuses a folder, and a file that the user has made read-only.
    File old = exists ? open_to_write(path) : File();
    if (exists && !S_ISREG(status.st_mode)) {
        write(old);
        return old.close();
    }

    support::PendingFile pending(end_of_links(path), {exists ? 0600 : permissions});
    write(pending.file());
    if (exists && (status.st_nlink > 1 || !copy_access(old, status, pending.file())))
        return copy_in_place(pending.file(), old);
    sync_to_disk(pending.file());
    pending.commit();
}

} // namespace

void require_replaceable(const std::string &path, const FileFormat &format) {
    const std::string place = expand_home(path);
    // Opening a pipe to look would let its writer or reader go on.
    const std::optional<support::FileStatus> status = support::file_status(place);
    const std::optional<File> file =
        status && status->kind == support::FileKind::regular ? File::open(place) : std::nullopt;
    if (file && !format.magic.starts_with(file->read(0, format.magic.size())))
        throw ArgumentError(
            fmt::format("{} is not {}, and would be lost. Give another name, or remove that file", path, format.name));
}

void support::replace_user_file(const std::string &path, const FileFormat &format, std::uint32_t permissions,
                                const std::function<void(File &)> &write) {
    require_replaceable(path, format);
    try {
        write_whole(expand_home(path), permissions, write);
    } catch (const FileError &error) {
        // The temporary file's name would mean nothing to the user.
        throw FileError("write", path, error.error_number());
    }
}

void replace_file(const std::string &path, const FileFormat &format, std::initializer_list<std::string_view> parts) {
    support::replace_user_file(path, format, 0666, [&](File &file) {
        for (const std::string_view part : parts)
            file.write(part);
    });
}

} // namespace hotkern
