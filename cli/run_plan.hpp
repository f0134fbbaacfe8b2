#pragma once

#include "build_flags.hpp"
#include "run_argument.hpp"

#include <hotkern/launch.hpp>

#include <string>
#include <vector>

// What `run` and `tune` share.

namespace hotkern::cli {

/// The command line, as it was typed.
struct RunRequest {
    std::string file;
    std::string kernel;
    std::string target;
    std::string global;
    std::string at_least;
    std::string groups;
    std::string local;
    std::vector<std::string> prints;
    std::vector<std::string> saves;
    std::vector<std::string> arguments;
    BuildFlags flags;

    /// This object must outlive the parsing.
    void add_to(CLI::App &command);
};

struct Save {
    std::size_t argument;
    std::string path;
};

/// The request, checked as far as that needs no device.
struct RunPlan {
    BuildOptions options;
    Launch launch;
    std::vector<RunArgument> arguments;
    std::vector<std::size_t> prints;
    std::vector<Save> saves;

    /// Copies the arrays to the device. The parameters may be too few, or none.
    std::vector<Argument> bind(const Queue &queue, const std::vector<Parameter> &parameters);

    /// After the launch. With `json` it returns what it would print.
    Json save_and_print(const Queue &queue, bool json);
};

/// It leaves the launch's sizes to the command. Throws UsageError.
RunPlan make_plan(const RunRequest &request);

} // namespace hotkern::cli
