#include "support/pending_file.hpp"

#include "support/identity.hpp"
#include "support/path.hpp"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace hotkern::support {

namespace {

/// A long name is cut, to leave room for the suffix.
std::string temporary_path_for(const std::string &path) {
    const std::string suffix = "." + unique_token() + ".tmp";
    const std::size_t length = file_name(path).size();
    return path.substr(0, path.size() - length + std::min(length, NAME_MAX - suffix.size())) + suffix;
}

} // namespace

PendingFile::PendingFile(std::string path, FileAccess access)
    : path_(std::move(path)), file_(File::create(temporary_path_for(path_), access.permissions)) {
    if (access.despite_umask)
        ::fchmod(file_.descriptor(), access.permissions);
}

PendingFile::~PendingFile() {
    if (temporary_exists_)
        remove_file(file_.path());
}

void PendingFile::commit() {
    file_.close();
    const char *temporary = file_.path().c_str();
    // ext4 starts writing to the disk when a rename replaces a file, but not when two files change places.
    struct stat old;
    if (::lstat(path_.c_str(), &old) == 0 && S_ISREG(old.st_mode) &&
        ::renameat2(AT_FDCWD, temporary, AT_FDCWD, path_.c_str(), RENAME_EXCHANGE) == 0)
        return;
    if (::rename(temporary, path_.c_str()) != 0)
        throw FileError("write", path_, errno);
    temporary_exists_ = false;
}

std::optional<File> open_without_trace(std::string path) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOATIME);
    if (descriptor >= 0)
        return File(descriptor, std::move(path));
    return errno == ENOENT ? std::nullopt : File::open(std::move(path));
}

File open_for_update(std::string path, FileAccess access) {
    const int descriptor = TEMP_FAILURE_RETRY(
        ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, access.permissions));
    if (descriptor < 0)
        throw FileError("write", path, errno);
    if (access.despite_umask)
        ::fchmod(descriptor, access.permissions);
    return {descriptor, std::move(path)};
}

void overwrite(const File &file, std::string_view bytes) {
    if (TEMP_FAILURE_RETRY(::pwrite(file.descriptor(), bytes.data(), bytes.size(), 0)) < 0)
        throw FileError("write", file.path(), errno);
}

void touch(const File &file) noexcept {
    ::futimens(file.descriptor(), nullptr);
}

void share_folder(const std::string &path, std::uint32_t group, std::uint32_t permissions) noexcept {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    if (descriptor < 0)
        return;
    [[maybe_unused]] const int refused = ::fchown(descriptor, static_cast<uid_t>(-1), group);
    ::fchmod(descriptor, permissions);
    ::close(descriptor);
}

} // namespace hotkern::support
