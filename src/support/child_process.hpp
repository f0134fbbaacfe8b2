#pragma once

#include "support/file.hpp"
#include "support/temporary_folder.hpp"

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern::support {

/// One end of a connection between a parent and its child, which carries whole messages.
class Channel {
public:
    explicit Channel(File socket) : socket_(std::move(socket)) {}

    /// False if the other end is gone, or the deadline on the steady clock has passed.
    bool send(std::string_view message, double deadline) const;
    std::optional<std::string> receive(double deadline) const;

    /// Waits until a message begins or the other end is gone. False if the deadline, or a signal, comes first.
    bool has_news(double deadline) const;

private:
    File socket_;
};

/// A spawned program with a channel to it and a temporary folder of its own. It is outside the parent's process group,
/// so a terminal's Ctrl-C does not reach it, and it inherits no other descriptor.
class ChildProcess {
public:
    /// Throws FileError.
    explicit ChildProcess(const std::string &program);
    ChildProcess(const ChildProcess &) = delete;
    ChildProcess &operator=(const ChildProcess &) = delete;
    ~ChildProcess() { end(); }

    const Channel &channel() const { return *channel_; }

    /// Kills it if it still runs, reaps it and removes its folder. Says how it ended, such as "signal 11 (SEGV)".
    std::string end();

private:
    std::optional<TemporaryFolder> folder_{std::in_place};
    std::optional<Channel> channel_;
    std::mutex mutex_;
    int id_ = 0;
};

struct ProgramResult {
    std::optional<int> status; ///< As `waitpid` gives it. Unknown if the host reaps children itself.
    std::string output;        ///< Its standard output and error together
};

/// Runs a program to its end with just these variables, each NAME=value. No shell reads the words. It stays in this
/// process's group, so that whatever interrupts or kills the group ends it too. Throws FileError.
ProgramResult run_program(const std::vector<std::string> &command, const std::vector<std::string> &variables);

/// In the child: its end of the channel, or nothing if the program was started in another way. From now on the child
/// ends when its parent does, whatever it is doing.
std::optional<Channel> connect_to_parent();

} // namespace hotkern::support
