#pragma once

#include <hotkern/queue.hpp>

#include <cstddef>
#include <vector>

namespace hotkern {

namespace detail {
struct MultiQueueState;
}

/// How to make a MultiQueue.
struct MultiQueueOptions {
    std::vector<std::size_t> devices{}; ///< Indices among the context's devices; empty for all
    bool timing = false;                ///< As QueueOptions::timing
};

/// One queue for each of some devices of a context. Here and in all of multi.hpp, a device is named by its index in
/// the context. Safe to share among threads.
class HOTKERN_API MultiQueue : public detail::Handle<const detail::MultiQueueState> {
public:
    MultiQueue() = default; ///< An empty handle.

    /// Makes a new queue for each device.
    explicit MultiQueue(const Context &context, const MultiQueueOptions &options = {});

    /// Of existing queues, adopted ones too: all of one context, and each on another of its devices.
    explicit MultiQueue(std::vector<Queue> queues);

    const Context &context() const;                      ///< The context of all its queues
    const std::vector<Queue> &queues() const;            ///< In the order in which they were given
    std::size_t size() const { return queues().size(); } ///< The number of queues
    auto begin() const { return queues().begin(); }      ///< For range-based loops over the queues
    auto end() const { return queues().end(); }          ///< Past the last queue

    /// Throws ArgumentError if it has no queue on that device.
    const Queue &on(std::size_t device) const;

    /// The same queues, for some of the devices.
    MultiQueue select(const std::vector<std::size_t> &devices) const;

    /// Waits for all queues, even if one has failed, and then throws the first failure.
    void finish() const;

    /// Makes sure that every queue's commands so far will start, without waiting.
    void flush() const;

    /// An event for each queue, for the end of its commands so far.
    std::vector<Event> mark() const;

    /// Makes every queue's later commands wait. `queues.wait_for(queues.mark())` is a barrier among the devices.
    void wait_for(const EventList &events) const;
};

} // namespace hotkern
