#include "runtime/build/workers.hpp"

#include "runtime/build/background.hpp"
#include "runtime/build/worker_protocol.hpp"
#include "support/background.hpp"
#include "support/child_process.hpp"
#include "support/clock.hpp"
#include "support/log.hpp"
#include "support/per_process.hpp"
#include "support/system/free_memory.hpp"
#include "support/system/private_files.hpp"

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

/// What a worker takes for an ordinary compile. A batch starts as many as fit, and is cut down if they grow too large.
constexpr std::uint64_t usual_worker_bytes = std::uint64_t{256} << 20U;

constexpr double memory_check_seconds = 0.1;

constexpr const char *worker_name = "hotkern-worker";

/// The worker was stopped, or killed by the system, for want of memory, and its job is to be done again.
struct OutOfMemory {};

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
        if (busy_.empty() && idle_.empty()) {
            const std::uint64_t free = support::free_memory();
            most_that_fit_ = (free - std::min(free, job_settings().memory_reserve)) / usual_worker_bytes;
        }
        changed_.wait(lock, [&] {
            return support::is_exiting() || busy_.empty() ||
                   busy_.size() < std::min<std::uint64_t>(job_limit(), most_that_fit_);
        });
        give_up_at_exit();
        if (unfit_for_.contains(compiler))
            return nullptr;
        is_new = idle_.empty();
        if (is_new)
            return busy_.emplace_back(std::make_shared<support::ChildProcess>(support::private_file(worker_name)));
        Worker worker = std::move(idle_.back().worker);
        idle_.pop_back();
        return busy_.emplace_back(std::move(worker));
    }

    void give_back(const Worker &worker, bool is_sound) {
        const std::lock_guard lock(mutex_);
        std::erase(busy_, worker);
        if (is_sound) {
            has_sweeper_ = has_sweeper_ || support::start_background_thread([this] { sweep(); });
            if (has_sweeper_)
                idle_.push_back({worker, support::steady_seconds()});
        }
        changed_.notify_all();
    }

    /// Whether `worker` should be stopped so that the others have memory. That is the newest, which loses least work.
    bool must_make_room(const Worker &worker) {
        const std::lock_guard lock(mutex_);
        if (busy_.size() < 2 || busy_.back() != worker || support::free_memory() >= job_settings().memory_reserve)
            return false;
        if (idle_.empty())
            return true;
        idle_.clear();
        return false;
    }

    /// Lets fewer work at once than do now, until the pool is empty. False if only one is at work.
    bool run_fewer() {
        const std::lock_guard lock(mutex_);
        most_that_fit_ = busy_.size() - 1;
        return most_that_fit_ != 0;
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
    std::vector<Worker> busy_; ///< Oldest job first
    std::vector<Idle> idle_;   ///< Oldest first
    std::set<support::Digest> unfit_for_;
    std::uint64_t most_that_fit_ = 0; ///< In memory. One works in any case.
    bool has_sweeper_ = false;
};

/// Returns a worker to the pool, and ends it unless it is known to be sound.
struct WorkerLoan {
    WorkerPool &pool;
    Worker worker;
    bool is_sound = false;

    ~WorkerLoan() { pool.give_back(worker, is_sound); }
};

/// A linker trusts its inputs. It may crash on a damaged one, and on machine code whose functions do not fit together.
bool may_crash_linker(const backend::CompileRequest &request) {
    return std::any_of(request.objects.begin(), request.objects.end(), [](const backend::LinkInput &input) {
        return input.is_ready || input.object.binary.view.starts_with("\177ELF");
    });
}

WorkerAnswer take_answer(std::string &message) {
    const auto answer = static_cast<WorkerAnswer>(message.at(message.size() - 1));
    message.pop_back();
    return answer;
}

backend::Artifact await_result(WorkerLoan &loan, const backend::CompileRequest &request, double timeout) {
    const std::string &name = request.main.name;
    const double deadline = support::steady_seconds() + timeout;
    const support::Channel &channel = loan.worker->channel();
    while (!channel.has_news(std::min(deadline, support::steady_seconds() + memory_check_seconds)) &&
           support::steady_seconds() < deadline)
        if (loan.pool.must_make_room(loan.worker) && loan.pool.run_fewer())
            throw OutOfMemory{};
    std::optional<std::string> result = channel.receive(deadline);
    if (!result)
        give_up_at_exit();
    if (!result && support::steady_seconds() >= deadline)
        throw BuildError(fmt::format("cannot build {}: the compiler had not finished after {:g} s, and was stopped. "
                                     "HOTKERN_COMPILE_TIMEOUT gives it longer",
                                     name, timeout));
    if (!result) {
        const std::string end = loan.worker->end();
        const bool was_killed = end.starts_with("signal 9 "); // as the system does when memory runs out
        if (was_killed && loan.pool.run_fewer())
            throw OutOfMemory{};
        if (!was_killed && request.stage == backend::Stage::link)
            throw BuildError(fmt::format("cannot link {}: the linker crashed, with {}. It does so if an object is "
                                         "damaged, or if a function's definition has other types than its declaration",
                                         name, end));
        throw BuildError(fmt::format("cannot build {}: the compiler crashed. Its process ended with {}{}", name, end,
                                     was_killed ? ", perhaps for want of memory" : ""));
    }
    const WorkerAnswer answer = take_answer(*result);
    loan.is_sound = answer != WorkerAnswer::error;
    if (answer == WorkerAnswer::compile_failure)
        throw backend::CompileFailure(*result);
    if (answer != WorkerAnswer::artifact)
        throw BuildError(fmt::format("cannot build {}: {}", name, *result));
    return backend::parse_artifact(backend::SharedBytes::of(std::move(*result)));
}

/// Throws OutOfMemory.
std::optional<backend::Artifact> try_in_worker(const Target &target, const backend::CompileRequest &request,
                                               double seconds) {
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
            return await_result(loan, request, support::is_exiting() ? deadline - support::steady_seconds() : seconds);
        give_up_at_exit();
        if (is_new)
            pool.mark_unfit(compiler, answer ? "a worker finds another compiler or device than this process did"
                                             : fmt::format("{} ended with {}", worker_name, loan.worker->end()));
    }
    return std::nullopt;
}

} // namespace

std::optional<backend::Artifact> compile_in_worker(const Target &target, const backend::CompileRequest &request,
                                                   double seconds) {
    while (job_settings().workers != WorkerUse::never) {
        try {
            return try_in_worker(target, request, seconds);
        } catch (const OutOfMemory &) {
            support::log(LogLevel::info,
                         fmt::format("memory is short, so {} waits until fewer compiles run", request.main.name));
        }
    }
    return std::nullopt;
}

backend::Built run_compiler(const Target &target, const backend::CompileRequest &request, CompilePolicy policy,
                            backend::Device *device) {
    const JobSettings settings = job_settings();
    if (settings.workers == WorkerUse::always || policy == CompilePolicy::beside_others || may_crash_linker(request)) {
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
