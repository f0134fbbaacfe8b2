#include "scanner/dependencies.hpp"

#include "support/path.hpp"

#include <utility>

namespace hotkern::scanner {

Places::Places(const Request &request, std::vector<std::string> include_folders)
    : folders_(std::move(include_folders)), own_folders_(request.dialect.own_folders) {
    folders_.insert(folders_.begin(), {std::string(), request.folder});
}

void Places::write_path(std::size_t place, std::string_view relative, std::string &path) const {
    path.clear();
    if (folders_[place] != ".")
        path = folders_[place];
    if (!path.empty() && !path.ends_with('/'))
        path += '/';
    path += relative;
}

std::string Places::path(const Location &location) const {
    std::string path;
    write_path(location.place, location.path, path);
    return path;
}

std::string Places::own_name(const std::string &path) {
    if (own_folders_.empty())
        return {};
    if (!std::exchange(own_folders_are_real_, true))
        for (std::string &folder : own_folders_)
            folder = support::real_path(folder);
    // One of them may lie inside another: the innermost gives the usual name.
    const std::string real = support::real_path(path);
    std::size_t prefix = 0;
    for (const std::string &folder : own_folders_)
        if (folder.size() > prefix && real.starts_with(folder) && real[folder.size()] == '/')
            prefix = folder.size();
    return prefix == 0 ? "" : real.substr(prefix + 1);
}

} // namespace hotkern::scanner
