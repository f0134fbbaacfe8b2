#pragma once

#include <string>
#include <string_view>

// Paths are plain strings: std::filesystem is slow to compile and allocates for every component.

namespace hotkern::support {

inline bool is_absolute(std::string_view path) {
    return path.starts_with('/');
}

/// `name` inside `folder`; `name` itself if it is absolute or `folder` is empty.
std::string join_path(std::string_view folder, std::string_view name);

/// The folder that holds `path`: "." for a bare name.
std::string parent_path(std::string_view path);

std::string_view file_name(std::string_view path);

/// `path` inside the working folder, with links left as they are.
std::string absolute_path(std::string_view path);

/// The absolute path with links resolved; empty if it does not exist.
std::string real_path(const std::string &path);

} // namespace hotkern::support
