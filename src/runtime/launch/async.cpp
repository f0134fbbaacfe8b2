#include <hotkern/async.hpp>

#include "runtime/build/exit.hpp"
#include "runtime/build/workers.hpp"
#include "runtime/launch/program_state.hpp"
#include "support/background.hpp"
#include "support/per_process.hpp"

#include <condition_variable>
#include <deque>

namespace hotkern {

namespace {

/// Threads that exist only while there are builds to do. They mostly wait for workers.
class BuildThreads {
public:
    void add(std::function<void()> build) {
        runtime::watch_for_exit();
        std::unique_lock lock(mutex_);
        waiting_.push_back(std::move(build));
        if (threads_ >= runtime::job_limit())
            return;
        ++threads_;
        if (is_closed_ || !support::start_background_thread([this] { serve(); })) {
            lock.unlock();
            serve();
        }
    }

    void close() {
        std::unique_lock lock(mutex_);
        is_closed_ = true;
        waiting_.clear();
        // A log function or a source's generator may have called exit() from within a build.
        finished_.wait(lock, [&] { return threads_ == served_by_this_thread; });
    }

private:
    void serve() {
        std::unique_lock lock(mutex_);
        ++served_by_this_thread;
        while (!waiting_.empty()) {
            std::function<void()> build = std::move(waiting_.front());
            waiting_.pop_front();
            lock.unlock();
            std::exchange(build, nullptr)();
            lock.lock();
        }
        --served_by_this_thread;
        --threads_;
        finished_.notify_all();
    }

    static inline thread_local unsigned served_by_this_thread = 0;

    std::mutex mutex_;
    std::condition_variable finished_;
    std::deque<std::function<void()>> waiting_;
    unsigned threads_ = 0;
    bool is_closed_ = false;
};

template <class Build>
auto start_build(Build build) {
    const auto task = std::make_shared<std::packaged_task<decltype(build())()>>(std::move(build));
    auto result = task->get_future();
    runtime::run_in_background([task] { (*task)(); });
    return result;
}

Artifact compile_beside_others(const runtime::Target &target, const Source &source, const BuildOptions &options) {
    return detail::Access::wrap<Artifact>(
        runtime::build(target, source, options, nullptr, runtime::CompilePolicy::beside_others).artifact);
}

} // namespace

std::future<Program> build_async(const Context &context, const Source &source, const BuildOptions &options) {
    return start_build([=] {
        return detail::Access::wrap<Program>(
            runtime::build_program(context, source, options, runtime::CompilePolicy::beside_others));
    });
}

std::future<Artifact> compile_async(const Source &source, const BuildOptions &options) {
    return start_build([=] { return compile_beside_others(runtime::named_target(source, options), source, options); });
}

std::future<Artifact> compile_async(const Device &device, const Source &source, const BuildOptions &options) {
    return start_build(
        [=] { return compile_beside_others(runtime::target_of(device, source, options), source, options); });
}

void runtime::run_in_background(std::function<void()> work) {
    support::per_process<BuildThreads>().add(std::move(work));
}

void runtime::finish_async_builds() {
    support::per_process<BuildThreads>().close();
}

} // namespace hotkern
