#include "support/file.hpp"

#include "support/path.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <memory>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <system_error>
#include <unistd.h>

namespace hotkern::support {

namespace {

bool means_absent(int error_number) {
    return error_number == ENOENT || error_number == ENOTDIR || error_number == ENAMETOOLONG;
}

std::int64_t to_nanoseconds(const timespec &time) {
    // Unsigned, so that a date centuries away wraps instead of overflowing.
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000U + time.tv_nsec);
}

FileStatus to_status(const struct stat &raw) {
    const FileKind kind = S_ISREG(raw.st_mode)   ? FileKind::regular
                          : S_ISDIR(raw.st_mode) ? FileKind::folder
                                                 : FileKind::other;
    const FileStamp stamp{raw.st_dev, raw.st_ino, static_cast<std::uint64_t>(raw.st_size), to_nanoseconds(raw.st_mtim),
                          to_nanoseconds(raw.st_ctim)};
    return {kind, stamp, raw.st_uid, raw.st_gid, raw.st_mode & 07777U};
}

} // namespace

FileError::FileError(std::string_view action, std::string_view path, int error_number)
    : Error(fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(error_number))),
      error_number_(error_number) {}

std::optional<FileStatus> file_status(const std::string &path) {
    struct stat raw;
    if (::stat(path.c_str(), &raw) == 0)
        return to_status(raw);
    if (means_absent(errno))
        return std::nullopt;
    throw FileError("examine", path, errno);
}

File &File::operator=(File &&other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    std::swap(path_, other.path_);
    return *this;
}

File::~File() {
    if (descriptor_ >= 0)
        ::close(descriptor_);
}

std::optional<File> File::open(std::string path) {
    const int descriptor = TEMP_FAILURE_RETRY(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (descriptor >= 0)
        return File(descriptor, std::move(path));
    if (means_absent(errno))
        return std::nullopt;
    throw FileError("open", path, errno);
}

File File::create(std::string path, std::uint32_t permissions) {
    const int descriptor = TEMP_FAILURE_RETRY(::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, permissions));
    if (descriptor < 0)
        throw FileError("create", path, errno);
    return {descriptor, std::move(path)};
}

FileStatus File::status() const {
    struct stat raw;
    if (::fstat(descriptor_, &raw) != 0)
        throw FileError("examine", path_, errno);
    return to_status(raw);
}

bool File::is_on_local_disk() const {
    struct statfs raw;
    const auto type = ::fstatfs(descriptor_, &raw) == 0 ? static_cast<std::uint32_t>(raw.f_type) : 0;
    return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC ||
           type == F2FS_SUPER_MAGIC || type == SQUASHFS_MAGIC || type == OVERLAYFS_SUPER_MAGIC;
}

std::string File::read(std::uint64_t offset, std::size_t size) const {
    std::string bytes(size, '\0');
    std::size_t done = 0;
    while (done < size) {
        const ssize_t count = TEMP_FAILURE_RETRY(
            ::pread(descriptor_, bytes.data() + done, size - done, static_cast<off_t>(offset + done)));
        if (count < 0)
            throw FileError("read", path_, errno);
        if (count == 0)
            break;
        done += static_cast<std::size_t>(count);
    }
    bytes.resize(done);
    return bytes;
}

void File::write(std::string_view bytes) {
    // A write past `ulimit -f` would end the process with SIGXFSZ.
    if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        if (const off_t at = ::lseek(descriptor_, 0, SEEK_CUR);
            at >= 0 && static_cast<rlim_t>(at) + bytes.size() > limit.rlim_cur)
            throw FileError("write", path_, EFBIG);
    while (!bytes.empty()) {
        const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
        if (count < 0)
            throw FileError("write", path_, errno);
        bytes.remove_prefix(static_cast<std::size_t>(count));
    }
}

void File::close() {
    if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR)
        throw FileError("write", path_, errno);
}

std::string read_file(const std::string &path, std::uint64_t limit) {
    const std::optional<File> file = File::open(path);
    if (!file)
        throw FileError("open", path, ENOENT);
    const FileStatus status = file->status();
    if (status.kind != FileKind::regular)
        throw FileError("read", path, status.kind == FileKind::folder ? EISDIR : ESPIPE);
    if (status.stamp.size > limit)
        throw FileError("read", path, EFBIG);
    return file->read(0, status.stamp.size);
}

std::string read_stream(const std::string &path, std::size_t limit) {
    const File file(TEMP_FAILURE_RETRY(::open(path.c_str(), O_RDONLY | O_CLOEXEC)), path);
    if (file.descriptor() < 0)
        throw FileError("open", path, errno);
    std::string bytes;
    for (char block[16384]; bytes.size() < limit;) {
        const std::size_t wanted = limit - bytes.size() < sizeof block ? limit - bytes.size() : sizeof block;
        const ssize_t count = TEMP_FAILURE_RETRY(::read(file.descriptor(), block, wanted));
        if (count < 0)
            throw FileError("read", path, errno);
        if (count == 0)
            break;
        bytes.append(block, static_cast<std::size_t>(count));
    }
    return bytes;
}

void write_new_file(const std::string &path, std::string_view bytes, std::uint32_t permissions) {
    File file = File::create(path, permissions);
    file.write(bytes);
    file.close();
}

bool remove_file(const std::string &path) noexcept {
    return ::unlink(path.c_str()) == 0;
}

void make_folders(const std::string &path, std::uint32_t permissions) {
    if (::mkdir(path.c_str(), permissions) == 0 || errno == EEXIST)
        return;
    const int error_number = errno;
    const std::string parent = parent_path(path);
    if (error_number != ENOENT || parent == path)
        throw FileError("make the folder", path, error_number);
    make_folders(parent, permissions);
    if (::mkdir(path.c_str(), permissions) != 0 && errno != EEXIST)
        throw FileError("make the folder", path, errno);
}

std::vector<std::string> list_folder(const std::string &path) {
    std::vector<std::string> names;
    const std::unique_ptr<DIR, int (*)(DIR *)> folder(::opendir(path.c_str()), ::closedir);
    if (!folder)
        return names;
    while (const dirent *entry = ::readdir(folder.get())) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..")
            names.emplace_back(name);
    }
    return names;
}

} // namespace hotkern::support
