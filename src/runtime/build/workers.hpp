#pragma once

#include "runtime/build/build.hpp"

#include <optional>

namespace hotkern::runtime {

/// Compiles in a worker process if the settings want that for this policy and one can be had, and else in this
/// process. Loads the result if there is a `device`. Throws as Compiler::compile does, and BuildError if a worker
/// crashes or hangs.
backend::Built run_compiler(const Target &target, const backend::CompileRequest &request, CompilePolicy policy,
                            backend::Device *device = nullptr);

/// For work that must be interruptible: the worker is killed after `seconds`. Empty if no worker can be had.
std::optional<backend::Artifact> compile_in_worker(const Target &target, const backend::CompileRequest &request,
                                                   double seconds);

/// JobSettings::jobs, with 0 resolved.
unsigned job_limit();

} // namespace hotkern::runtime
