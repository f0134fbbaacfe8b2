#include "runtime/tune/tuning_run.hpp"

#include "runtime/build/background.hpp"
#include "runtime/build/workers.hpp"
#include "runtime/launch/grid.hpp"
#include "runtime/launch/prepared.hpp"
#include "runtime/tune/local_sizes.hpp"
#include "runtime/tune/trials.hpp"
#include "support/clock.hpp"
#include "support/text.hpp"
#include "tune/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <list>
#include <numeric>
#include <utility>

namespace hotkern::runtime {

namespace {

using tuning::Indices;

constexpr std::size_t most_finalists = 4;
constexpr double finalist_factor = 1.2;

/// How far down the space's order the reference is sought, before any candidate will do.
constexpr std::size_t most_leading_points = 8;

/// If the first candidates, so many, fail in the same words, the call or the source itself is wrong.
constexpr std::size_t most_equal_failures = 12;

constexpr std::size_t longest_message = 2000;

/// A source may turn most points away on purpose, with an assertion that reads the same for all.
bool is_plain_mistake(const RecordedTrial &trial) {
    const auto tells = [&](std::string_view words) { return support::contains(trial.message, words); };
    return trial.outcome == TrialOutcome::not_launched ||
           (trial.outcome == TrialOutcome::not_built && !tells("assert") && !tells("#error") &&
            (tells("undeclared") || tells("undefined") || tells("expected")));
}

struct Candidate {
    Indices point;
    std::shared_ptr<PointVariant> variant;
    std::future<void> built;

    bool is_ready() const { return built.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }
};

class TuningRun {
public:
    TuningRun(const Recipe &recipe, const KeptConstants &constants, const detail::TunedCall &call, Reporter &reporter,
              TuningStart start)
        : recipe_(recipe), constants_(constants), call_(call), reporter_(reporter), tick_(reporter.tick()),
          budget_(recipe.options), start_(std::move(start)), record_(start_.record), leading_(start_.first),
          started_at_(support::steady_seconds() - record_.seconds), runner_(recipe, call, tick_),
          domain_(tuning::domain_of(recipe.space)) {}

    TuningRun(const TuningRun &) = delete;
    TuningRun &operator=(const TuningRun &) = delete;
    ~TuningRun() { *is_over_ = true; }

    TuningRecord run() {
        if (recipe_.tunes_local_size)
            restrict_local_sizes();
        search_.emplace(domain_, recipe_.options.seed);
        for (const RecordedTrial &trial : record_.trials)
            search_->observe(trial.point, trial.milliseconds);
        repeat_reference();
        lead_with_next_point();
        for (const Indices &hint : start_.hints)
            if (has_budget() && search_->take(hint))
                pending_.push_back(begin_build(hint));

        for (top_up(); !pending_.empty() && !is_out_of_time(); top_up()) {
            Candidate candidate = next_built();
            add(try_candidate(candidate));
            lead_with_next_point();
        }
        record_.is_exhausted = has_no_more_ && pending_.empty();
        *std::exchange(is_over_, std::make_shared<std::atomic<bool>>(false)) = true;
        check_earlier_finalists();
        if (record_.ranking().empty())
            fail();
        hold_final_round();
        record_.seconds = elapsed();
        return std::move(record_);
    }

private:
    double elapsed() const { return support::steady_seconds() - started_at_; }
    bool is_out_of_time() const { return elapsed() >= budget_.seconds && runner_.has_reference(); }
    bool has_budget() const { return record_.trials.size() + pending_.size() < budget_.trials && !is_out_of_time(); }

    Candidate begin_build(const Indices &point) const {
        Candidate candidate{point, std::make_shared<PointVariant>(), {}};
        candidate.variant->point = recipe_.space.point(point);
        try {
            candidate.built =
                start_in_background([build = recipe_.begin_build(candidate.variant, call_), is_over = is_over_] {
                    const UnreportedWarnings quiet; // those of the best point are, when it is built for the call
                    if (!*is_over)
                        build();
                });
        } catch (const Error &) {
            std::promise<void> failed;
            failed.set_exception(std::current_exception());
            candidate.built = failed.get_future();
        }
        return candidate;
    }

