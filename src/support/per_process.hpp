#pragma once

#include "support/fork.hpp"

#include <atomic>

namespace hotkern::support {

/// Like `forever`, but a forked child gets a new `T`: the parent's may be locked by, or wait for, a thread that the
/// child does not have.
template <class T>
T &per_process() {
    static std::atomic<T *> instance{nullptr};
    static T *inherited = nullptr; // keeps the parent's reachable, for leak checkers
    T *current = instance.load(std::memory_order_acquire);
    if (current != nullptr)
        return *current;
    T *const made = new T;
    if (!instance.compare_exchange_strong(current, made)) {
        delete made;
        return *current;
    }
    if (inherited == nullptr)
        on_fork_in_child([] {
            if (T *const old = instance.exchange(nullptr))
                inherited = old;
        });
    return *made;
}

} // namespace hotkern::support
