#include "support/path.hpp"

#include <climits>
#include <cstdlib>
#include <unistd.h>

namespace hotkern::support {

std::string join_path(std::string_view folder, std::string_view name) {
    if (folder.empty() || is_absolute(name))
        return std::string(name);
    std::string path;
    path.reserve(folder.size() + 1 + name.size());
    path += folder;
    if (!folder.ends_with('/'))
        path += '/';
    path += name;
    return path;
}

std::string parent_path(std::string_view path) {
    const std::size_t slash = path.rfind('/');
    if (slash == std::string_view::npos)
        return ".";
    return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

std::string_view file_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

std::string absolute_path(std::string_view path) {
    char folder[PATH_MAX];
    if (is_absolute(path) || ::getcwd(folder, sizeof folder) == nullptr)
        return std::string(path);
    return path == "." ? folder : join_path(folder, path);
}

std::string real_path(const std::string &path) {
    char resolved[PATH_MAX];
    return ::realpath(path.c_str(), resolved) != nullptr ? resolved : "";
}

} // namespace hotkern::support
