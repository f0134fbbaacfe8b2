#pragma once

// Opt-in: times work on a device, with the device's own events.

#include <hotkern/kernel.hpp>

#include <cstddef>
#include <functional>
#include <vector>

namespace hotkern {

/// The options of `measure`.
struct MeasureOptions {
    bool cold_cache = false; ///< Whether the device's last-level cache is emptied before each run
    double precision = 0.01; ///< Runs are repeated until the median is known to within this share of it
    double seconds = 1;      ///< Or until this time is over. There are always at least three.
};

/// How long some work takes on the device, after a warm-up.
struct Timing {
    double milliseconds = 0; ///< The median
    double uncertainty = 0;  ///< The true median is within this many milliseconds of it, about 19 times in 20
    double least = 0;        ///< The quickest run, in milliseconds
    std::size_t runs = 0;    ///< How many were timed
};

/// Times a launch. It runs on copies of the arrays that it may write, each time from their present contents, so they
/// stay as they are. Waits for its queue first. Throws ArgumentError during a stream capture.
HOTKERN_API Timing measure(const PreparedLaunch &launch, const MeasureOptions &options = {});

/// Times launches of one device in turns, so that a change of its clock touches all alike. A launch is not repeated
/// once it is clear where it stands among the others.
HOTKERN_API std::vector<Timing> measure(const std::vector<PreparedLaunch> &launches,
                                        const MeasureOptions &options = {});

/// Times whatever `work` enqueues on the queue, such as another library's call. Nothing is restored between the runs.
/// An OpenCL queue must have been made with `.timing = true`.
HOTKERN_API Timing measure(const Queue &queue, const std::function<void()> &work, const MeasureOptions &options = {});

namespace detail {
/// As `measure`. `tick` is called often, on this thread, and may throw to end it.
HOTKERN_API std::vector<Timing> measure(const std::vector<PreparedLaunch> &launches, const MeasureOptions &options,
                                        const std::function<void()> &tick);
} // namespace detail

} // namespace hotkern
