#pragma once

#include "backend/compiler.hpp"
#include "support/hash.hpp"

#include <hotkern/export.hpp>

#include <string>
#include <string_view>

// The messages between a process and its worker. The worker answers each job twice: whether it takes it, and then the
// result. Both run the same library, so the messages have no version.

namespace hotkern::runtime {

struct WorkerJob {
    Api api{};
    std::string recipe;
    support::Digest compiler; ///< The worker refuses the job if its own compiler is not the very same
    backend::CompileRequest request;
};

/// An answer's last byte. Before it stands the artifact, the log or the message.
enum class WorkerAnswer : char { taken, refused, artifact, compile_failure, error };

support::Digest fingerprint(const backend::CompilerTraits &traits);

std::string write_job(Api api, const backend::CompilerTraits &compiler, const backend::CompileRequest &request);
WorkerJob read_job(std::string_view message);

} // namespace hotkern::runtime

/// The worker program's `main`.
extern "C" HOTKERN_API int hotkern_worker_main();
