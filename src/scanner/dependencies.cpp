#include "scanner/dependencies.hpp"

#include "support/path.hpp"
#include "support/text.hpp"

#include <utility>

namespace hotkern::scanner {

std::string without_dots(std::string_view path) {
    std::vector<std::string> parts;
    for (const std::string_view part : support::split(path, '/')) {
        if (part == ".." && !parts.empty() && parts.back() != "..")
            parts.pop_back();
        else if (part != ".")
            parts.emplace_back(part);
    }
    return support::join(parts, "/");
}

Places::Places(const Request &request, std::vector<std::string> include_folders)
    : folders_(std::move(include_folders)), first_system_place_(Location::first_include_folder + folders_.size()),
      own_folders_(request.dialect.own_folders) {
    folders_.insert(folders_.begin(), {std::string(), request.folder});
    folders_.insert(folders_.end(), request.dialect.system_folders.begin(), request.dialect.system_folders.end());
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

std::string Places::installed_name(const Location &location) {
    if (location.place >= first_system_place_)
        if (std::string name = without_dots(location.path); !name.starts_with("../"))
            return name;
    return name_in_own_folders(location);
}

std::string Places::name_in_own_folders(const Location &location) {
    if (own_folders_.empty())
        return {};
    if (!std::exchange(own_folders_are_real_, true))
        for (std::string &folder : own_folders_)
            folder = support::real_path(folder);
    // One of them may lie inside another: the innermost gives the usual name.
    const std::string real = support::real_path(path(location));
    std::size_t prefix = 0;
    for (const std::string &folder : own_folders_)
        if (folder.size() > prefix && real.starts_with(folder) && real[folder.size()] == '/')
            prefix = folder.size();
    return prefix == 0 ? "" : real.substr(prefix + 1);
}

} // namespace hotkern::scanner
