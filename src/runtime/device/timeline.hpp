#pragma once

#include "backend/device.hpp"

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

namespace hotkern::runtime {

/// Names the commands that one queue was given between two waits or marks. No two queues share a number, and a
/// queue's numbers rise. 0 is none.
using Epoch = std::uint64_t;

/// How far some commands are, as far as can be told without waiting.
enum class Progress { done, running, unknown };

/// How far a queue's commands are known to be done. Memory refers to it, so it outlives the queue. Safe on any thread.
class Timeline {
public:
    Timeline(std::shared_ptr<backend::Device> device, backend::Queue &queue);

    /// Read it after a command is enqueued: whoever ends that epoch then waits or marks behind the command.
    Epoch epoch() const { return epoch_.load(); }

    /// Says that some memory depends on the epoch, so that the queue leaves an event behind.
    void note_needed(Epoch epoch) { raise(needed_, epoch); }

    /// Whether the epoch is known to be over, without asking the driver.
    bool is_done(Epoch epoch) const { return epoch <= done_.load(std::memory_order_acquire); }

    /// Whether later commands of `next` follow this queue's by themselves, since both are one native queue.
    bool precedes(const Timeline &next) const;

    /// Calls `wait`, which returns once the calling thread's commands so far are done.
    template <class Wait>
    void finish_with(Wait wait) {
        const Epoch ended = end_epoch();
        wait();
        if (!is_per_thread_)
            note_done(ended);
    }

    /// An event that follows the epoch, or null if that is over. If the queue cannot be marked, the host waits here.
    std::shared_ptr<backend::Event> event_after(Epoch epoch);

    /// Never waits. It may mark the queue, so that a later call can tell.
    Progress poll(Epoch epoch);

    /// Says that the host can begin a stream capture on the queue, or draw it into one.
    void note_exposed();
    bool may_be_captured() const { return may_be_captured_.load(std::memory_order_relaxed); }

    /// For the queue's user. The driver is asked only if the queue may be captured.
    bool is_being_captured() const { return may_be_captured() && queue_.is_being_captured(); }

    /// Call just before the queue is destroyed.
    void retire() noexcept;

    /// Asks the driver about the event that a retired queue left. Returns true if it left none, so that only a wait
    /// for the whole device that has yet to begin can end its epochs.
    bool poll_retired() noexcept;

    const backend::Device &device() const { return *device_; }

private:
    Epoch end_epoch();
    bool try_to_mark(Epoch ended);
    void note_done(Epoch epoch) { raise(done_, epoch); }
    static void raise(std::atomic<Epoch> &known, Epoch epoch);

    const std::shared_ptr<backend::Device> device_;
    const backend::Native native_;
    const bool is_per_thread_;
    std::atomic<Epoch> epoch_;
    std::atomic<Epoch> done_{0};
    std::atomic<Epoch> needed_{0};
    std::atomic<bool> is_retired_{false};
    std::atomic<bool> may_be_captured_{false};

    std::mutex mutex_;
    backend::Queue &queue_; ///< Gone once retired
    std::shared_ptr<backend::Event> mark_;
    Epoch marked_ = 0;  ///< The last epoch that `mark_` follows
    Epoch awaited_ = 0; ///< The last epoch for which a wait for the whole device has begun
};

} // namespace hotkern::runtime
