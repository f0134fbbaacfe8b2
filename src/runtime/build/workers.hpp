#pragma once

#include "runtime/build/build.hpp"

#include <optional>

namespace hotkern::runtime {

/// Compiles in a worker process, if the settings want that at this policy. Empty if they do not, or no worker can do
/// it: the caller then compiles by itself. Throws as Compiler::compile does, and BuildError if the worker crashes or
/// hangs.
std::optional<backend::Artifact> compile_in_worker(const Target &target, const backend::CompileRequest &request,
                                                   CompilePolicy policy);

/// Ends every worker, for good. Builds that they were doing fail.
void stop_workers();

/// JobSettings::jobs, with 0 resolved.
unsigned job_limit();

} // namespace hotkern::runtime
