#pragma once

#include <hotkern/export.hpp>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

// For programs that take settings and write files in the same way as hotkern does, as its own command does.

namespace hotkern {

/// The bytes of a size such as "500M" or "1.5 GiB". K, M, G and T are powers of 1024. Empty for any other text.
HOTKERN_API std::optional<std::uint64_t> parse_size(std::string_view text);

/// The seconds of a time such as "30", "500ms", "30s", "10m", "12h" or "14d". Empty for any other text.
HOTKERN_API std::optional<double> parse_duration(std::string_view text);

/// The path with a leading `~` or `~user` replaced by that home folder. As in a shell, the name of no user stays as it
/// is. Throws Error if the process's own user has no home folder.
HOTKERN_API std::string expand_home(std::string_view path);

/// A kind of file, which is told by its first bytes.
struct FileFormat {
    std::string_view name;  ///< For messages, such as "a bundle"
    std::string_view magic; ///< What every such file starts with
};

/// Throws ArgumentError if `path` is a file that is neither empty nor of this format. Call it before long work.
HOTKERN_API void require_replaceable(const std::string &path, const FileFormat &format);

/// Writes `parts` as a file of this format, after the check of `require_replaceable`. An existing file changes only
/// once all is on the disk, and keeps its mode, owner and links. A pipe or terminal is written to. Throws Error.
HOTKERN_API void replace_file(const std::string &path, const FileFormat &format,
                              std::initializer_list<std::string_view> parts);

} // namespace hotkern
