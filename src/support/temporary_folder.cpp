#include "support/temporary_folder.hpp"

#include "support/environment.hpp"
#include "support/file.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <ftw.h>
#include <unistd.h>

namespace hotkern::support {

namespace {

bool is_plain_path(std::string_view path) {
    return is_absolute(path) && std::all_of(path.begin(), path.end(), [](char c) {
               return is_identifier_character(c) || c == '/' || c == '.' || c == '-';
           });
}

} // namespace

TemporaryFolder::TemporaryFolder() : owner_(::getpid()) {
    const std::string preferred = environment("TMPDIR");
    for (const char *parent : {preferred.c_str(), "/tmp", "/dev/shm", "/var/tmp"}) {
        path_ = join_path(parent, "hotkern-XXXXXX");
        if (is_plain_path(path_) && ::mkdtemp(path_.data()) != nullptr)
            return;
    }
    throw FileError("make a temporary folder in", "TMPDIR or /tmp", errno);
}

TemporaryFolder::~TemporaryFolder() {
    if (owner_ == ::getpid())
        remove_tree(path_);
}

void remove_tree(const std::string &folder) {
    const auto remove = [](const char *path, const struct stat *, int, FTW *) {
        std::remove(path);
        return 0;
    };
    ::nftw(folder.c_str(), remove, 16, FTW_DEPTH | FTW_PHYS);
}

std::string TemporaryFolder::link(const std::string &name, const std::string &target) const {
    std::string path = join_path(path_, name);
    if (::symlink(absolute_path(target).c_str(), path.c_str()) != 0)
        throw FileError("create", path, errno);
    return path;
}

} // namespace hotkern::support
