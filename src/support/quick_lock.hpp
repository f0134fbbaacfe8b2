#pragma once

#include "support/clock.hpp"

#include <atomic>

namespace hotkern::support {

/// A lock for a hot path that is seldom contended. It is released by a plain store, where a mutex's exchange would wait
/// for the holder's writes to memory that other cores share. The price is that waiters poll.
class QuickLock {
public:
    void lock() {
        if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
            wait();
    }

    void unlock() { held_.store(false, std::memory_order_release); }

private:
    [[gnu::noinline]] void wait() {
        for (int tries = 0; held_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire);
             ++tries)
            if (tries >= spins_before_sleep)
                sleep_seconds(20e-6);
    }

    static constexpr int spins_before_sleep = 10000; // about as long as a launch takes
    std::atomic<bool> held_{false};
};

} // namespace hotkern::support
