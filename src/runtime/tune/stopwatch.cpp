#include "runtime/tune/stopwatch.hpp"

#include "runtime/device/memory_pool.hpp"
#include "runtime/device/view.hpp"
#include "support/clock.hpp"
#include "support/per_process.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace hotkern::runtime {

namespace {

/// A GPU finishes a run of less than this before the host has enqueued the next.
constexpr double short_milliseconds = 0.05;
constexpr std::size_t runs_for_each_sweep = 2;

/// Fewer say too little of their own spread.
constexpr std::size_t runs_to_judge = 7;

struct StopwatchTurn {
    std::timed_mutex mutex;
};

bool stands_clear(const Timing &own, const Timing &other) {
    return std::abs(own.milliseconds - other.milliseconds) > 2 * (own.uncertainty + other.uncertainty);
}

bool is_settled(const Contender &contender, std::span<const Contender> all, double precision) {
    if (contender.samples.size() < runs_to_judge)
        return false;
    const Timing own = contender.timing();
    const auto is_apart = [&](const Contender &other) {
        return &other == &contender || stands_clear(own, other.timing());
    };
    return own.uncertainty <= precision * own.milliseconds || (all.size() > 1 && std::ranges::all_of(all, is_apart));
}

} // namespace

void await_queue(const Queue &queue, const Tick &tick) {
    const Event end = queue.mark();
    for (const double start = support::steady_seconds(); !end.done();) {
        tick();
        support::sleep_seconds(std::clamp((support::steady_seconds() - start) / 16, 20e-6, 5e-3));
    }
    queue.finish();
}

std::unique_lock<std::timed_mutex> await_lock(std::timed_mutex &mutex, const Tick &tick) {
    std::unique_lock lock(mutex, std::try_to_lock);
    // By the system's clock, since ThreadSanitizer does not know the call that waits by the steady one.
    while (!lock && !lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(20)))
        tick();
    return lock;
}

bool is_being_captured(const Queue &queue) {
    const backend::Queue &native = *Access::state(queue).queue;
    return native.can_be_captured && native.is_being_captured();
}

Buffer try_allocate(const Queue &queue, std::size_t bytes) {
    backend::Device &device = *Access::state(queue).device;
    if (bytes > device.hardware->info.max_buffer_size)
        return {};
    try {
        auto buffer =
            Access::wrap<Buffer>(view_of_memory(queue.context(), device, allocate_outside_pool(device, bytes), bytes));
        // Some drivers allocate at the first use.
        const char zero = 0;
        buffer.write(queue, &zero, 1);
        return buffer;
    } catch (const DeviceError &) {
        return {};
    }
}

Contender Contender::of_launch(PreparedLaunch launch, Queue timed, std::function<void()> reset) {
    return {[launch = std::move(launch), timed = std::move(timed), reset = std::move(reset)] {
        Event event;
        launch(timed, {.signal = &event});
        reset();
        return [event] { return event.milliseconds(); };
    }};
}

Timing Contender::timing() const {
    std::vector<double> sorted = samples;
    std::ranges::sort(sorted);
    const std::size_t count = sorted.size();
    // The median lies between these two order statistics with a chance of about 95%, whatever the distribution.
    const auto outer = static_cast<std::size_t>(std::max(0.0, static_cast<double>(count) / 2 - std::sqrt(count)));
    return {(sorted[(count - 1) / 2] + sorted[count / 2]) / 2, (sorted[count - 1 - outer] - sorted[outer]) / 2,
            sorted[0], count};
}

/// Keeps the device busy for some tens of microseconds, and leaves nothing else in its caches.
void Stopwatch::sweep() {
    const DeviceInfo &device = queue_.device().info();
    const std::uint64_t wanted = std::uint64_t{device.type == DeviceType::cpu ? 64U : 256U} << 20U;
    for (std::uint64_t bytes = std::min(wanted, device.global_memory / 16 & ~std::uint64_t{4095});
         !swept_ && bytes >= 4096; bytes = bytes / 8192 * 4096)
        swept_ = try_allocate(queue_, bytes);
    if (!swept_)
        throw DeviceError(fmt::format("cannot time a kernel: {} has no memory left", describe(device)));
    const std::uint32_t pattern = 0x01020304;
    swept_.fill(queue_, &pattern, sizeof pattern);
}

void Stopwatch::sample(Contender &contender, std::size_t count) {
    const auto turn = await_lock(support::per_process<StopwatchTurn>().mutex, tick_);
    // An idle GPU would record a run's start, and then wait for the host to launch it. So short runs queue up behind
    // other work, and the first of them only brings the data back into the caches.
    const bool is_short = !contender.samples.empty() && contender.samples.back() < short_milliseconds;
    if (is_short && !cold_cache_ && queue_.device().info().type == DeviceType::gpu) {
        for (std::size_t index = 0; index <= count; index += runs_for_each_sweep)
            sweep();
        contender.run();
    }
    std::vector<std::function<double()>> readings(count);
    for (std::function<double()> &reading : readings) {
        if (cold_cache_)
            sweep();
        reading = contender.run();
    }
    await_queue(queue_, tick_);
    for (const std::function<double()> &reading : readings)
        contender.samples.push_back(reading());
}

std::vector<Timing> Stopwatch::rank(std::span<Contender> contenders, const MeasureOptions &options) {
    const double deadline = support::steady_seconds() + options.seconds;
    std::vector<std::size_t> runs_in_a_turn;
    runs_in_a_turn.reserve(contenders.size());
    for (Contender &contender : contenders) {
        // The warm-up loads the code and wakes the device.
        sample(contender, contender.samples.empty() ? 2 : 1);
        runs_in_a_turn.push_back(static_cast<std::size_t>(std::clamp(4 / (contender.samples.back() + 1e-6), 1.0, 8.0)));
        sample(contender, runs_in_a_turn.back());
        contender.samples.erase(contender.samples.begin(), contender.samples.end() - 1);
    }
    for (bool has_sampled = true; std::exchange(has_sampled, false);) {
        const bool has_time = support::steady_seconds() < deadline;
        for (std::size_t index = 0; index != contenders.size(); ++index) {
            Contender &contender = contenders[index];
            if (contender.samples.size() < 3 || (has_time && !is_settled(contender, contenders, options.precision))) {
                sample(contender, runs_in_a_turn[index]);
                has_sampled = true;
            }
        }
        tick_();
    }
    std::vector<Timing> timings(contenders.size());
    std::ranges::transform(contenders, timings.begin(), &Contender::timing);
    return timings;
}

} // namespace hotkern::runtime
