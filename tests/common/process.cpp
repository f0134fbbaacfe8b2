#include "common/process.hpp"

#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <stdexcept>
#include <sys/wait.h>
#include <unistd.h>

namespace hotkern::test {

namespace {

std::vector<char *> as_pointers(const std::vector<std::string> &strings) {
    std::vector<char *> pointers;
    pointers.reserve(strings.size() + 1);
    for (const std::string &text : strings)
        pointers.push_back(const_cast<char *>(text.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

std::vector<std::string> environment_with(const Variables &variables) {
    std::vector<std::string> entries;
    for (char **entry = environ; *entry != nullptr; ++entry) {
        const std::string text = *entry;
        // A child that is a test program must run the case that it is asked for, whichever shard this one is.
        const bool is_sharding = text.starts_with("GTEST_TOTAL_SHARDS=") || text.starts_with("GTEST_SHARD_INDEX=");
        if (!is_sharding && !variables.contains(text.substr(0, text.find('='))))
            entries.push_back(text);
    }
    for (const auto &[name, value] : variables)
        if (value)
            entries.push_back(name + "=" + *value);
    return entries;
}

} // namespace

ScopedVariable::ScopedVariable(std::string name, const std::string &value) : name_(std::move(name)) {
    if (const char *before = std::getenv(name_.c_str()))
        before_ = before;
    ::setenv(name_.c_str(), value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() {
    if (before_)
        ::setenv(name_.c_str(), before_->c_str(), 1);
    else
        ::unsetenv(name_.c_str());
}

Process::Process(const std::vector<std::string> &command, const Variables &variables,
                 const std::string &working_folder) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 1, output_.write("out", "").c_str(), O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 2, output_.write("err", "").c_str(), O_WRONLY, 0);
    if (!working_folder.empty())
        posix_spawn_file_actions_addchdir_np(&actions, working_folder.c_str());
    const std::vector<std::string> entries = environment_with(variables);
    const int error = posix_spawnp(&id_, command.at(0).c_str(), &actions, nullptr, as_pointers(command).data(),
                                   as_pointers(entries).data());
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        throw std::runtime_error("cannot start " + command[0]);
}

Process::~Process() {
    if (id_ != 0) {
        signal(SIGKILL);
        ::waitpid(id_, nullptr, 0);
    }
}

void Process::signal(int number) const {
    if (id_ != 0)
        ::kill(id_, number);
}

std::string Process::out() const {
    return read_bytes(output_.path("out"));
}

Finished Process::wait() {
    int status = 0;
    if (id_ == 0 || TEMP_FAILURE_RETRY(::waitpid(id_, &status, 0)) < 0)
        throw std::runtime_error("cannot wait for the process");
    id_ = 0;
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), out(), read_bytes(output_.path("err"))};
}

Finished run(const std::vector<std::string> &command, const Variables &variables, const std::string &working_folder) {
    return Process(command, variables, working_folder).wait();
}

} // namespace hotkern::test
