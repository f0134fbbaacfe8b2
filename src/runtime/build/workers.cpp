#include "runtime/build/workers.hpp"

#include "runtime/build/background.hpp"
#include "runtime/build/worker_protocol.hpp"
#include "support/background.hpp"
#include "support/child_process.hpp"
#include "support/clock.hpp"
#include "support/library.hpp"
#include "support/log.hpp"
#include "support/path.hpp"
#include "support/per_process.hpp"

#include <hotkern/async.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <set>

namespace hotkern::runtime {

namespace {

/// Long enough to keep a precompiled header between the batches of one start-up.
constexpr double worker_idle_seconds = 5;

/// For loading a driver, which is slow on a busy machine.
constexpr double worker_start_seconds = 60;

using Worker = std::shared_ptr<support::ChildProcess>;

// Resolved at load, since the library may have been found through a relative path.
const std::string worker_program = support::join_path(support::parent_path(support::real_path(support::library_path_of(
                                                          reinterpret_cast<const void *>(&hotkern_worker_main)))),
                                                      "hotkern/hotkern-worker");

/// A background thread calls this wherever it would start something that the exit would have to wait for.
void give_up_at_exit() {
    if (support::should_give_up())
        throw BuildError("the build was given up, since the process is exiting");
}

class WorkerPool {
public:
    /// Waits for a free place. Null if workers cannot be had.
    Worker take(const support::Digest &compiler, bool &is_new) {
        std::unique_lock lock(mutex_);
        // Before the check below, so that an exit which that misses does not miss the worker.
        support::at_exit(support::ExitStep::interrupt_workers, [] { support::per_process<WorkerPool>().end_all(); });
        support::at_exit(support::ExitStep::end_workers, [] { support::per_process<WorkerPool>().end_all(); });
        changed_.wait(lock, [&] { return support::is_exiting() || busy_.size() < job_limit(); });
        give_up_at_exit();
        if (unfit_for_.contains(compiler))
            return nullptr;
        is_new = idle_.empty();
        if (is_new)
            return *busy_.insert(std::make_shared<support::ChildProcess>(worker_program)).first;
        Worker worker = std::move(idle_.back().worker);
        idle_.pop_back();
        return *busy_.insert(std::move(worker)).first;
    }

    void give_back(const Worker &worker, bool is_sound) {
        const std::lock_guard lock(mutex_);
        busy_.erase(worker);
        if (is_sound) {
            has_sweeper_ = has_sweeper_ || support::start_background_thread([this] { sweep(); });
            if (has_sweeper_)
                idle_.push_back({worker, support::steady_seconds()});
        }
        changed_.notify_all();
    }

    void mark_unfit(const support::Digest &compiler, std::string_view why) {
        std::unique_lock lock(mutex_);
        const bool is_news = unfit_for_.insert(compiler).second;
        lock.unlock();
        if (is_news)
            support::log(LogLevel::info, fmt::format("compiling in this process, without workers: {}", why));
    }

    /// The builds that they were doing fail.
    void end_all() {
        const std::lock_guard lock(mutex_);
        for (const Worker &worker : busy_)
            worker->end();
        idle_.clear();
        changed_.notify_all();
    }

private:
    struct Idle {
        Worker worker;
        double since = 0;
    };

    void sweep() {
        std::unique_lock lock(mutex_);
        while (!idle_.empty()) {
            const double left = idle_.front().since + worker_idle_seconds - support::steady_seconds();
            if (left > 0)
                changed_.wait_for(lock, std::chrono::duration<double>(left));
            else
                idle_.erase(idle_.begin());
        }
        has_sweeper_ = false;
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::set<Worker> busy_;
    std::vector<Idle> idle_; ///< Oldest first
    std::set<support::Digest> unfit_for_;
    bool has_sweeper_ = false;
};

/// Returns a worker to the pool, and ends it unless it is known to be sound.
struct WorkerLoan {
    WorkerPool &pool;
    Worker worker;
    bool is_sound = false;

