#pragma once

#include "common/process.hpp"

#include <hotkern/hotkern.hpp>

#include <ostream>
#include <string>
#include <vector>

namespace hotkern::test {

/// A file to build, and its first kernel to run as one work-item over a buffer of four ints.
struct Job {
    /// A choice of device, or a CUDA architecture such as "sm_90": that is only compiled for.
    std::string target;
    std::string file;
    /// Defines, include folders, raw options, linked files, the compiler and the cache folder reach another process.
    BuildOptions options;
};

/// Where nothing can run, the value is the int that follows this one in the binary.
inline constexpr int value_marker = 0x5EEDC0DE;

struct Outcome {
    std::string error; ///< Empty if the build and the launch succeeded
    std::string cache; ///< "hit", "miss" or "bypass"
    std::string reason;
    std::string key;
    std::vector<int> values = {0, 0, 0, 0};
    std::string binary_hash; ///< Where the target is an architecture
    std::string log;
    bool loaded_nvrtc = false;
    std::string printed; ///< Another process's standard error
};

std::ostream &operator<<(std::ostream &out, const Outcome &outcome);

bool is_architecture(const std::string &target);
Language language_of(const std::string &target);

Outcome build_here(const std::string &target, const Source &source, BuildOptions options);
Outcome run_here(const Job &job);
Outcome run_in_new_process(const Job &job, const Variables &variables = {}, const std::string &working_folder = {});

// The two ends of `run_in_new_process`.
std::vector<std::string> command_for(const Job &job);
Job job_from(const std::vector<std::string> &arguments);
std::string serialise(const Outcome &outcome);
Outcome outcome_from(const Finished &process);

} // namespace hotkern::test
