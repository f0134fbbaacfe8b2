#include "support/path.hpp"

#include "support/environment.hpp"

#include <hotkern/error.hpp>
#include <hotkern/utility.hpp>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <pwd.h>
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

namespace hotkern {

namespace {

/// From the user database; empty if there is no such user. An empty name stands for the process's own user.
std::string listed_home(const std::string &user) {
    passwd entry{};
    passwd *found = nullptr;
    char texts[16384];
    if (user.empty())
        ::getpwuid_r(::geteuid(), &entry, texts, sizeof texts, &found);
    else
        ::getpwnam_r(user.c_str(), &entry, texts, sizeof texts, &found);
    return found != nullptr ? found->pw_dir : "";
}

} // namespace

std::string expand_home(std::string_view path) {
    if (!path.starts_with('~'))
        return std::string(path);
    const std::size_t end = std::min(path.find('/'), path.size());
    const std::string user(path.substr(1, end - 1));
    std::string home = user.empty() ? support::environment("HOME") : "";
    if (!support::is_absolute(home))
        home = listed_home(user);
    if (home.empty() && user.empty())
        throw Error("cannot tell where " + std::string(path) + " is, since HOME is not set. Give the whole path");
    return home.empty() ? std::string(path) : home.append(path.substr(end));
}

} // namespace hotkern
