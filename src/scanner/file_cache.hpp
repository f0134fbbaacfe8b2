#pragma once

#include "scanner/source_text.hpp"
#include "support/file.hpp"

namespace hotkern::scanner {

struct LoadedFile {
    TextPointer text;
    support::FileStamp stamp;
    /// The file was old enough when it was read that any later change shows in its stamp.
    bool settled = false;
};

/// The regular file at `path`, which has just been seen with `stamp`. Settled files are kept for the process, up to a
/// bound in bytes. Throws Error if the file cannot be read or is not source text.
LoadedFile load_file(const std::string &path, const support::FileStamp &stamp);

/// Whether a write at `now_ns` or later must give the file another stamp.
bool is_settled(const support::FileStamp &stamp, std::int64_t now_ns);

/// Throws BuildError past the limit.
void check_source_size(std::uint64_t size, std::string_view name);

} // namespace hotkern::scanner