    ~WorkerLoan() { pool.give_back(worker, is_sound); }
};

WorkerAnswer take_answer(std::string &message) {
    const auto answer = static_cast<WorkerAnswer>(message.at(message.size() - 1));
    message.pop_back();
    return answer;
}

backend::Artifact await_result(WorkerLoan &loan, const std::string &name, double timeout) {
    const double deadline = support::steady_seconds() + timeout;
    std::optional<std::string> result = loan.worker->channel().receive(deadline);
    if (!result)
        give_up_at_exit();
    if (!result && support::steady_seconds() >= deadline)
        throw BuildError(fmt::format("cannot build {}: the compiler had not finished after {:g} s, and was stopped. "
                                     "HOTKERN_COMPILE_TIMEOUT gives it longer",
                                     name, timeout));
    if (!result)
        throw BuildError(
            fmt::format("cannot build {}: the compiler crashed. Its process ended with {}", name, loan.worker->end()));
    const WorkerAnswer answer = take_answer(*result);
    loan.is_sound = answer != WorkerAnswer::error;
    if (answer == WorkerAnswer::compile_failure)
        throw backend::CompileFailure(*result);
    if (answer != WorkerAnswer::artifact)
        throw BuildError(fmt::format("cannot build {}: {}", name, *result));
    return backend::parse_artifact(backend::SharedBytes::of(std::move(*result)));
}

} // namespace

std::optional<backend::Artifact> compile_in_worker(const Target &target, const backend::CompileRequest &request,
                                                   double seconds) {
    if (job_settings().workers == WorkerUse::never)
        return std::nullopt;
    auto &pool = support::per_process<WorkerPool>();
    const support::Digest compiler = fingerprint(target.compiler->traits());
    const std::string job = write_job(target.api, target.compiler->traits(), request);

    // A worker that has been idle may have been killed, or have an older environment. So if it does not take the job,
    // the next one is tried, and only a new worker's refusal is final.
    for (bool is_new = false; !is_new;) {
        Worker worker;
        try {
            worker = pool.take(compiler, is_new);
        } catch (const support::FileError &error) {
            pool.mark_unfit(compiler, error.what());
        }
        if (!worker)
            return std::nullopt;
        WorkerLoan loan{pool, std::move(worker)};
        const support::Channel &channel = loan.worker->channel();
        // At exit the worker's start counts towards the time.
        const double deadline = support::steady_seconds() + (support::is_exiting() ? seconds : worker_start_seconds);
        std::optional<std::string> answer = channel.send(job, deadline) ? channel.receive(deadline) : std::nullopt;
        if (answer && take_answer(*answer) == WorkerAnswer::taken)
            return await_result(loan, request.main.name,
                                support::is_exiting() ? deadline - support::steady_seconds() : seconds);
        give_up_at_exit();
        if (is_new)
            pool.mark_unfit(compiler, answer ? "a worker finds another compiler or device than this process did"
                                             : fmt::format("{} ended with {}", worker_program, loan.worker->end()));
    }
    return std::nullopt;
}

backend::Built run_compiler(const Target &target, const backend::CompileRequest &request, CompilePolicy policy,
                            backend::Device *device) {
    const JobSettings settings = job_settings();
    if (settings.workers == WorkerUse::always || policy == CompilePolicy::beside_others) {
        if (std::optional<backend::Artifact> artifact = compile_in_worker(target, request, settings.compile_timeout)) {
            auto module = device != nullptr ? device->load(*artifact, [&] { return request; }) : nullptr;
            return {std::move(*artifact), std::move(module)};
        }
    }
    const BuildInProgress in_progress;
    BuildInProgress::await_at_exit();
    give_up_at_exit();
    backend::Built built = device != nullptr ? device->build(*target.compiler, request)
                                             : backend::Built{target.compiler->compile(request), nullptr};
    BuildInProgress::await_at_exit();
    return built;
}

} // namespace hotkern::runtime
