#include "runtime/tune/trials.hpp"

#include "runtime/launch/binding.hpp"

#include <algorithm>

namespace hotkern::runtime {

namespace {

/// A candidate is timed again only while it is within `factor` of the best, and while that is cheap.
struct TimingStep {
    double factor;
    std::size_t runs;
    double most_milliseconds;
};
constexpr TimingStep timing_steps[] = {{2, 2, 500}, {1.25, 4, 20}};

constexpr MeasureOptions final_round{.precision = 0.003, .seconds = 0.25};

} // namespace

TrialRunner::TrialRunner(const Recipe &recipe, const detail::TunedCall &call, Tick tick)
    : options_(recipe.options), call_(call), tick_(std::move(tick)),
      timed_(call.queue.context(), {.device = call.queue.device_index(), .timing = true}),
      stopwatch_(timed_, options_.cold_cache, tick_) {
    call.queue.wait_for(call.launch.wait_for);
    for (const detail::RawArgument &argument : call.arguments.raw)
        if (const detail::View *view = view_in(argument); view != nullptr && Access::state(call.queue).waits_for_memory)
            call.queue.wait_for(Access::wrap<AnyArray>(view->shared_from_this()).work_so_far(call.queue));
    if (options_.writes)
        other_writes_ = options_.writes(call.arguments);
    await_queue(call.queue, tick_);
}

void TrialRunner::make_room_for(const PreparedLaunch &launch) {
    bool is_enough = sandbox_ != nullptr;
    for (MemoryUse &use : memory_uses(launch, timed_, static_cast<bool>(options_.writes))) {
        // A checked kernel has memory of its own to report in.
        if (std::ranges::none_of(call_.arguments.raw,
                                 [&](const detail::RawArgument &given) { return given.word == use.identity; }))
            continue;
        const auto is_same = [&](const MemoryUse &known) {
            return known.identity == use.identity && known.is_written >= use.is_written;
        };
        if (std::ranges::none_of(uses_, is_same)) {
            uses_.push_back(std::move(use));
            is_enough = false;
        }
    }
    if (is_enough)
        return;
    sandbox_.reset();
    sandbox_ = std::make_unique<Sandbox>(timed_, tick_, uses_, other_writes_, options_.check);
    knows_result_ = options_.check && (options_.reference || first_);
    if (!knows_result_)
        return;
    sandbox_->take_reference([&] { options_.reference ? run_users_reference() : static_cast<void>(run_once(first_)); });
    sandbox_->reset();
}

void TrialRunner::run_users_reference() {
    std::vector<detail::RawArgument> copies(call_.arguments.size());
    std::ranges::transform(call_.arguments.raw, copies.begin(),
                           [&](const auto &given) { return sandbox_->stand_in(given); });
    await_queue(timed_, tick_);
    options_.reference(call_.queue, TunedArguments(copies, call_.arguments.front_end));
    await_queue(call_.queue, tick_);
    Access::state(timed_).device->finish_all(); // it may have used another library's stream
}

double TrialRunner::run_once(const PreparedLaunch &launch) {
    Event event;
    has_launched_ = false;
    sandbox_->redirected(launch)(timed_, {.signal = &event});
    has_launched_ = true;
    await_queue(timed_, tick_);
    return event.milliseconds();
}

double TrialRunner::check(const PreparedLaunch &launch, RecordedTrial &trial) {
    double milliseconds = 0;
    try {
        if (options_.check && !knows_result_)
            sandbox_->take_reference([&] { milliseconds = run_once(launch); });
        else
            milliseconds = run_once(launch);
        if (options_.check)
            trial.message = sandbox_->difference({options_.tolerance, options_.absolute_tolerance});
        trial.outcome = trial.message.empty() ? TrialOutcome::measured : TrialOutcome::differs;
    } catch (const BoundsError &error) {
        trial = {trial.point, TrialOutcome::differs, 0, 0, 0, error.what()};
    } catch (const ArgumentError &error) {
        trial = {trial.point, TrialOutcome::not_launched, 0, 0, 0, error.what()};
    } catch (const DeviceError &error) {
        const bool is_fault = has_launched_ || !has_device();
        trial = {trial.point, is_fault ? TrialOutcome::faulted : TrialOutcome::not_launched, 0, 0, 0, error.what()};
        if (is_fault)
            return milliseconds;
    }
    sandbox_->reset();
    if (trial.outcome == TrialOutcome::measured && !first_) {
        first_ = launch;
        knows_result_ = true;
    }
    return milliseconds;
}

bool TrialRunner::has_device() {
    try {
        sandbox_->reset();
        timed_.finish();
        return true;
    } catch (const DeviceError &) {
        return false;
    }
}

Contender TrialRunner::contender_of(const PreparedLaunch &launch) {
    return Contender::of_launch(sandbox_->redirected(launch), timed_, [this] { sandbox_->reset(); });
}

Timing TrialRunner::time(const PreparedLaunch &launch, double first_milliseconds, double best) {
    Contender contender = contender_of(launch);
    contender.samples = {first_milliseconds};
    // Only on a GPU does a first run's time hold nothing but the run.
    if (first_milliseconds > 4 * best + 1 && timed_.device().info().type == DeviceType::gpu)
        return contender.timing();
    stopwatch_.sample(contender, 1);
    contender.samples.erase(contender.samples.begin());
    for (const TimingStep &step : timing_steps)
        if (const double least = std::min(contender.timing().least, first_milliseconds);
            least <= step.factor * best + jitter_milliseconds && least <= step.most_milliseconds)
            stopwatch_.sample(contender, step.runs);
    return contender.timing();
}

std::vector<Timing> TrialRunner::rank(const std::vector<PreparedLaunch> &launches) {
    std::vector<Contender> contenders;
    contenders.reserve(launches.size());
    for (const PreparedLaunch &launch : launches)
        contenders.push_back(contender_of(launch));
    return stopwatch_.rank(contenders, final_round);
}

} // namespace hotkern::runtime
