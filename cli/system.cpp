#include "system.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace hotkern::cli {

namespace {

/// Returns 0 or the first errno. The descriptor is closed either way.
int write_and_close(int file, std::initializer_list<std::string_view> parts, bool sync) {
    int error = 0;
    for (std::string_view rest : parts)
        while (error == 0 && !rest.empty()) {
            const ssize_t written = ::write(file, rest.data(), rest.size());
            if (written >= 0)
                rest.remove_prefix(static_cast<std::size_t>(written));
            else if (errno != EINTR)
                error = errno;
        }
    if (error == 0 && sync && ::fsync(file) != 0 && errno != EINVAL)
        error = errno;
    if (::close(file) != 0 && error == 0)
        error = errno;
    return error;
}

int try_replace_file(const std::string &path, std::initializer_list<std::string_view> parts) {
    struct stat old {};
    const bool exists = ::stat(path.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        const int file = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
        return file < 0 ? errno : write_and_close(file, parts, false);
    }
    if (exists && ::access(path.c_str(), W_OK) != 0)
        return errno;

    char resolved[PATH_MAX];
    const std::string target = exists && ::realpath(path.c_str(), resolved) != nullptr ? resolved : path;
    const std::string folder = target.substr(0, target.rfind('/') + 1);
    std::string temporary;
    int file = -1;
    for (int attempt = 0; file < 0; ++attempt) {
        temporary = fmt::format("{}.hotkern-{}-{}.tmp", folder, ::getpid(), attempt);
        file = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file < 0 && errno != EEXIST)
            return errno;
    }
    if (exists)
        ::fchmod(file, old.st_mode & 0777U);
    int error = write_and_close(file, parts, true);
    if (error == 0 && std::rename(temporary.c_str(), target.c_str()) != 0)
        error = errno;
    if (error != 0)
        ::unlink(temporary.c_str());
    return error;
}

} // namespace

bool standard_error_is_terminal() {
    const char *kind = std::getenv("TERM");
    return ::isatty(STDERR_FILENO) == 1 && kind != nullptr && std::strcmp(kind, "dumb") != 0;
}

DivertedOutput::DivertedOutput() : saved_(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)) {
    if (saved_ >= 0)
        ::dup2(STDERR_FILENO, STDOUT_FILENO);
}

DivertedOutput::~DivertedOutput() {
    if (saved_ < 0)
        return;
    std::fflush(stdout);
    ::dup2(saved_, STDOUT_FILENO);
    ::close(saved_);
}

void replace_file(const std::string &path, std::initializer_list<std::string_view> parts) {
    if (const int error = try_replace_file(path, parts))
        throw Error(fmt::format("cannot write {}: {}", path, std::strerror(error)));
}

} // namespace hotkern::cli
