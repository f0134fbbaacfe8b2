// From a call to its variant: the class of its problem, then that class's result, from the cache or by tuning.

#include "runtime/cache/cache_for.hpp"
#include "runtime/launch/grid.hpp"
#include "runtime/tune/sandbox.hpp"
#include "runtime/tune/tuner_state.hpp"
#include "runtime/tune/tuning_run.hpp"
#include "support/log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <thread>
#include <utility>

namespace hotkern::detail {

namespace {

using runtime::TuningRecord;

/// How many points are tried in the space's order, where one that works is needed and the first does not.
constexpr int most_fallback_points = 32;

/// How many of a record's first trials stand for all, where a change to the options' functions is sought.
constexpr std::size_t sampled_trials = 8;

/// The same in every process for a call with equal shapes, numbers and sizes.
support::Digest digest_of_call(const runtime::Recipe &recipe, const SpacePoint &first, const TunedCall &call) {
    support::Writer writer;
    writer.text(runtime::problem_of(recipe, first, call, runtime::Sizing::exact));
    for (const RawArgument &argument : call.arguments.raw)
        if (is_value(argument.passed))
            writer.text({static_cast<const char *>(argument.data), argument.type->size});
    return support::hash(writer.bytes());
}

/// A function cannot be part of a key, but its answers for some of the record's points show when it has changed.
support::Digest digest_of_launches(const runtime::Recipe &recipe, const TuningRecord &record, const TunedCall &call) {
    support::Writer writer;
    const auto add = [&](const tuning::Indices &indices) {
        try {
            const SpacePoint point = recipe.space.point(indices);
            const Launch launch = recipe.sizes(point, call);
            for (const Range &range : {launch.global, launch.at_least, launch.groups, launch.local, launch.cluster})
                writer.number(range.rank).number(range[0]).number(range[1]).number(range[2]);
            writer.number(recipe.local_bytes(point, call));
            writer.text(recipe.is_static() ? recipe.variant_name(point, call) : "");
        } catch (const Error &) {
            writer.text("refused");
        }
    };
    for (std::size_t place = 0; place != record.trials.size(); ++place)
        if (place < sampled_trials || place == record.best || record.trials[place].outcome == TrialOutcome::faulted)
            add(record.trials[place].point);
    if (record.running)
        add(*record.running);
    return support::hash(writer.bytes());
}

/// It can be told only for the call that was tuned, since the answers depend on the call.
bool has_other_launches(const runtime::Recipe &recipe, const SpacePoint &first, const TuningRecord &record,
                        const TunedCall &call) {
    return record.call == digest_of_call(recipe, first, call) &&
           record.launches != digest_of_launches(recipe, record, call);
}

/// Takes the point that was running as faulted. The reference has run before, and stays: any other would be unchecked.
void blame_running_point(TuningRecord &record) {
    const std::optional<tuning::Indices> suspect = std::exchange(record.running, std::nullopt);
    const auto reference = std::ranges::find(record.trials, TrialOutcome::measured, &runtime::RecordedTrial::outcome);
    if (!suspect || (reference != record.trials.end() && reference->point == *suspect))
        return;
    std::erase_if(record.trials, [&](const runtime::RecordedTrial &trial) { return trial.point == *suspect; });
    record.trials.push_back({*suspect, TrialOutcome::faulted, HUGE_VAL, 0, record.seconds,
                             "an earlier process ended while this was launched for the first time"});
}

/// Names this thread as a mutex's holder, for as long as it lives.
class HolderMark {
public:
    explicit HolderMark(std::atomic<std::thread::id> &holder) : holder_(holder) {
        holder_ = std::this_thread::get_id();
    }
    HolderMark(const HolderMark &) = delete;
    HolderMark &operator=(const HolderMark &) = delete;
    ~HolderMark() { holder_ = std::thread::id(); }

private:
    std::atomic<std::thread::id> &holder_;
};

bool is_empty_launch(const Launch &launch) {
    return std::ranges::any_of(std::array{launch.global, launch.at_least, launch.groups}, [](const Range &range) {
        return std::count(range.sizes, range.sizes + range.rank, 0) != 0;
    });
}

void warn_of_wrong_candidates(const runtime::Recipe &recipe, const TuningRecord &record) {
    const auto is_wrong = [](const runtime::RecordedTrial &trial) { return trial.outcome >= TrialOutcome::differs; };
    if (const auto first = std::ranges::find_if(record.trials, is_wrong); first != record.trials.end())
        support::log(
            LogLevel::warn,
            fmt::format("tuning {} dropped {} of {} candidates for a wrong result or a fault. The first, {}: {}",
                        recipe.title(), std::ranges::count_if(record.trials, is_wrong), record.trials.size(),
                        to_string(recipe.space.point(first->point)), first->message));
}

} // namespace

SpacePoint TunerState::first_point() {
    std::unique_lock lock(mutex);
    if (first)
        return *first;
    lock.unlock();
    SpacePoint found = recipe.space.first();
    lock.lock();
    return first.emplace(std::move(found));
}

/// Throws what the first point throws, if none of the next works either.
template <class Use>
auto TunerState::at_first_working_point(const Use &use) {
    SpacePoint point = first_point();
    std::exception_ptr failure;
    for (int tried = 1;; ++tried) {
        try {
            return use(point);
        } catch (const Error &) {
            failure = failure ? failure : std::current_exception();
        }
        tuning::Indices next = point.indices();
        if (recipe.tunes_local_size || tried == most_fallback_points ||
            !tuning::advance(tuning::domain_of(recipe.space), next))
            std::rethrow_exception(failure);
        point = recipe.space.point(std::move(next));
    }
}

const runtime::PointVariant &TunerState::variant_at(const SpacePoint &point, const TunedCall &call) {
    const std::string name = recipe.variant_name(point, call);
    std::unique_lock lock(mutex);
    if (const auto known = variants.find(name); known != variants.end())
        return *known->second;
    lock.unlock();
    const auto variant = std::make_shared<runtime::PointVariant>();
    variant->point = point;
    if (recipe.is_traced())
        (*call.trace)(*variant, [](const Tracer &, const TracedCall &) {});
    else
        recipe.begin_build(variant, call)();
    lock.lock();
    if (variant->program)
        constants.give_to(variant->program);
    return *variants.try_emplace(name, variant).first->second;
}

Kernel TunerState::plain_kernel(const SpacePoint &point) const {
    if (recipe.is_static() || recipe.is_traced())
        throw ArgumentError(
            fmt::format("{} is built for each call's arguments, so a point alone gives no kernel", recipe.title()));
    const auto variant = std::make_shared<runtime::PointVariant>();
    variant->point = point;
    recipe.begin_plain_build(variant)();
    constants.give_to(variant->program);
    return variant->kernel;
}

Kernel TunerState::first_plain_kernel() {
    return at_first_working_point([&](const SpacePoint &point) { return plain_kernel(point); });
}

/// Throws ArgumentError if the point cannot run the call's sizes.
TunerState::Resolved TunerState::resolve_at(const SpacePoint &point, const TunedCall &call) {
    const runtime::PointVariant &variant = variant_at(point, call);
    Resolved resolved{point, {&variant, recipe.local_bytes(point, call)}, recipe.sizes(point, call)};
    if (recipe.is_static())
        resolved.sizes = variant.folded.real_launch(call.queue, resolved.sizes);
    else if (backend::Grid grid; !recipe.is_traced())
        runtime::plan_grid(Access::state(variant.kernel).for_queue(Access::state(call.queue)), resolved.sizes, grid);
    else
        recipe.prepare(variant, resolved.sizes, SIZE_MAX, call);
    return resolved;
}

TunerState::Resolved TunerState::resolve_untuned(const TunedCall &call, bool may_change) {
    Resolved resolved = at_first_working_point([&](const SpacePoint &point) { return resolve_at(point, call); });
    resolved.may_change = may_change;
    return resolved;
}

runtime::PlanPointer TunerState::first_plan(const TunedCall &call) {
    return at_first_working_point([&](const SpacePoint &point) {
        runtime::PointVariant unbuilt;
        unbuilt.point = point;
        return recipe.plan(recipe.is_traced() ? variant_at(point, call) : unbuilt, call);
    });
}

bool TunerState::is_still_right(const TuningRecord &record, const TunedCall &call) {
    const SpacePoint best = recipe.space.point(record.trials[record.best].point);
    if ((recipe.space.where() && !recipe.space.where()(best)) ||
        has_other_launches(recipe, first_point(), record, call))
        return false;
    try {
        return recipe.inputs(variant_at(best, call), call) == record.best_inputs;
    } catch (const BuildError &) {
        return false;
    }
}

TuningRecord TunerState::tune(const TunedCall &call, const runtime::ResultEntry &entry, runtime::Reporter &reporter,
                              TuningRecord earlier, std::size_t &new_trials) {
    std::optional<TuningRecord> unfinished = recipe.options.retune ? std::nullopt : entry.read_unfinished();
    if (unfinished && unfinished->trials.size() >= earlier.trials.size() &&
        (unfinished->running || !unfinished->trials.empty()) &&
        !has_other_launches(recipe, first_point(), *unfinished, call))
        earlier = std::move(*unfinished);
    earlier.space = entry.space();
    earlier.call = digest_of_call(recipe, first_point(), call);
    blame_running_point(earlier);
    const std::size_t old_trials = earlier.trials.size();
    const auto save = [&](TuningRecord record) {
        record.launches = digest_of_launches(recipe, record, call);
        entry.write_unfinished(&record);
    };
    TuningRecord record = runtime::run_tuning(recipe, constants, call, reporter,
                                              {first_point().indices(), std::move(earlier), entry.hints(), save});
    new_trials = record.trials.size() - old_trials;
    record.best_inputs = recipe.inputs(variant_at(recipe.space.point(record.trials[record.best].point), call), call);
    record.launches = digest_of_launches(recipe, record, call);
    warn_of_wrong_candidates(recipe, record);
    return record;
}

/// Empty if the cache has no result and the queue is being captured.
std::optional<TuneResult> TunerState::find_or_tune(const TunedCall &call, std::string problem,
                                                   runtime::Reporter &reporter) {
    const DeviceInfo &device = call.queue.device().info();
    const runtime::ResultEntry entry(recipe, first_plan(call), device, std::move(problem));
    const support::LogScope scope = runtime::log_scope(entry.plan().configuration);
    const bool is_captured = runtime::is_being_captured(call.queue);
    const bool takes_any = is_captured || entry.plan().identity.empty() ||
                           (entry.cache() != nullptr && entry.cache()->settings().mode == CacheMode::require);
    const runtime::Budget budget(recipe.options);

    TuningRecord record;
    const cache::Accept accept = [&](const cache::FoundPointer &found) {
        std::optional<TuningRecord> stored =
            takes_any || !recipe.options.retune ? runtime::decode_record(found->payload) : std::nullopt;
        if (!stored || stored->trials.empty() || stored->space != entry.space() || !is_still_right(*stored, call))
            return false;
        // One that had a smaller budget is where this tuning starts.
        record = std::move(*stored);
        return takes_any || record.is_exhausted || record.trials.size() >= budget.trials ||
               record.seconds >= budget.seconds;
    };
    TuneResult result{recipe.title(), entry.problem(), device.name, entry.key(), CacheResult::hit};
    const auto tune_now = [&]() -> runtime::Product {
        record = tune(call, entry, reporter, std::move(record), result.new_trials);
        if (!entry.is_current(*first_plan(call))) {
            entry.write_unfinished(nullptr);
            return {{}, "one of its files changed while it was being tuned"};
        }
        const runtime::RecordedTrial &best = record.trials[record.best];
        return {runtime::encode_record(record, fmt::format("{} in {:.3g} ms, for {}, on {}",
                                                           to_string(recipe.space.point(best.point)), best.milliseconds,
                                                           entry.problem(), device.name))};
    };
    if (is_captured && !entry.find(accept))
        return std::nullopt;
    if (!is_captured)
        result.cache = entry.get_or_tune(accept, tune_now, reporter.tick(true)).result;
    if (result.cache == CacheResult::miss)
        entry.write_unfinished(nullptr);

    result.trials.reserve(record.trials.size());
    for (const runtime::RecordedTrial &trial : record.trials)
        result.trials.push_back(runtime::public_trial(trial, recipe.space));
    result.best = result.trials[record.best].point;
    result.milliseconds = result.trials[record.best].milliseconds;
    result.seconds = record.seconds;
    return result;
}

TunerState::Resolved TunerState::resolve_in_class(const TunedCall &call, runtime::Sizing sizing, bool &is_refused) {
    std::string text = runtime::problem_of(recipe, first_point(), call, sizing);
    support::Writer name;
    name.text(text).fixed(reinterpret_cast<std::uintptr_t>(Access::state(call.queue).device));
    for (const std::uint64_t word : call.constants)
        name.fixed(word);
    for (const RawArgument &argument : call.arguments.raw)
        if (recipe.is_traced() && is_value(argument.passed))
            name.text(to_string(*argument.type));
    std::unique_lock lock(mutex);
    std::shared_ptr<Problem> &place = problems[name.take()];
    const std::shared_ptr<Problem> problem = place ? place : place = std::make_shared<Problem>();
    lock.unlock();

    std::shared_ptr<const TuneResult> result;
    bool may_change = false;
    {
        if (problem->holder.load() == std::this_thread::get_id())
            throw ArgumentError(
                fmt::format("{} is called by a function among its own options, while it is being tuned. "
                            "A reference must be another kernel, such as that of one point",
                            recipe.title()));
        runtime::Reporter reporter(recipe);
        const auto turn = runtime::await_lock(problem->mutex, reporter.tick(true));
        const HolderMark mark(problem->holder);
        try {
            if (problem->result || problem->is_untunable) {
                result = problem->result;
            } else if (std::optional<TuneResult> found = find_or_tune(call, std::move(text), reporter)) {
                result = problem->result = std::make_shared<const TuneResult>(std::move(*found));
                lock.lock();
                results.push_back(result);
                lock.unlock();
            } else {
                may_change = true;
                support::warn_once("captured " + recipe.title(),
                                   fmt::format("{} is not tuned inside a stream capture, so the graph gets its first "
                                               "point. Call it once before the capture",
                                               recipe.title()));
            }
        } catch (const runtime::NothingToTune &) {
            may_change = true;
        } catch (const runtime::NoRoomForCopies &error) {
            problem->is_untunable = true;
            support::log(LogLevel::warn,
                         fmt::format("{} is not tuned, and runs at its first point: {}", recipe.title(), error.what()));
        } catch (const runtime::NothingToCheck &) {
            problem->is_untunable = true;
            support::log(LogLevel::warn,
                         fmt::format("{} is not tuned, and runs at its first point: its arrays and its result are "
                                     "zeros, on which a wrong candidate looks right. Make the first call on real data, "
                                     "or turn the option `check` off",
                                     recipe.title()));
        }
    }
    if (!result)
        return resolve_untuned(call, may_change);
    Resolved resolved;
    try {
        resolved = resolve_at(result->best, call);
    } catch (const ArgumentError &) {
        if (sizing == runtime::Sizing::exact)
            throw;
        is_refused = !recipe.tunes_local_size;
        if (recipe.tunes_local_size)
            resolved = resolve_untuned(call, false);
    }
    resolved.result = std::move(result);
    return resolved;
}

TunerState::Resolved TunerState::resolve(const TunedCall &call) {
    support::require_usable_drivers();
    if (!recipe.is_static() && is_empty_launch(recipe.sizes(first_point(), call)))
        return resolve_untuned(call, false);
    bool is_refused = false;
    Resolved resolved = resolve_in_class(call, runtime::Sizing::by_magnitude, is_refused);
    // Such as where the best local size does not divide this global one.
    return is_refused ? resolve_in_class(call, runtime::Sizing::exact, is_refused) : resolved;
}

} // namespace hotkern::detail
