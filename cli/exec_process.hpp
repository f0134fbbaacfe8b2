#pragma once

#include <string>
#include <vector>

// The OS calls of `hotkern exec`.

namespace hotkern::cli {

/// The path of a library that was installed with this command. Throws Error if it is not there.
std::string installed_library(const char *name);

/// Whether programs find a `libOpenCL.so.1` by default that has no layers.
bool default_loader_lacks_layers();

void set_variable(const char *name, const std::string &value);

/// Puts `path` at the front of a variable's list. Throws Error if it holds the separator, a colon.
void add_to_list_variable(const char *name, const std::string &path);

/// Throws ArgumentError unless this user may write a file at `path`.
void require_writable(const std::string &path);

/// An empty file that only this user can open, which is removed with this object.
class TemporaryFile {
public:
    TemporaryFile();
    TemporaryFile(const TemporaryFile &) = delete;
    TemporaryFile &operator=(const TemporaryFile &) = delete;
    ~TemporaryFile();

    const std::string &path() const { return path_; }

private:
    std::string path_;
};

/// Replaces this process by the program. If that fails, it says why and exits as a shell would, with 126 or 127.
[[noreturn]] void become(const std::vector<std::string> &program);

/// Runs the program to its end, and passes on the signals that other processes send to this one. The program is killed
/// if this process is. Returns the status as `waitpid` gives it, which is 0 for success.
int run_to_end(const std::vector<std::string> &program);

/// Ends this process in the way that such a status tells.
[[noreturn]] void end_like(int status);

} // namespace hotkern::cli
