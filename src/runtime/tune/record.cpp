#include "runtime/tune/record.hpp"

#include "support/serial.hpp"

#include <algorithm>
#include <bit>

namespace hotkern::runtime {

namespace {

constexpr std::uint64_t record_version = 2;

void write_point(support::Writer &writer, const tuning::Indices &point) {
    for (const std::uint32_t index : point)
        writer.number(index);
}

tuning::Indices read_point(support::Reader &reader, const tuning::Spelling &space) {
    tuning::Indices point;
    point.reserve(space.size());
    for (const tuning::SpeltParameter &parameter : space) {
        point.push_back(static_cast<std::uint32_t>(reader.at_most(UINT32_MAX)));
        if (point.back() >= parameter.values.size())
            throw support::FormatError("a point is not of its space");
    }
    return point;
}

std::uint64_t bits_of_real(double real) {
    return std::bit_cast<std::uint64_t>(real);
}

double read_time(support::Reader &reader) {
    const auto time = std::bit_cast<double>(reader.fixed());
    if (!(time >= 0))
        throw support::FormatError("a time is none");
    return time;
}

} // namespace

std::vector<std::size_t> TuningRecord::ranking() const {
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place != trials.size(); ++place)
        if (trials[place].outcome == TrialOutcome::measured)
            places.push_back(place);
    std::ranges::sort(places, {}, [&](std::size_t place) { return std::pair(trials[place].milliseconds, place); });
    return places;
}

std::string encode_record(const TuningRecord &record, std::string_view summary) {
    support::Writer writer;
    writer.text(summary).number(record_version);
    writer.list(record.space, [&](const tuning::SpeltParameter &each) { writer.text(each.name).texts(each.values); });
    writer.list(record.trials, [&](const RecordedTrial &trial) {
        write_point(writer, trial.point);
        writer.number(static_cast<std::uint64_t>(trial.outcome)).fixed(bits_of_real(trial.milliseconds));
        writer.number(trial.runs).fixed(bits_of_real(trial.seconds)).text(trial.message);
    });
    writer.number(record.best).digest(record.best_inputs).digest(record.call).digest(record.launches);
    writer.fixed(bits_of_real(record.seconds)).number(record.is_exhausted ? 1 : 0).number(record.running ? 1 : 0);
    if (record.running)
        write_point(writer, *record.running);
    return writer.take();
}

std::optional<TuningRecord> decode_record(std::string_view bytes) try {
    support::Reader reader(bytes);
    if (bytes.empty() || (reader.text(), reader.number() != record_version))
        return std::nullopt;
    TuningRecord record;
    record.space = reader.list([&] { return tuning::SpeltParameter{std::string(reader.text()), reader.texts()}; });
    record.trials = reader.list([&] {
        return RecordedTrial{read_point(reader, record.space),
                             reader.choice(TrialOutcome::faulted),
                             read_time(reader),
                             reader.number(),
                             read_time(reader),
                             std::string(reader.text())};
    });
    record.best = reader.at_most(std::max<std::size_t>(record.trials.size(), 1) - 1);
    record.best_inputs = reader.digest();
    record.call = reader.digest();
    record.launches = reader.digest();
    record.seconds = read_time(reader);
    record.is_exhausted = reader.at_most(1) != 0;
    if (reader.at_most(1) != 0)
        record.running = read_point(reader, record.space);
    return record;
} catch (const support::FormatError &) {
    return std::nullopt;
}

Trial public_trial(const RecordedTrial &trial, const Space &space) {
    return {space.point(trial.point), trial.outcome, trial.milliseconds, trial.runs, trial.seconds, trial.message};
}

} // namespace hotkern::runtime
