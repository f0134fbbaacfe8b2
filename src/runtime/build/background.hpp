#pragma once

#include <functional>
#include <future>
#include <memory>

namespace hotkern::runtime {

/// While one exists, its thread may be inside a driver or a compiler. Those cannot be interrupted, and crash if their
/// statics are destroyed under them. So a normal exit waits for it, for at most the compile time-out.
class BuildInProgress {
public:
    BuildInProgress();
    BuildInProgress(const BuildInProgress &) = delete;
    BuildInProgress &operator=(const BuildInProgress &) = delete;
    ~BuildInProgress();

    /// False if the exit had begun already.
    bool is_awaited() const { return is_awaited_; }

    static bool on_another_thread();

    /// Call before and after using a compiler in this process, so that the exit waits before it destroys that
    /// compiler's statics. It is not part of the constructor, which every hit runs.
    static void await_at_exit();

private:
    bool is_awaited_;
};

/// Runs `work`, which throws nothing, on one of the threads for asynchronous builds. At exit, work that has not begun
/// is dropped.
void run_in_background(std::function<void()> work);

/// Whether this is one of those threads. Whatever is built there is built beside others.
bool is_build_thread();

/// While one lives, this thread's builds keep the compiler's warnings out of the log.
class UnreportedWarnings {
public:
    UnreportedWarnings() { ++count_; }
    UnreportedWarnings(const UnreportedWarnings &) = delete;
    UnreportedWarnings &operator=(const UnreportedWarnings &) = delete;
    ~UnreportedWarnings() { --count_; }

    static bool apply() { return count_ != 0; }

private:
    static thread_local int count_;
};

template <class Work>
auto start_in_background(Work work) {
    const auto task = std::make_shared<std::packaged_task<decltype(work())()>>(std::move(work));
    auto result = task->get_future();
    run_in_background([task] { (*task)(); });
    return result;
}

} // namespace hotkern::runtime
