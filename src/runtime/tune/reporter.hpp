#pragma once

#include "runtime/tune/recipe.hpp"
#include "runtime/tune/record.hpp"
#include "runtime/tune/stopwatch.hpp"

namespace hotkern::runtime {

/// When a tuning stops.
struct Budget {
    explicit Budget(const TuneOptions &options);

    std::size_t trials;
    double seconds;
};

/// Tells TuneOptions::progress, or else the log, how one call's tuning goes.
class Reporter {
public:
    explicit Reporter(const Recipe &recipe);
    Reporter(const Reporter &) = delete;
    Reporter &operator=(const Reporter &) = delete;

    /// Makes the last report, if there was any.
    ~Reporter();

    /// For waits. It reports a few times a second.
    Tick tick(bool is_waiting = false);

    /// After each trial.
    void report(const TuningRecord &record);

private:
    void send();

    const Recipe &recipe_;
    TuneProgress progress_;
    double start_, last_sent_;
    bool has_sent_ = false;
};

} // namespace hotkern::runtime
