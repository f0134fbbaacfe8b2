#include <hotkern/measure.hpp>

#include "runtime/launch/prepared.hpp"
#include "runtime/tune/sandbox.hpp"

#include <algorithm>

namespace hotkern {

namespace {

void check_measuring(const Queue &queue, const MeasureOptions &options) {
    if (!(options.precision >= 0 && options.seconds >= 0))
        throw ArgumentError("measure: the precision and the seconds must not be negative");
    if (runtime::is_being_captured(queue))
        throw ArgumentError("measure: the stream is being captured, so nothing runs. Measure before the capture");
}

} // namespace

std::vector<Timing> detail::measure(const std::vector<PreparedLaunch> &launches, const MeasureOptions &options,
                                    const std::function<void()> &tick) {
    if (launches.empty())
        return {};
    const Queue &first = Access::state(launches[0]).queue;
    check_measuring(first, options);
    const Queue timed(first.context(), {.device = first.device_index(), .timing = true});
    std::vector<runtime::MemoryUse> uses;
    for (const PreparedLaunch &launch : launches) {
        const Queue &own = Access::state(launch).queue;
        check_measuring(own, options);
        runtime::await_queue(own, tick);
        std::ranges::move(runtime::memory_uses(launch, timed, true), std::back_inserter(uses));
    }
    const runtime::Sandbox sandbox(timed, tick, uses, {}, false);
    std::vector<runtime::Contender> contenders;
    contenders.reserve(launches.size());
    for (const PreparedLaunch &launch : launches)
        contenders.push_back(
            runtime::Contender::of_launch(sandbox.redirected(launch), timed, [&] { sandbox.reset(); }));
    return runtime::Stopwatch(timed, options.cold_cache, tick).rank(contenders, options);
}

std::vector<Timing> measure(const std::vector<PreparedLaunch> &launches, const MeasureOptions &options) {
    return detail::measure(launches, options, [] {});
}

Timing measure(const PreparedLaunch &launch, const MeasureOptions &options) {
    return measure(std::vector{launch}, options)[0];
}

Timing measure(const Queue &queue, const std::function<void()> &work, const MeasureOptions &options) {
    check_measuring(queue, options);
    const Queue timed = Queue::adopt(queue.context(), queue.native(), {.device = queue.device_index(), .timing = true});
    runtime::Contender contender{[&] {
        const Event start = timed.mark();
        work();
        return [start, end = timed.mark()] { return end.milliseconds_since(start); };
    }};
    return runtime::Stopwatch(timed, options.cold_cache, [] {}).rank({&contender, 1}, options)[0];
}

} // namespace hotkern
