#pragma once

#include "runtime/cache/get_or_build.hpp"
#include "runtime/tune/recipe.hpp"
#include "runtime/tune/record.hpp"

namespace hotkern::runtime {

/// The place in the cache of one class of problem's result, on one device.
class ResultEntry {
public:
    /// `plan` is that of the first point that has one, and stands for the kernel's inputs.
    ResultEntry(const Recipe &recipe, PlanPointer plan, const DeviceInfo &device, std::string problem);

    cache::Cache *cache() const { return plan_->cache.get(); } ///< Null if it is off
    const std::string &problem() const { return problem_; }
    const tuning::Spelling &space() const { return space_; }
    const Plan &plan() const { return *plan_; }

    /// Neither waits nor tunes.
    bool find(const cache::Accept &accept) const;

    /// As runtime::get_or_build. It waits far longer for another's tuning than for a build, and calls `tick` meanwhile.
    Outcome get_or_tune(const cache::Accept &accept, const std::function<Product()> &tune,
                        const std::function<void()> &tick) const;

    /// As users see it.
    std::string key() const { return id_.combined().hex(); }

    /// The trials of a run that did not come to its end. Only this cache folder has them.
    std::optional<TuningRecord> read_unfinished() const;

    /// Null forgets them.
    void write_unfinished(const TuningRecord *record) const;

    /// The best points of this kernel's other results, those of the likest device and sizes first.
    std::vector<tuning::Indices> hints() const;

    /// Whether the program's inputs are still those in the key.
    bool is_current(const Plan &again) const;

private:
    support::Digest unfinished_name() const;
    bool is_usable() const { return cache() != nullptr && bypass_reason_.empty(); }

    PlanPointer plan_;
    std::string problem_;
    tuning::Spelling space_;
    support::Digest program_inputs_;
    std::string bypass_reason_;
    cache::Key key_;
    cache::KeyId id_;
};

} // namespace hotkern::runtime
