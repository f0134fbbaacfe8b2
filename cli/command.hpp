#pragma once

#include "json.hpp"

#include <hotkern/error.hpp>

#include <string>
#include <vector>

// A subcommand is one file with one add_..._command function, which main.cpp calls. The function declares the flags
// and sets a callback. What the callback throws is printed, and gives exit status 2 for a UsageError, otherwise 1.

namespace CLI {
class App;
}

namespace hotkern::cli {

/// The command line itself is wrong.
class UsageError : public Error {
public:
    using Error::Error;
};

/// Runs `work`, for which an ArgumentError means that the command line is wrong.
template <class Work>
auto as_usage(const Work &work) {
    try {
        return work();
    } catch (const ArgumentError &error) {
        throw UsageError(error.what());
    }
}

/// What all subcommands share.
struct Invocation {
    bool json = false;
    bool failed = false;              ///< Exit with status 1: a failure was reported, and the command went on.
    std::vector<std::string> program; ///< For `exec`: the program and its arguments, which the parser never sees
};

/// A subcommand, at any depth, that takes --json. `footer` ends its help, usually with examples.
CLI::App &add_command(CLI::App &parent, Invocation &invocation, const std::string &name, const std::string &description,
                      const std::string &footer = {});

/// Prints the error on standard error. With --json it also prints `line`, with the message added as `error`.
void report_failure(Invocation &invocation, Json line, const std::exception &error);

void add_devices_command(CLI::App &app, Invocation &invocation);
void add_build_command(CLI::App &app, Invocation &invocation);
void add_run_command(CLI::App &app, Invocation &invocation);
void add_tune_command(CLI::App &app, Invocation &invocation);
void add_render_command(CLI::App &app, Invocation &invocation);
void add_cache_command(CLI::App &app, Invocation &invocation);
void add_exec_command(CLI::App &app, Invocation &invocation);

/// If the command is `exec`, moves the words of its program into `invocation`. Returns how many words are left.
int take_program_words(int count, char **words, Invocation &invocation);

} // namespace hotkern::cli
