// Stands in for the C library's functions, to act as file systems do that a test cannot mount. CACHE_FAULT chooses:
//
//   no-locks      locks fail with ENOSYS           stale-locks   they fail with ESTALE
//   local-locks   they succeed for everyone        full          writes to files fail with ENOSPC, half-way
//   stale-reads   entries open with ESTALE         absent        they open with ENOENT
//   empty         they read as empty               slow-names    looking up a host takes a minute
//   set-back      a ctime is as far ahead as its mtime, as after the clock was set back
//   fast-server   the file server's clock is an hour ahead

#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <dlfcn.h>
#include <fcntl.h>
#include <netdb.h>
#include <string_view>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

bool fault_is(std::string_view name) {
    const char *chosen = std::getenv("CACHE_FAULT");
    return chosen != nullptr && chosen == name;
}

int fail_with(int error_number) {
    errno = error_number;
    return -1;
}

} // namespace

#pragma GCC visibility push(default)
int faulty_fcntl(int descriptor, int command, ...) __asm__("fcntl");
int faulty_open(const char *path, int how, ...) __asm__("open");
ssize_t faulty_write(int descriptor, const void *bytes, size_t size) __asm__("write");
int faulty_getaddrinfo(const char *host, const char *service, const addrinfo *hints,
                       addrinfo **found) __asm__("getaddrinfo");
int faulty_stat(const char *path, struct stat *status) __asm__("stat");
#pragma GCC visibility pop

int faulty_fcntl(int descriptor, int command, ...) {
    va_list rest;
    va_start(rest, command);
    void *const argument = va_arg(rest, void *);
    va_end(rest);
    if (command == F_SETLK && fault_is("local-locks"))
        return 0;
    if ((command == F_SETLK || command == F_GETLK) && (fault_is("no-locks") || fault_is("stale-locks")))
        return fail_with(fault_is("no-locks") ? ENOSYS : ESTALE);
    return static_cast<int>(::syscall(SYS_fcntl, descriptor, command, argument));
}

int faulty_open(const char *path, int how, ...) {
    va_list rest;
    va_start(rest, how);
    const unsigned permissions = (how & O_CREAT) != 0 ? va_arg(rest, unsigned) : 0;
    va_end(rest);
    const bool is_entry = std::string_view(path).ends_with(".entry");
    if (is_entry && (fault_is("stale-reads") || fault_is("absent")))
        return fail_with(fault_is("absent") ? ENOENT : ESTALE);
    if (is_entry && fault_is("empty"))
        return static_cast<int>(::syscall(SYS_memfd_create, "empty", 0));
    return static_cast<int>(::syscall(SYS_openat, AT_FDCWD, path, how, permissions));
}

ssize_t faulty_write(int descriptor, const void *bytes, size_t size) {
    if (descriptor > 2 && fault_is("full"))
        return size > 100 ? ::syscall(SYS_write, descriptor, bytes, size / 2) : fail_with(ENOSPC);
    return ::syscall(SYS_write, descriptor, bytes, size);
}

int faulty_getaddrinfo(const char *host, const char *service, const addrinfo *hints, addrinfo **found) {
    if (fault_is("slow-names"))
        ::sleep(60);
    return reinterpret_cast<decltype(&::getaddrinfo)>(::dlsym(RTLD_NEXT, "getaddrinfo"))(host, service, hints, found);
}

int faulty_stat(const char *path, struct stat *status) {
    if (::fstatat(AT_FDCWD, path, status, 0) != 0)
        return -1;
    if (fault_is("set-back") && status->st_mtim.tv_sec > status->st_ctim.tv_sec)
        status->st_ctim = status->st_mtim;
    if (fault_is("fast-server")) {
        status->st_mtim.tv_sec += 3600;
        status->st_ctim.tv_sec += 3600;
    }
    return 0;
}
