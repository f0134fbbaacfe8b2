#pragma once

#include "runtime/tune/reporter.hpp"

namespace hotkern::runtime {

/// The call's launch is empty, so it tells nothing of the candidates.
struct NothingToTune {};

/// What one tuning starts from.
struct TuningStart {
    tuning::Indices first;              ///< The space's first point
    TuningRecord record;                ///< With the trials of earlier runs
    std::vector<tuning::Indices> hints; ///< Good points of like problems
    /// Keeps the record for a later run. It is called around each candidate's first launch.
    std::function<void(const TuningRecord &)> save;
};

/// Tries candidates until the budget is spent, while the next ones are built. The result lacks `best_inputs`.
/// Throws Error if no candidate works or the device faults, NothingToTune, NoRoomForCopies, and what the user's
/// functions throw.
TuningRecord run_tuning(const Recipe &recipe, const KeptConstants &constants, const detail::TunedCall &call,
                        Reporter &reporter, TuningStart start);

} // namespace hotkern::runtime
