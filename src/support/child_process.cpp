#include "support/child_process.hpp"

#include "support/background.hpp"
#include "support/clock.hpp"
#include "support/environment.hpp"
#include "support/path.hpp"
#include "support/serial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

namespace hotkern::support {

namespace {

constexpr int child_channel_descriptor = 3;
constexpr const char *parent_variable = "HOTKERN_WORKER_OF";
constexpr std::uint64_t longest_message = std::uint64_t{4} << 30U;

/// Calls `move(bytes done)`, a send or a receive that does not block, until all `size` bytes are done.
template <class Move>
bool move_all(int socket, short direction, std::size_t size, double deadline, Move move) {
    for (std::size_t done = 0; done < size;) {
        const ssize_t count = move(done);
        if (count > 0) {
            done += static_cast<std::size_t>(count);
            continue;
        }
        const bool may_go_on = count < 0 && (errno == EAGAIN || errno == EINTR);
        const double left = deadline - steady_seconds();
        if (!may_go_on || left <= 0)
            return false;
        pollfd wanted{socket, direction, 0};
        ::poll(&wanted, 1, static_cast<int>(std::min(left, 60.0) * 1000) + 1);
    }
    return true;
}

std::vector<char *> null_terminated(const std::vector<std::string> &texts) {
    std::vector<char *> pointers(texts.size() + 1);
    std::transform(texts.begin(), texts.end(), pointers.begin(),
                   [](const std::string &text) { return const_cast<char *>(text.c_str()); });
    return pointers;
}

/// The child has `descriptor` under each of `numbers`, none of the host's others, and default signals.
int spawn(const std::vector<std::string> &command, const std::vector<std::string> &variables, int descriptor,
          std::initializer_list<int> numbers, short flags, pid_t &id) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const int number : numbers)
        posix_spawn_file_actions_adddup2(&actions, descriptor, number);
    for (const int standard : {0, 1, 2})
        if (std::find(numbers.begin(), numbers.end(), standard) == numbers.end())
            posix_spawn_file_actions_addopen(&actions, standard, "/dev/null", O_RDWR, 0);
#if __GLIBC_PREREQ(2, 34)
    posix_spawn_file_actions_addclosefrom_np(&actions, std::max(numbers) + 1);
#endif

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, static_cast<short>(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | flags));

    const int error = ::posix_spawn(&id, command.at(0).c_str(), &actions, &attributes, null_terminated(command).data(),
                                    null_terminated(variables).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

int spawn_with_channel(const std::string &program, int channel, const std::string &folder, pid_t &id) {
    std::vector<std::string> variables{"TMPDIR=" + folder, fmt::format("{}={}", parent_variable, ::getpid())};
    for (char **variable = environ; *variable != nullptr; ++variable)
        if (!std::string_view(*variable).starts_with("TMPDIR="))
            variables.emplace_back(*variable);
    return spawn({program}, variables, channel, {child_channel_descriptor}, POSIX_SPAWN_SETPGROUP, id);
}

} // namespace

bool Channel::send(std::string_view message, double deadline) const {
    const auto send_bytes = [&](std::string_view bytes) {
        return move_all(socket_.descriptor(), POLLOUT, bytes.size(), deadline, [&](std::size_t done) {
            return ::send(socket_.descriptor(), bytes.data() + done, bytes.size() - done, MSG_DONTWAIT | MSG_NOSIGNAL);
        });
    };
    return send_bytes(Writer().fixed(message.size()).bytes()) && send_bytes(message);
}

std::optional<std::string> Channel::receive(double deadline) const {
    std::string bytes;
    const auto receive_bytes = [&](std::size_t size) {
        bytes.resize(size);
        return move_all(socket_.descriptor(), POLLIN, size, deadline, [&](std::size_t done) {
            return ::recv(socket_.descriptor(), bytes.data() + done, size - done, MSG_DONTWAIT);
        });
    };
    if (!receive_bytes(8))
        return std::nullopt;
    const std::uint64_t size = Reader(bytes).fixed();
    if (size > longest_message || !receive_bytes(size))
        return std::nullopt;
    return bytes;
}

bool Channel::has_news(double deadline) const {
    pollfd wanted{socket_.descriptor(), POLLIN, 0};
    return ::poll(&wanted, 1, static_cast<int>(std::clamp(deadline - steady_seconds(), 0.0, 60.0) * 1000) + 1) > 0;
}

ChildProcess::ChildProcess(const std::string &program) {
    int ends[2];
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        throw FileError("connect to", program, errno);
    channel_.emplace(File(ends[0], program));
    const File childs_end(ends[1], program);
    if (const int error = spawn_with_channel(program, ends[1], folder_->path(), id_))
        throw FileError("start", program, error);
}

std::string ChildProcess::end() {
    const std::lock_guard lock(mutex_);
    const pid_t id = std::exchange(id_, 0);
    int status = 0;
    // The host may reap children itself, and then the id may be another process's by now.
    pid_t reaped = id == 0 ? -1 : ::waitpid(id, &status, WNOHANG);
    if (reaped == 0) {
        ::kill(-id, SIGKILL); // the whole group, since a compiler may have started a linker
        reaped = TEMP_FAILURE_RETRY(::waitpid(id, &status, 0));
    }
    folder_.reset();
    if (reaped < 0)
        return "an unknown status";
    return WIFSIGNALED(status) ? fmt::format("signal {} ({})", WTERMSIG(status), ::strsignal(WTERMSIG(status)))
                               : fmt::format("exit status {}", WEXITSTATUS(status));
}

ProgramResult run_program(const std::vector<std::string> &command, const std::vector<std::string> &variables) {
    const TemporaryFolder folder;
    const File output = File::create(folder.path() + "/output", 0600);
    pid_t id = 0;
    if (const int error = spawn(command, variables, output.descriptor(), {1, 2}, 0, id))
        throw FileError("start", command.at(0), error);
    int status = 0;
    const bool is_known = TEMP_FAILURE_RETRY(::waitpid(id, &status, 0)) == id;
    return {is_known ? std::optional(status) : std::nullopt, output.read(0, output.status().stamp.size)};
}

std::optional<Channel> connect_to_parent() {
    const std::string parent = environment(parent_variable);
    if (parent.empty() || ::fcntl(child_channel_descriptor, F_SETFD, FD_CLOEXEC) != 0)
        return std::nullopt;
    // The parent's forked children may hold the channel open, and a death signal follows the thread that spawned, not
    // the process. So the parent's id is watched too.
    start_background_thread([parent, folder = environment("TMPDIR")] {
        pollfd channel{child_channel_descriptor, POLLRDHUP, 0};
        while (std::to_string(::getppid()) == parent && ::poll(&channel, 1, 500) <= 0) {
        }
        if (file_name(folder).starts_with("hotkern-"))
            remove_tree(folder);
        ::_exit(0);
    });
    return Channel(File(child_channel_descriptor, "the parent"));
}

} // namespace hotkern::support
