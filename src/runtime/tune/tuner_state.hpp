#pragma once

#include "runtime/tune/problem.hpp"
#include "runtime/tune/reporter.hpp"
#include "runtime/tune/result_entry.hpp"

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace hotkern::detail {

/// A tuned kernel: its results, and the variants that calls run.
struct TunerState {
    /// One class of problem on one device.
    struct Problem {
        std::timed_mutex mutex;              ///< Held while it is looked up or tuned
        std::atomic<std::thread::id> holder; ///< Of that mutex
        std::shared_ptr<const TuneResult> result;
        bool is_untunable = false; ///< It cannot be tuned here
    };

    /// What a call runs.
    struct Resolved {
        SpacePoint point;
        TunedChoice choice;
        Launch sizes;                             ///< The real ones, without events
        std::shared_ptr<const TuneResult> result; ///< Null if the call could not be tuned
        bool may_change = false;                  ///< A later call like it may be tuned
    };

    /// The slow way to a choice, which tunes if it must.
    Resolved resolve(const TunedCall &call);

    /// Builds it if it is new. A traced one is only traced.
    const runtime::PointVariant &variant_at(const SpacePoint &point, const TunedCall &call);

    /// A module of its own, for the user.
    Kernel plain_kernel(const SpacePoint &point) const;
    Kernel first_plain_kernel();

    runtime::Recipe recipe;
    std::uint64_t read_values;
    bool asks_again; ///< As TunedCall::asks_again, for every call
    runtime::RecentChoices recent{};
    runtime::KeptConstants constants{};

    std::mutex mutex{}; ///< For the rest
    std::optional<SpacePoint> first{};
    std::map<std::string, std::shared_ptr<Problem>> problems{};
    std::vector<std::shared_ptr<const TuneResult>> results{};
    /// None is ever removed. Trials have their own, so that these start with their device variables as compiled.
    std::map<std::string, std::shared_ptr<runtime::PointVariant>> variants{};

private:
    SpacePoint first_point();
    template <class Use>
    auto at_first_working_point(const Use &use);
    Resolved resolve_at(const SpacePoint &point, const TunedCall &call);
    Resolved resolve_untuned(const TunedCall &call, bool may_change);
    Resolved resolve_in_class(const TunedCall &call, runtime::Sizing sizing, bool &is_refused);
    runtime::PlanPointer first_plan(const TunedCall &call);
    std::optional<TuneResult> find_or_tune(const TunedCall &call, std::string problem, runtime::Reporter &reporter);
    bool is_still_right(const runtime::TuningRecord &record, const TunedCall &call);
    runtime::TuningRecord tune(const TunedCall &call, const runtime::ResultEntry &entry, runtime::Reporter &reporter,
                               runtime::TuningRecord earlier, std::size_t &new_trials);
};

} // namespace hotkern::detail
