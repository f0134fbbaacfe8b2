#pragma once

#include "common/files.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace hotkern::test {

/// Changes to the test's own environment. An empty optional unsets the variable.
using Variables = std::map<std::string, std::optional<std::string>>;

/// Sets a variable of this process for as long as it lives.
class ScopedVariable {
public:
    ScopedVariable(std::string name, const std::string &value);
    ScopedVariable(const ScopedVariable &) = delete;
    ScopedVariable &operator=(const ScopedVariable &) = delete;
    ~ScopedVariable();

private:
    std::string name_;
    std::optional<std::string> before_;
};

struct Finished {
    int status = 0; ///< The exit status, or 128 plus the signal.
    std::string out;
    std::string err;
};

/// A child process, killed on destruction if it still runs.
class Process {
public:
    explicit Process(const std::vector<std::string> &command, const Variables &variables = {},
                     const std::string &working_folder = {});
    Process(const Process &) = delete;
    Process &operator=(const Process &) = delete;
    ~Process();

    int id() const { return id_; }
    void signal(int number) const;

    /// What it has written to standard output so far.
    std::string out() const;

    Finished wait();

private:
    Scratch output_;
    int id_ = 0;
};

Finished run(const std::vector<std::string> &command, const Variables &variables = {},
             const std::string &working_folder = {});

} // namespace hotkern::test