    void await(const Candidate &candidate) const {
        while (candidate.built.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready)
            tick_();
    }

    /// Throws what the build or the launch's checks throw.
    PreparedLaunch prepared(Candidate &candidate) const {
        await(candidate);
        candidate.built.get();
        const PointVariant &variant = *candidate.variant;
        if (variant.program)
            constants_.give_to(variant.program);
        PreparedLaunch launch = recipe_.prepare(variant, recipe_.sizes(variant.point, call_),
                                                recipe_.local_bytes(variant.point, call_), call_);
        if (!Access::state(launch).has_work)
            throw NothingToTune{};
        return launch;
    }

    /// Keeps the local sizes that suit this launch. A kernel with local memory may not expect a larger one than it gets
    /// by default.
    void restrict_local_sizes() {
        Candidate first = begin_build(start_.first);
        const PreparedLaunch launch = prepared(first);
        const detail::PreparedState &state = Access::state(launch);
        const KernelLimits &limits = state.kernel.function->limits;
        const bool has_local_memory = limits.local_memory != 0 || state.grid.local_bytes != 0;
        const bool is_fixed = (limits.required_local_size[0] != 0 && !recipe_.is_static()) ||
                              recipe_.has_local_size(*first.variant, call_);
        const std::size_t most =
            is_fixed ? 0 : std::min(limits.max_local_size, has_local_memory ? good_local_size : SIZE_MAX);
        const std::size_t rank = recipe_.is_static()
                                     ? std::min<std::size_t>(first.variant->folded.global_size().rank(), 3)
                                     : state.grid.rank;
        const Range exact = recipe_.is_traced() ? Range{} : recipe_.sizes(first.variant->point, call_).global;
        domain_.allows = [=](const Indices &point) {
            const std::vector<std::size_t> extents =
                local_extents_in(space_of_local_sizes().parameters()[0].values[point[0]]);
            for (std::size_t axis = 0; axis != extents.size(); ++axis)
                if (exact[axis] % extents[axis] != 0)
                    return false;
            return extents.empty() ||
                   (extents.size() == rank &&
                    std::accumulate(extents.begin(), extents.end(), std::size_t{1}, std::multiplies()) <= most);
        };
    }

    /// A run that goes on holds its candidates against the same point as the earlier one did.
    void repeat_reference() {
        const auto first = std::ranges::find(record_.trials, TrialOutcome::measured, &RecordedTrial::outcome);
        if (first == record_.trials.end())
            return;
        Candidate candidate = begin_build(first->point);
        if (RecordedTrial again = try_candidate(candidate); again.outcome != TrialOutcome::measured)
            *first = std::move(again);
    }

    /// Until there is a reference, the next point in the space's order goes first.
    void lead_with_next_point() {
        while (!runner_.has_reference() && leading_ && leading_points_++ < most_leading_points) {
            const Indices point = *leading_;
            if (!tuning::advance(domain_, *leading_))
                leading_.reset();
            if (const auto found = std::ranges::find(pending_, point, &Candidate::point); found != pending_.end())
                return pending_.splice(pending_.begin(), pending_, found);
            if (record_.trials.size() < budget_.trials && search_->take(point))
                return pending_.push_front(begin_build(point));
        }
    }

    /// Keeps the compilers busy. More at a time would leave the search too few results to learn from.
    void top_up() {
        // Compilers would disturb the timing of a device that shares their cores.
        const bool shares_cores = call_.queue.device().info().type == DeviceType::cpu;
        const std::size_t window = std::max<std::size_t>(std::min<std::size_t>(job_limit() + 2, budget_.trials / 5), 4);
        const bool is_due =
            shares_cores ? pending_.empty() || record_.trials.empty() : pending_.size() + window / 4 <= window;
        if (is_due && !has_no_more_ && has_budget() && pending_.size() < window) {
            const std::size_t wanted =
                std::min(window - pending_.size(), budget_.trials - record_.trials.size() - pending_.size());
            const std::vector<Indices> batch = search_->propose(wanted);
            has_no_more_ = batch.size() < wanted;
            for (const Indices &point : batch) {
                pending_.push_back(begin_build(point));
                tick_();
            }
        }
        while (record_.trials.size() + pending_.size() > budget_.trials && !pending_.empty()) {
            pending_.pop_back();
            has_no_more_ = false;
        }
        if (shares_cores)
            std::ranges::for_each(pending_, [&](const Candidate &candidate) { await(candidate); });
    }

