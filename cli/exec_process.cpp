#include "exec_process.hpp"

#include "console.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace hotkern::cli {

std::string installed_library(const char *name) {
    const std::filesystem::path command = std::filesystem::read_symlink("/proc/self/exe");
    std::string path = (command.parent_path() / HOTKERN_LIBRARIES_FROM_COMMAND / name).lexically_normal();
    if (::access(path.c_str(), R_OK) != 0)
        throw Error(fmt::format("cannot read {}: {}. Install hotkern again", path, std::strerror(errno)));
    return path;
}

bool default_loader_lacks_layers() {
    // Opening a loader starts no driver. One that has layers must know the variable's name.
    void *const loader = ::dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL);
    Dl_info place{};
    if (loader == nullptr || ::dladdr(::dlsym(loader, "clGetPlatformIDs"), &place) == 0)
        return false;
    std::ifstream file(place.dli_fname, std::ios::binary);
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    return bytes.find("OPENCL_LAYERS") == std::string::npos;
}

void set_variable(const char *name, const std::string &value) {
    ::setenv(name, value.c_str(), 1);
}

void add_to_list_variable(const char *name, const std::string &path) {
    if (path.find(':') != std::string::npos)
        throw Error(
            fmt::format("cannot put {} into {}, which takes a colon for a separator. Move the file", path, name));
    const char *const others = std::getenv(name);
    set_variable(name, others != nullptr && *others != '\0' ? path + ":" + others : path);
}

void require_writable(const std::string &path) {
    const std::filesystem::path place = std::filesystem::absolute(path);
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(place, error);
    const std::filesystem::path written = std::filesystem::exists(status) ? place : place.parent_path() / ".";
    if (std::filesystem::is_directory(status) || ::access(written.c_str(), W_OK) != 0)
        throw ArgumentError(fmt::format("cannot write {}: {}", path,
                                        std::strerror(std::filesystem::is_directory(status) ? EISDIR : errno)));
}

TemporaryFile::TemporaryFile() {
    const char *const given = std::getenv("TMPDIR");
    const std::filesystem::path folder = given != nullptr && *given != '\0' ? given : "/tmp";
    path_ = std::filesystem::absolute(folder / "hotkern-exec-XXXXXX");
    const int file = ::mkstemp(path_.data());
    if (file < 0)
        throw Error(fmt::format("cannot make {}: {}. Set TMPDIR to another folder", path_, std::strerror(errno)));
    ::close(file);
}

TemporaryFile::~TemporaryFile() {
    ::unlink(path_.c_str());
}

void become(const std::vector<std::string> &program) {
    std::vector<char *> words;
    words.reserve(program.size() + 1);
    for (const std::string &word : program)
        words.push_back(const_cast<char *>(word.c_str()));
    words.push_back(nullptr);
    ::execvp(words[0], words.data());
    const int cause = errno;
    print_message(fmt::format("cannot run {}: {}", program[0], std::strerror(cause)));
    ::_exit(cause == ENOENT ? 127 : 126);
}

int run_to_end(const std::vector<std::string> &program) {
    sigset_t awaited;
    sigset_t before;
    sigfillset(&awaited);
    for (const int number : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) // a shell must see this process stop
        sigdelset(&awaited, number);
    ::sigprocmask(SIG_BLOCK, &awaited, &before);
    const auto on_child = std::signal(SIGCHLD, SIG_DFL); // were it ignored, the status would be lost

    const pid_t parent = ::getpid();
    const pid_t child = ::fork();
    if (child < 0)
        throw Error(fmt::format("cannot run {}: {}", program[0], std::strerror(errno)));
    if (child == 0) {
        ::prctl(PR_SET_PDEATHSIG, SIGKILL); // the one signal that cannot be passed on
        if (::getppid() != parent)
            std::raise(SIGKILL);
        std::signal(SIGCHLD, on_child);
        ::sigprocmask(SIG_SETMASK, &before, nullptr);
        become(program);
    }
    int status = 0;
    while (::waitpid(child, &status, WNOHANG) != child) {
        // A terminal's signals come from the kernel, and reach the program by themselves. Those that the program
        // sends to its group have reached it too.
        siginfo_t signal{};
        const int number = ::sigwaitinfo(&awaited, &signal);
        if (number > 0 && number != SIGCHLD && signal.si_code <= 0 && signal.si_pid != child)
            ::kill(child, number);
    }
    // What follows may be long, and must be open to Ctrl-C. Signals that are pending were meant for the program.
    const timespec no_wait{};
    while (::sigtimedwait(&awaited, nullptr, &no_wait) > 0) {
    }
    ::sigprocmask(SIG_SETMASK, &before, nullptr);
    return status;
}

void end_like(int status) {
    std::fflush(nullptr);
    if (WIFSIGNALED(status)) {
        const rlimit no_core{0, 0}; // it would replace the program's
        ::setrlimit(RLIMIT_CORE, &no_core);
        sigset_t cause;
        sigemptyset(&cause);
        sigaddset(&cause, WTERMSIG(status));
        std::signal(WTERMSIG(status), SIG_DFL);
        ::sigprocmask(SIG_UNBLOCK, &cause, nullptr);
        std::raise(WTERMSIG(status));
    }
    ::_exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

} // namespace hotkern::cli
