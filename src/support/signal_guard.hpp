#pragma once

#include <initializer_list>
#include <string_view>

namespace hotkern::support {

/// Keeps a compiler from replacing the host's signal handlers. While one exists, calls of `signal` and `sigaction`
/// that the compiler's libraries make on this thread report the current handler and change nothing.
///
/// Putting the handlers back afterwards would not do, since a signal in between would reach the compiler's. So the
/// libraries' own references to the two functions are redirected, once. Their calls on other threads work as before.
class SignalGuard {
public:
    /// Covers the loaded libraries whose file name holds one of `libraries`. They may still take the signal `except`.
    explicit SignalGuard(std::initializer_list<std::string_view> libraries, int except = 0);
    SignalGuard(const SignalGuard &) = delete;
    SignalGuard &operator=(const SignalGuard &) = delete;
    ~SignalGuard();

    bool holds(int signal) const { return signal != except_; }

private:
    int except_;
    const SignalGuard *outer_;
};

} // namespace hotkern::support
