#include "support/background.hpp"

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

std::atomic<void (*)()> exit_handler{nullptr};
std::atomic<pid_t> exit_handler_owner{0};

void run_exit_handler() {
    if (exit_handler_owner == ::getpid())
        exit_handler.load()();
}

/// exit() destroys its thread's thread_local objects before it runs any handler or static's destructor, even those of
/// statics that are made after `before_exit`. The handlers of atexit serve an exit from any other thread.
struct MainThreadWatch {
    ~MainThreadWatch() { run_exit_handler(); }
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
        std::thread(std::move(work)).detach();
    } catch (const std::system_error &) {
        started = false;
    }
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return started;
}

void before_exit(void (*handler)()) {
    exit_handler = handler;
    exit_handler_owner = ::getpid();
    watch_main_thread();
    // Registering again gets ahead of statics that a driver has made since. Each time costs memory for good, and
    // drivers make theirs early on, so it grows rare.
    static std::atomic<std::uint64_t> calls{0};
    if (const std::uint64_t call = ++calls; call <= 1024 || std::has_single_bit(call))
        std::atexit(run_exit_handler);
}

} // namespace hotkern::support
