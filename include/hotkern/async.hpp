#pragma once

#include <hotkern/program.hpp>

#include <future>

// Builds that run beside the caller and beside each other, in worker processes. Opt-in, since <future> is heavy.

namespace hotkern {

/// As Program's constructor. Start many, then take the results: HOTKERN_JOBS of them compile at a time.
HOTKERN_API std::future<Program> build_async(const Context &context, const Source &source,
                                             const BuildOptions &options = {});

/// As `compile`, for the CUDA architecture in `options.target`.
HOTKERN_API std::future<Artifact> compile_async(const Source &source, const BuildOptions &options);

/// As `compile`, for a device.
HOTKERN_API std::future<Artifact> compile_async(const Device &device, const Source &source,
                                                const BuildOptions &options = {});

/// Loads, in the background, the programs that the last run with this `name` built on such a context, and lists this
/// run's for the next. Call it once, early. Each build still checks its inputs, so nothing stale is used. The future
/// may be dropped.
HOTKERN_API std::future<void> preload(const Context &context, const std::string &name);

/// Which builds compile in a worker process, where a compiler's crash or hang fails only that build.
enum class WorkerUse {
    never,  ///< None of them
    async,  ///< The asynchronous ones. A single build is quicker in the caller's own process.
    always, ///< All of them
};

/// Each field starts from the variable named beside it.
struct JobSettings {
    unsigned jobs = 0;                    ///< HOTKERN_JOBS: compiles at a time; 0 for the cores that may be used
    WorkerUse workers = WorkerUse::async; ///< HOTKERN_WORKERS
    double compile_timeout = 1800;        ///< HOTKERN_COMPILE_TIMEOUT: seconds that a worker has for one compile
    /// HOTKERN_MEMORY_RESERVE: fewer compile at a time rather than leave less memory free than this, in bytes
    std::uint64_t memory_reserve = std::uint64_t{512} << 20U;
};

/// The process's settings. They are read from the environment at first use.
HOTKERN_API JobSettings job_settings();

/// Applies to the builds that start from now on.
HOTKERN_API void set_job_settings(const JobSettings &settings);

/// A compiler at work for this process.
struct RunningCompile {
    std::string name;   ///< The source's
    double seconds = 0; ///< Since it began
};

/// The oldest first. It is for showing that a long build is alive.
HOTKERN_API std::vector<RunningCompile> running_compiles();

} // namespace hotkern
