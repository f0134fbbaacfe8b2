#pragma once

#include "backend/compiler.hpp"
#include "backend/cuda/target.hpp"

namespace hotkern::backend::cuda {

/// A request's options and defines as nvcc takes them. nvcc hands its options to a shell and splits them at commas, so
/// macros go into files.
struct NvccOptions {
    /// Throws CompileFailure for an option that the shell would read as anything but text.
    NvccOptions(const CompileRequest &request, const Target &usual);

    std::vector<std::string> words; ///< Without any that choose the kind of output
    /// Macros that configure CUDA's or the system's headers, which come before those. The others come after, since the
    /// headers break if a word such as `T` is a macro.
    std::string early_macros;
    std::string late_macros;
};

} // namespace hotkern::backend::cuda
