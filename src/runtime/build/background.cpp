#include "runtime/build/background.hpp"

#include "runtime/build/workers.hpp"
#include "support/background.hpp"
#include "support/clock.hpp"
#include "support/per_process.hpp"

#include <hotkern/async.hpp>

#include <atomic>
#include <deque>
#include <mutex>
#include <utility>

namespace hotkern::runtime {

namespace {

struct BuildsInProgress {
    std::atomic<int> count{0};
};

/// A log function or a source's generator may call exit() from within a build, which must not wait for itself.
thread_local int builds_on_this_thread = 0;

thread_local bool serves_builds = false;

std::atomic<int> &builds_in_progress() {
    return support::per_process<BuildsInProgress>().count;
}

void await_builds() {
    static const double deadline = support::steady_seconds() + job_settings().compile_timeout;
    while (BuildInProgress::on_another_thread() && support::steady_seconds() < deadline)
        support::sleep_seconds(0.002);
}

/// Threads that exist only while there are builds to do. They mostly wait for workers.
class BuildThreads {
public:
    void add(std::function<void()> work) {
        std::unique_lock lock(mutex_);
        waiting_.push_back(std::move(work));
        if (threads_ >= job_limit())
            return;
        ++threads_;
        if (!support::start_background_thread([this] {
                serves_builds = true;
                serve();
            })) {
            lock.unlock();
            serve();
        }
    }

private:
    void serve() {
        std::unique_lock lock(mutex_);
        while (!waiting_.empty()) {
            const BuildInProgress build;
            if (!build.is_awaited())
                break;
            std::function<void()> work = std::move(waiting_.front());
            waiting_.pop_front();
            lock.unlock();
            std::exchange(work, nullptr)();
            lock.lock();
        }
        --threads_;
    }

    std::mutex mutex_;
    std::deque<std::function<void()>> waiting_;
    unsigned threads_ = 0;
};

} // namespace

BuildInProgress::BuildInProgress() {
    // Counting comes first, so that an exit which begins now either sees the count or is seen here.
    ++builds_in_progress();
    is_awaited_ = !support::is_exiting();
    if (is_awaited_)
        ++builds_on_this_thread;
    else
        --builds_in_progress();
}

BuildInProgress::~BuildInProgress() {
    if (is_awaited_) {
        --builds_on_this_thread;
        --builds_in_progress();
    }
}

bool BuildInProgress::on_another_thread() {
    return builds_in_progress() > builds_on_this_thread;
}

void BuildInProgress::await_at_exit() {
    support::at_exit(support::ExitStep::await_builds, await_builds);
}

thread_local int UnreportedWarnings::count_ = 0;

bool is_build_thread() {
    return serves_builds;
}

void run_in_background(std::function<void()> work) {
    if (support::is_exiting()) // the caller is one of the host's exit handlers
        return work();
    BuildInProgress::await_at_exit();
    support::per_process<BuildThreads>().add(std::move(work));
}

} // namespace hotkern::runtime

std::function<void()> hotkern::detail::awaited_by_exit(std::function<void()> work) {
    runtime::BuildInProgress::await_at_exit();
    return [work = std::move(work)]() mutable {
        const runtime::BuildInProgress build;
        std::exchange(work, nullptr)();
    };
}
