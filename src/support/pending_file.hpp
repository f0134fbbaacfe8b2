#pragma once

#include "support/file.hpp"

namespace hotkern::support {

/// Who may use the files made in a folder.
struct FileAccess {
    std::uint32_t permissions = 0600;
    bool despite_umask = false;
};

/// A file that appears under its name whole or not at all. Until then it is "<path>.<16 hex digits>.tmp".
/// Nothing is synced: after a power cut the file may be short, so its content should carry a checksum. For a file that
/// the user names, use `replace_user_file`, which builds on this.
class PendingFile {
public:
    PendingFile(std::string path, FileAccess access);
    PendingFile(const PendingFile &) = delete;
    PendingFile &operator=(const PendingFile &) = delete;
    ~PendingFile();

    /// The temporary file, to write to.
    File &file() { return file_; }

    /// Replaces whatever file has the name.
    void commit();

private:
    std::string path_;
    File file_;
    bool temporary_exists_ = true;
};

/// As File::open, but where the file is the user's own, reading it does not write its access time.
std::optional<File> open_without_trace(std::string path);

/// Opens for reading and writing, and makes the file if it is absent. Does not follow a link.
File open_for_update(std::string path, FileAccess access);

/// Writes at the start of the file.
void overwrite(const File &file, std::string_view bytes);

/// Sets the time of last change to now, if that is allowed.
void touch(const File &file) noexcept;

/// Gives a folder to `group`, with exactly these permissions, if that is allowed.
void share_folder(const std::string &path, std::uint32_t group, std::uint32_t permissions) noexcept;

} // namespace hotkern::support
