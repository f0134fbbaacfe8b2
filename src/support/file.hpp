#pragma once

#include <hotkern/error.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hotkern::support {

/// The system refused a file operation: "cannot <action> <path>: <cause>".
class FileError : public Error {
public:
    FileError(std::string_view action, std::string_view path, int error_number);

    int error_number() const noexcept { return error_number_; }

private:
    int error_number_;
};

/// What changes when a file does. Programs can set the mtime back, but not the ctime.
struct FileStamp {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::uint64_t size = 0;
    std::int64_t mtime_ns = 0;
    std::int64_t ctime_ns = 0;

    bool operator==(const FileStamp &) const = default;
};

enum class FileKind { regular, folder, other };

struct FileStatus {
    FileKind kind = FileKind::other;
    FileStamp stamp;
    std::uint32_t owner = 0;
    std::uint32_t group = 0;
    std::uint32_t permissions = 0;
};

/// Follows links. Empty if nothing is there; throws FileError if that cannot be told.
std::optional<FileStatus> file_status(const std::string &path);

/// An open descriptor, closed on destruction and on exec.
class File {
public:
    File() = default;
    File(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}
    File(File &&other) noexcept { *this = std::move(other); }
    File &operator=(File &&other) noexcept;
    ~File();

    /// For reading. Empty if nothing is there. Does not wait for a pipe's writer.
    static std::optional<File> open(std::string path);

    /// For writing and reading back. Fails if the path exists.
    static File create(std::string path, std::uint32_t permissions);

    FileStatus status() const;

    /// Whether this kernel's page cache stands between the file and a disk. Not so for NFS, FUSE and tmpfs.
    bool is_on_local_disk() const;

    /// Up to `size` bytes from `offset`: fewer only at the end of the file.
    std::string read(std::uint64_t offset, std::size_t size) const;

    void write(std::string_view bytes);

    /// Reports what the destructor cannot: a write that the file system refused late.
    void close();

    int descriptor() const { return descriptor_; }
    const std::string &path() const { return path_; }

private:
    int descriptor_ = -1;
    std::string path_;
};

/// A whole regular file. Throws FileError if it is absent, of another kind, or larger than `limit`.
std::string read_file(const std::string &path, std::uint64_t limit);

/// What a pipe or a device gives until its end, but no more than `limit` bytes. Waits for a pipe's writer.
std::string read_stream(const std::string &path, std::size_t limit);

/// Makes a file that does not exist yet.
void write_new_file(const std::string &path, std::string_view bytes, std::uint32_t permissions = 0600);

/// False if it could not be removed, or was not there.
bool remove_file(const std::string &path) noexcept;

/// Makes the folder and any missing parents.
void make_folders(const std::string &path, std::uint32_t permissions);

/// The names in a folder, in no order. Empty if it cannot be read.
std::vector<std::string> list_folder(const std::string &path);

} // namespace hotkern::support
