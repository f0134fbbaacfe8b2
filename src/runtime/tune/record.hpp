#pragma once

#include "support/hash.hpp"
#include "tune/points.hpp"

#include <hotkern/tune_options.hpp>

#include <optional>
#include <string>
#include <vector>

// What a tuning has learnt: the payload of its entry, and while it runs, of a manifest. The terms are those of
// support/serial.hpp.
//
//   record = text(summary) number(2) list(text(name) list(text(value))) list(trial) number(best) digest(its inputs)
//            digest(call) digest(launches) real(seconds) number(exhausted) number(running) [point]
//   trial  = point number(outcome) real(milliseconds) number(runs) real(seconds) text(message)
//   point  = number(index of a value)*, one for each parameter          real = fixed(the bits of a double)

namespace hotkern::runtime {

struct RecordedTrial {
    tuning::Indices point;
    TrialOutcome outcome = TrialOutcome::measured;
    double milliseconds = 0;
    std::size_t runs = 0;
    double seconds = 0;
    std::string message;
};

struct TuningRecord {
    tuning::Spelling space;
    std::vector<RecordedTrial> trials;
    std::size_t best = 0;        ///< Among the trials, once the tuning is over
    support::Digest best_inputs; ///< Of the best point's program, which may include what the first point's does not
    support::Digest call;        ///< Of the exact call that was tuned
    support::Digest launches;    ///< Of what the options' functions gave some of the trials for that call
    double seconds = 0;
    bool is_exhausted = false; ///< No further point could be found
    /// The point whose first launch was under way when this was written.
    std::optional<tuning::Indices> running;

    /// The places of the trials that were measured, the quickest first.
    std::vector<std::size_t> ranking() const;
};

/// `summary` is the line that a listing of the cache shows.
std::string encode_record(const TuningRecord &record, std::string_view summary = {});

/// Empty if the bytes are no record.
std::optional<TuningRecord> decode_record(std::string_view bytes);

Trial public_trial(const RecordedTrial &trial, const Space &space);

} // namespace hotkern::runtime