    Candidate next_built() {
        auto next = pending_.begin();
        while (runner_.has_reference() &&
               (next = std::ranges::find_if(pending_, &Candidate::is_ready)) == pending_.end()) {
            pending_.front().built.wait_for(std::chrono::milliseconds(1));
            tick_();
        }
        Candidate candidate = std::move(*next);
        pending_.erase(next);
        return candidate;
    }

    RecordedTrial try_candidate(Candidate &candidate) {
        RecordedTrial trial{candidate.point};
        PreparedLaunch launch;
        try {
            launch = prepared(candidate);
        } catch (const Error &error) {
            const bool is_refusal = dynamic_cast<const ArgumentError *>(&error) != nullptr;
            trial.outcome = is_refusal ? TrialOutcome::not_launched : TrialOutcome::not_built;
            trial.message = error.what();
        }
        if (launch) {
            runner_.make_room_for(launch);
            check_and_time(launch, trial);
        }
        if (trial.outcome != TrialOutcome::measured)
            trial.milliseconds = HUGE_VAL;
        trial.message.resize(std::min(trial.message.size(), longest_message));
        trial.seconds = elapsed();
        return trial;
    }

    void check_and_time(const PreparedLaunch &launch, RecordedTrial &trial) {
        // If the process ends in this launch, the next run finds the point in the record.
        save(trial.point);
        double first_milliseconds = 0;
        try {
            first_milliseconds = runner_.check(launch, trial);
        } catch (...) {
            // This waits for the launch. So one that hangs stays in the record, when the user then kills the process.
            if (runner_.has_device())
                save();
            throw;
        }
        if (trial.outcome != TrialOutcome::measured)
            return;
        save();
        try {
            const Timing timing = runner_.time(launch, first_milliseconds, best_milliseconds());
            trial.milliseconds = timing.milliseconds;
            trial.runs = timing.runs;
            loaded_[trial.point] = launch;
        } catch (const DeviceError &error) {
            trial.outcome = TrialOutcome::faulted;
            trial.message = error.what();
        }
    }

    double best_milliseconds() const {
        return record_.trials.empty() ? HUGE_VAL
                                      : std::ranges::min(record_.trials, {}, &RecordedTrial::milliseconds).milliseconds;
    }

    void save(std::optional<Indices> running = {}) {
        record_.running = std::move(running);
        record_.seconds = elapsed();
        start_.save(record_);
    }

    /// Saves the record, which has the trial. Throws DeviceError if that has lost the device.
    void keep(const RecordedTrial &trial) {
        save();
        if (trial.outcome == TrialOutcome::faulted && !runner_.has_device())
            throw DeviceError(
                fmt::format("tuning {}: the candidate {} faulted the device, which this process cannot use "
                            "any more. Run the program again: the tuning then goes on without it. {}",
                            recipe_.title(), to_string(recipe_.space.point(trial.point)), trial.message));
    }

    void add(const RecordedTrial &trial) {
        search_->observe(trial.point, trial.milliseconds);
        record_.trials.push_back(trial);
        keep(trial);
        const std::vector<std::size_t> ranking = record_.ranking();
        for (std::size_t rank = most_finalists; rank < ranking.size(); ++rank)
            loaded_.erase(record_.trials[ranking[rank]].point);
        reporter_.report(record_);
        const auto is_like_it = [&](const RecordedTrial &other) { return other.message == trial.message; };
        if (record_.trials.size() == most_equal_failures && is_plain_mistake(trial) &&
            std::ranges::all_of(record_.trials, is_like_it))
            fail();
    }

