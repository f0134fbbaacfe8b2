#pragma once

#include "backend/cuda/toolkit.hpp"
#include "backend/variables.hpp"
#include "support/child_process.hpp"

// Running nvcc, and reading what it says of its steps.

namespace hotkern::backend::cuda {

/// The environment variables that change what nvcc and its tools make. Each run is a new process and is given these
/// very values, so they may change between builds.
struct NvccVariables {
    support::Fields values; ///< By name

    static NvccVariables read();
    static NvccVariables none() { return {}; }

    VariableState state() const;
};

/// Its tools' files go to `temporary_folder`, if one is given. Throws DeviceError if it cannot be started.
support::ProgramResult run_nvcc(const NvccToolkit &toolkit, std::vector<std::string> arguments,
                                const NvccVariables &variables, const std::string &temporary_folder = {});

/// The output of a run with `-v` for both nvcc and the host compiler, taken apart.
struct Transcript {
    explicit Transcript(std::string_view output);

    std::string messages;                     ///< What it would have printed without those
    std::vector<std::string> programs;        ///< As they were named: by a path, or for a search of PATH
    std::vector<std::string> files;           ///< Its profile and the device's math library
    std::vector<std::string> search_folders;  ///< The preprocessor's, in order
    std::vector<std::string> missing_folders; ///< Those that it would search if they existed
};

} // namespace hotkern::backend::cuda
