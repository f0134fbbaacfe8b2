#pragma once

#include "runtime/tune/recipe.hpp"
#include "runtime/tune/record.hpp"
#include "runtime/tune/sandbox.hpp"

#include <memory>

namespace hotkern::runtime {

/// Of two equal kernels, one may seem this much slower in a few runs.
inline constexpr double jitter_milliseconds = 0.01;

/// Runs candidates for one call: it checks and times them, and leaves the user's memory as it was.
class TrialRunner {
public:
    /// Waits for the work that the call must follow.
    TrialRunner(const Recipe &recipe, const detail::TunedCall &call, Tick tick);

    /// Whether a result has been taken as the right one. Until then, the next candidate that runs gives it.
    bool has_reference() const { return static_cast<bool>(first_); }

    /// Copies what the launch may write, unless that is done. Throws ArgumentError if it cannot be told, and
    /// NoRoomForCopies.
    void make_room_for(const PreparedLaunch &launch);

    /// The launch's first run, which fills in the outcome. Returns its milliseconds.
    double check(const PreparedLaunch &launch, RecordedTrial &trial);

    /// Whether commands still run, after a fault.
    bool has_device();

    /// Times a launch that has passed, for as long as it may be near `best` milliseconds.
    Timing time(const PreparedLaunch &launch, double first_milliseconds, double best);

    /// Times launches that have passed against each other.
    std::vector<Timing> rank(const std::vector<PreparedLaunch> &launches);

private:
    void run_users_reference();
    double run_once(const PreparedLaunch &launch);
    Contender contender_of(const PreparedLaunch &launch);

    const TuneOptions &options_;
    const detail::TunedCall &call_;
    Tick tick_;
    Queue timed_;
    Stopwatch stopwatch_;
    std::vector<AnyArray> other_writes_;
    std::vector<MemoryUse> uses_;
    std::unique_ptr<Sandbox> sandbox_;
    PreparedLaunch first_;      ///< The first that ran
    bool knows_result_ = false; ///< The sandbox has the reference's result
    bool has_launched_ = false; ///< The driver has taken the last launch
};

} // namespace hotkern::runtime