    /// Only faults are remembered, since the call's arguments may be what is wrong.
    [[noreturn]] void fail() {
        if (record_.trials.empty())
            throw Error(fmt::format("cannot tune {}: its space has no point for this call", recipe_.title()));
        const RecordedTrial first = record_.trials[0];
        const std::string message = fmt::format(
            "cannot tune {}: none of the {} candidates that were tried works. The first, {}: {}", recipe_.title(),
            record_.trials.size(), to_string(recipe_.space.point(first.point)), first.message);
        std::erase_if(record_.trials,
                      [](const RecordedTrial &trial) { return trial.outcome != TrialOutcome::faulted; });
        started_at_ = support::steady_seconds();
        save();
        if (first.outcome == TrialOutcome::not_built)
            throw BuildError(message);
        if (first.outcome == TrialOutcome::not_launched)
            throw ArgumentError(message);
        throw Error(message);
    }

    /// The places of the trials that may be the best, the quickest first.
    std::vector<std::size_t> near_the_best() const {
        std::vector<std::size_t> places = record_.ranking();
        const double limit = finalist_factor * best_milliseconds() + jitter_milliseconds;
        places.resize(std::min(places.size(), most_finalists));
        std::erase_if(places, [&](std::size_t place) { return record_.trials[place].milliseconds > limit; });
        return places;
    }

    /// No point wins on an earlier run's word, since a header that only it includes may have changed.
    void check_earlier_finalists() {
        for (;;) {
            const std::vector<std::size_t> finalists = near_the_best();
            const auto unchecked = std::ranges::find_if(
                finalists, [&](std::size_t place) { return !loaded_.contains(record_.trials[place].point); });
            if (unchecked == finalists.end())
                return;
            RecordedTrial &trial = record_.trials[*unchecked];
            Candidate candidate = begin_build(trial.point);
            RecordedTrial again = try_candidate(candidate);
            again.seconds = trial.seconds;
            trial = std::move(again);
            keep(trial);
        }
    }

    /// The best so far was measured at another time than its rivals, and may just have been lucky.
    void hold_final_round() {
        const std::vector<std::size_t> finalists = near_the_best();
        record_.best = finalists[0];
        if (finalists.size() == 1)
            return;
        std::vector<PreparedLaunch> launches;
        launches.reserve(finalists.size());
        for (const std::size_t place : finalists)
            launches.push_back(loaded_.at(record_.trials[place].point));
        const std::vector<Timing> timings = runner_.rank(launches);
        for (std::size_t index = 0; index != finalists.size(); ++index) {
            record_.trials[finalists[index]].milliseconds = timings[index].milliseconds;
            record_.trials[finalists[index]].runs = timings[index].runs;
        }
        record_.best =
            std::ranges::min(finalists, {}, [&](std::size_t place) { return record_.trials[place].milliseconds; });
    }

    const Recipe &recipe_;
    const KeptConstants &constants_;
    const detail::TunedCall &call_;
    Reporter &reporter_;
    const Tick tick_;
    const Budget budget_;
    TuningStart start_;
    TuningRecord &record_;
    std::optional<Indices> leading_;
    std::size_t leading_points_ = 0;
    double started_at_; ///< As if the earlier runs had just ended
    TrialRunner runner_;
    tuning::Domain domain_;
    std::optional<tuning::Search> search_;
    bool has_no_more_ = false;
    std::list<Candidate> pending_;
    std::map<Indices, PreparedLaunch> loaded_; ///< The best few
    /// Tells the builds that have not begun that nobody wants them.
    std::shared_ptr<std::atomic<bool>> is_over_ = std::make_shared<std::atomic<bool>>(false);
};

} // namespace

TuningRecord run_tuning(const Recipe &recipe, const KeptConstants &constants, const detail::TunedCall &call,
                        Reporter &reporter, TuningStart start) {
    return TuningRun(recipe, constants, call, reporter, std::move(start)).run();
}

} // namespace hotkern::runtime
