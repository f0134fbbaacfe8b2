#pragma once

#include "scanner/source_text.hpp"
#include "support/file.hpp"

#include <cstdint>
#include <optional>
#include <utility>

// Reads source files. A file's stamp saves a read only in the process that has read it, and only where a write cannot
// leave the stamp as it was. All else is read each time. Safe on any thread.

namespace hotkern::scanner {

/// A regular file as it is now.
struct FileDigest {
    support::Digest digest;                        ///< Of its bytes as saved
    std::pair<std::uint64_t, std::uint64_t> inode; ///< With its device
};

struct LoadedFile : FileDigest {
    TextPointer text;
};

/// Empty if no regular file is at `path`. Throws Error if it cannot be read or is past the size limit.
std::optional<FileDigest> digest_of_file(const std::string &path);

/// Files with equal bytes share their text and its outline, up to a bound in bytes. Throws Error if the file is absent,
/// cannot be read or is not source text.
LoadedFile load_file(const std::string &path);

/// Whether a file on a local disk, seen at `now_ns`, is so old that any write must give it another stamp.
bool is_settled(const support::FileStamp &stamp, std::int64_t now_ns);

/// Throws BuildError past the limit.
void check_source_size(std::uint64_t size, std::string_view name);

} // namespace hotkern::scanner
