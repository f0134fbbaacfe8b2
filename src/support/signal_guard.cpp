#include "support/signal_guard.hpp"

#include "support/library.hpp"

#include <csignal>
#include <utility>

namespace hotkern::support {

namespace {

thread_local const SignalGuard *current_signal_guard = nullptr;

bool is_held(int number) {
    return current_signal_guard != nullptr && current_signal_guard->holds(number);
}

int guarded_sigaction(int number, const struct sigaction *action, struct sigaction *before) {
    return ::sigaction(number, is_held(number) ? nullptr : action, before);
}

sighandler_t guarded_signal(int number, sighandler_t handler) {
    if (!is_held(number))
        return std::signal(number, handler);
    struct sigaction current {};
    return ::sigaction(number, nullptr, &current) == 0 ? current.sa_handler : SIG_ERR;
}

} // namespace

SignalGuard::SignalGuard(std::initializer_list<std::string_view> libraries, int except)
    : except_(except), outer_(std::exchange(current_signal_guard, this)) {
    redirect_imports(libraries, {{"sigaction", reinterpret_cast<void *>(&guarded_sigaction)},
                                 {"signal", reinterpret_cast<void *>(&guarded_signal)}});
}

SignalGuard::~SignalGuard() {
    current_signal_guard = outer_;
}

} // namespace hotkern::support
