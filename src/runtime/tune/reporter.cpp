#include "runtime/tune/reporter.hpp"

#include "support/clock.hpp"
#include "support/log.hpp"

#include <cmath>

namespace hotkern::runtime {

namespace {

constexpr std::size_t default_trials = 100;
constexpr double report_interval = 0.05;

} // namespace

Budget::Budget(const TuneOptions &options)
    : trials(options.trials != 0    ? options.trials
             : options.seconds != 0 ? SIZE_MAX
                                    : default_trials),
      seconds(options.seconds != 0 ? options.seconds : HUGE_VAL) {}

Reporter::Reporter(const Recipe &recipe) : recipe_(recipe), start_(support::steady_seconds()), last_sent_(start_) {
    progress_.kernel = recipe.title();
    const std::size_t most = Budget(recipe.options).trials;
    progress_.most_trials = most == SIZE_MAX ? 0 : most;
}

Reporter::~Reporter() {
    progress_.is_over = true;
    try {
        if (has_sent_)
            send();
    } catch (...) {
        // The tuning is over either way.
    }
}

void Reporter::send() {
    last_sent_ = support::steady_seconds();
    progress_.seconds = last_sent_ - start_;
    has_sent_ = true;
    if (recipe_.options.progress)
        recipe_.options.progress(progress_);
}

Tick Reporter::tick(bool is_waiting) {
    return [this, is_waiting] {
        progress_.is_waiting = is_waiting;
        if (support::steady_seconds() - last_sent_ >= report_interval)
            send();
    };
}

void Reporter::report(const TuningRecord &record) {
    progress_.is_waiting = false;
    progress_.trials = record.trials.size();
    if (const std::vector<std::size_t> ranking = record.ranking(); !ranking.empty())
        progress_.best = public_trial(record.trials[ranking[0]], recipe_.space);
    send();
    if (support::log_enabled(LogLevel::info))
        support::log(LogLevel::info, to_string(progress_));
}

} // namespace hotkern::runtime
