// Results and progress as text.

#include <hotkern/tune_options.hpp>

#include "support/text.hpp"
#include "tune/points.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern {

namespace {

using Row = std::vector<std::string>;

std::string aligned(const std::vector<Row> &rows) {
    std::vector<std::size_t> widths(rows[0].size());
    for (const Row &row : rows)
        for (std::size_t column = 0; column != row.size(); ++column)
            widths[column] = std::max(widths[column], row[column].size());
    std::string text;
    for (const Row &row : rows) {
        text += '\n';
        for (std::size_t column = 0; column != row.size(); ++column)
            text += fmt::format("  {:>{}}", row[column], widths[column]);
    }
    return text;
}

/// A compiler's log has its cause some lines down.
std::string_view telling_line(std::string_view message) {
    const std::vector<std::string_view> lines = support::split(message, '\n');
    const auto found =
        std::ranges::find_if(lines, [](std::string_view line) { return support::contains(line, "error"); });
    return found != lines.end() ? *found : message.substr(0, message.find('\n'));
}

} // namespace

const char *to_string(TrialOutcome outcome) {
    constexpr const char *names[] = {"measured", "not built", "not launched", "differs", "faulted"};
    return names[static_cast<int>(outcome)];
}

std::string TuneResult::table(std::size_t rows) const {
    std::vector<const Trial *> ranked;
    for (const Trial &trial : trials)
        if (trial.outcome == TrialOutcome::measured)
            ranked.push_back(&trial);
    // The final round may have timed the best as slower than an early trial that did not reach it.
    std::ranges::stable_sort(ranked, {}, [&](const Trial *trial) {
        return std::pair(trial->point.indices() != best.indices(), trial->milliseconds);
    });

    std::vector<Row> cells(1);
    for (const NamedValue &named : best.values())
        cells[0].push_back(named.name);
    cells[0].insert(cells[0].end(), {"ms", "x best", "runs"});
    for (const Trial *trial : std::span(ranked).first(std::min(rows, ranked.size()))) {
        Row &row = cells.emplace_back();
        for (const NamedValue &named : trial->point.values())
            row.push_back(tuning::value_text(named.value));
        row.insert(row.end(), {fmt::format("{:.4g}", trial->milliseconds),
                               fmt::format("{:.2f}", trial->milliseconds / milliseconds), std::to_string(trial->runs)});
    }
    std::string text =
        fmt::format("{} on {}, for {}: {} trials in {:.1f} s{}{}", kernel, device, problem, trials.size(), seconds,
                    cache == CacheResult::hit ? ", from the cache" : "", aligned(cells));
    for (const TrialOutcome outcome :
         {TrialOutcome::not_built, TrialOutcome::not_launched, TrialOutcome::differs, TrialOutcome::faulted})
        if (const auto first = std::ranges::find(trials, outcome, &Trial::outcome); first != trials.end())
            text += fmt::format("\n{}: {}, such as {}: {}", to_string(outcome),
                                std::ranges::count(trials, outcome, &Trial::outcome), to_string(first->point),
                                telling_line(first->message));
    return text;
}

std::string to_string(const TuneProgress &progress) {
    if (progress.is_waiting)
        return fmt::format("waiting for another tuning of {}, {:.0f} s so far", progress.kernel, progress.seconds);
    return fmt::format("tuning {}: {}{} trials in {:.0f} s{}", progress.kernel, progress.trials,
                       progress.most_trials != 0 ? fmt::format(" of {}", progress.most_trials) : "", progress.seconds,
                       progress.best ? fmt::format(", best {:.3g} ms with {}", progress.best->milliseconds,
                                                   to_string(progress.best->point))
                                     : "");
}

} // namespace hotkern
