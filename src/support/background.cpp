#include "support/background.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <pthread.h>
#include <system_error>
#include <thread>
#include <unistd.h>

namespace hotkern::support {

namespace {

std::array<std::atomic<void (*)()>, static_cast<std::size_t>(ExitStep::abandon_drivers) + 1> exit_handlers{};
std::atomic<bool> exit_has_begun{false};
thread_local bool is_background_thread = false;

void run_exit_steps() {
    exit_has_begun = true;
    is_background_thread = false; // a log function may call exit() on one
    for (const auto &step : exit_handlers)
        if (const auto handler = step.load())
            handler();
}

/// exit() destroys its thread's thread_local objects before it runs any handler or static's destructor, even those of
/// statics that are made after `at_exit`. The handlers of atexit serve an exit from any other thread.
struct MainThreadWatch {
    ~MainThreadWatch() { run_exit_steps(); }
};

bool watch_main_thread() {
    if (::gettid() != ::getpid())
        return false;
    [[maybe_unused]] thread_local const MainThreadWatch watch;
    return true;
}

[[maybe_unused]] const bool watched_since_load = watch_main_thread();

} // namespace

bool start_background_thread(std::function<void()> work) {
    sigset_t asynchronous;
    sigset_t before;
    sigfillset(&asynchronous);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL})
        sigdelset(&asynchronous, fault);
    ::pthread_sigmask(SIG_BLOCK, &asynchronous, &before);
    bool started = true;
    try {
        std::thread([work = std::move(work)] {
            is_background_thread = true;
            work();
        }).detach();
    } catch (const std::system_error &) {
        started = false;
    }
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return started;
}

void at_exit(ExitStep step, void (*handler)()) {
    exit_handlers[static_cast<std::size_t>(step)] = handler;
    watch_main_thread();
    // Registering again gets ahead of the statics that a driver has made since. Each registration takes memory that is
    // never freed, and drivers make their statics early, so after the first thousand calls only a few register.
    static std::atomic<std::uint64_t> calls{0};
    if (const std::uint64_t call = ++calls; call <= 1024 || std::has_single_bit(call))
        std::atexit(run_exit_steps);
}

bool is_exiting() noexcept {
    return exit_has_begun;
}

bool should_give_up() noexcept {
    return is_background_thread && exit_has_begun;
}

} // namespace hotkern::support
