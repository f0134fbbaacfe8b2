#pragma once

#include <hotkern/buffer.hpp>
#include <hotkern/measure.hpp>

#include <functional>
#include <mutex>
#include <span>
#include <vector>

namespace hotkern::runtime {

/// Called often during long work, on the thread that waits for it. It may throw to end that work.
using Tick = std::function<void()>;

/// Waits for all commands of the queue. Throws DeviceError after a fault.
void await_queue(const Queue &queue, const Tick &tick);

/// Takes the lock, however long that takes.
std::unique_lock<std::timed_mutex> await_lock(std::timed_mutex &mutex, const Tick &tick);

bool is_being_captured(const Queue &queue);

/// Memory that goes back to the driver, so that other libraries can have it afterwards. Empty if there is no room.
Buffer try_allocate(const Queue &queue, std::size_t bytes);

/// Something that is timed, with its times so far.
struct Contender {
    /// Enqueues one run, and returns what tells its milliseconds once it is done.
    std::function<std::function<double()>()> run;
    std::vector<double> samples{};

    /// `reset` follows each run, and is not timed.
    static Contender of_launch(PreparedLaunch launch, Queue timed, std::function<void()> reset);

    /// There must be a sample.
    Timing timing() const;
};

/// Times runs on one queue, which has `timing`. The stopwatches of a process take turns.
class Stopwatch {
public:
    Stopwatch(Queue timed, bool cold_cache, Tick tick)
        : queue_(std::move(timed)), cold_cache_(cold_cache), tick_(std::move(tick)) {}

    /// Adds samples.
    void sample(Contender &contender, std::size_t count);

    /// Samples in turns, until each contender is known precisely or stands clear of the others, or the time is over.
    std::vector<Timing> rank(std::span<Contender> contenders, const MeasureOptions &options);

private:
    void sweep();

    Queue queue_;
    bool cold_cache_;
    Tick tick_;
    Buffer swept_; ///< Larger than the device's caches
};

} // namespace hotkern::runtime
