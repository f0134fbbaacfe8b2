#include "runtime/tune/result_entry.hpp"

#include "runtime/build/link.hpp"
#include "runtime/cache/inspection.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace hotkern::runtime {

namespace {

/// Times HOTKERN_CACHE_WAIT, which is meant for one compile.
constexpr double tuning_patience = 30;

constexpr std::size_t most_hints = 8, hints_from_one_result = 3;

// How unlike two results are, in doublings of one size.
constexpr double other_device_distance = 8, other_types_distance = 16;

std::string field_of_key(const cache::Key &key, std::string_view label) {
    const auto found = std::ranges::find(key.target, label, &support::Field::label);
    return found != key.target.end() ? found->value : "";
}

/// A problem's numbers, and the text around them.
std::pair<std::vector<double>, std::string> split_numbers(std::string_view problem) {
    std::pair<std::vector<double>, std::string> parts;
    while (!problem.empty())
        if (std::size_t number = 0; support::take_number(problem, number)) {
            parts.first.push_back(std::log2(static_cast<double>(number) + 1));
        } else {
            parts.second += problem[0];
            problem.remove_prefix(1);
        }
    return parts;
}

double distance_between(const cache::Key &a, const cache::Key &b) {
    const auto [own_sizes, own_text] = split_numbers(field_of_key(a, "problem"));
    const auto [other_sizes, other_text] = split_numbers(field_of_key(b, "problem"));
    double distance = field_of_key(a, "device") == field_of_key(b, "device") ? 0 : other_device_distance;
    if (own_text != other_text || own_sizes.size() != other_sizes.size())
        return distance + other_types_distance;
    for (std::size_t index = 0; index != own_sizes.size(); ++index)
        distance += std::abs(own_sizes[index] - other_sizes[index]) / static_cast<double>(own_sizes.size());
    return distance;
}

std::string checks_of(const TuneOptions &options) {
    if (!options.check)
        return "none";
    const auto text = [](const std::optional<double> &value) { return value ? fmt::format("{}", *value) : "default"; };
    return fmt::format("against {}, relative {}, absolute {}", options.reference ? "a reference" : "the first point",
                       text(options.tolerance), text(options.absolute_tolerance));
}

support::Digest template_of(const Plan &plan) {
    return plan.template_text ? plan.template_text->digest : support::Digest{};
}

struct ProgramKey {
    support::Digest inputs, compiler;
    std::string bypass_reason;
};

/// As for a build, a manifest saves the scan. It is not the build's own, whose key a wrong guess of the scan changes.
ProgramKey key_without_building(const Plan &plan) {
    if (plan.stage == backend::Stage::link) {
        Plan link = plan;
        for (LinkPart &part : link.parts)
            if (part.plan) {
                ProgramKey key = key_without_building(*part.plan);
                part.id = {key.inputs, {}, key.compiler};
                part.bypass_reason = std::move(key.bypass_reason);
            }
        const ResolvedInputs inputs = inputs_of_link(link);
        return {inputs.id.inputs, inputs.id.compiler, inputs.scan.bypass_reason};
    }
    const std::string &untracked = plan.traits().bypass_reason;
    std::optional<support::Digest> name;
    std::string manifest;
    if (plan.cache && untracked.empty() && scanner::may_include(plan.request)) {
        support::Writer writer;
        writer.text("tuned").digest(scanner::manifest_name(plan.request)).digest(cache::digest_of(plan.own_fields));
        name = support::hash(writer.digest(cache::digest_of(plan.identity)).bytes());
        manifest = plan.cache->read_manifest(*name);
        if (const std::optional<scanner::ManifestMatch> match = scanner::match_manifest(manifest, plan.request)) {
            if (!match->updated_manifest.empty())
                plan.cache->write_manifest(*name, match->updated_manifest);
            return {match->key.inputs, match->key.compiler, {}};
        }
    }
    const ResolvedInputs inputs = scan_plan(plan, scanner::scan_modes[0]);
    if (name && inputs.scan.bypass_reason.empty())
        plan.cache->write_manifest(
            *name, scanner::add_to_manifest(manifest, inputs.scan, {inputs.id.inputs, inputs.id.compiler}));
    return {inputs.id.inputs, inputs.id.compiler, untracked.empty() ? inputs.scan.bypass_reason : untracked};
}

} // namespace

ResultEntry::ResultEntry(const Recipe &recipe, PlanPointer plan, const DeviceInfo &device, std::string problem)
    : plan_(std::move(plan)), problem_(std::move(problem)), space_(tuning::spelling_of(recipe.space)) {
    const ProgramKey program = key_without_building(*plan_);
    program_inputs_ = program.inputs;
    bypass_reason_ = program.bypass_reason;
    key_.name = "tuned " + recipe.title();
    key_.inputs = {{"kernel", recipe.name}, {"first point's program", program_inputs_.hex()}};
    // The first point's program lacks the branches that only other points take.
    if (plan_->template_text)
        key_.inputs.push_back({"template", template_of(*plan_).hex()});
    if (!recipe.options.version.empty())
        key_.inputs.push_back({"version", support::hash(recipe.options.version).hex()});
    for (const tuning::SpeltParameter &parameter : space_)
        key_.inputs.push_back({"parameter " + parameter.name, support::join(parameter.values, "; ")});
    key_.inputs.push_back(
        {"condition", support::hash(tuning::sample_condition(tuning::domain_of(recipe.space))).hex()});
    key_.inputs.push_back({"checks", checks_of(recipe.options)});
    if (recipe.options.cold_cache)
        key_.inputs.push_back({"device's cache", "cold"});
    // A bundle lists the entries with the same inputs, which so are the results of other devices and sizes.
    key_.target = {
        tuning_target(),
        {"device", fmt::format("{}, {}, {} units", to_string(device.api), device.name, device.compute_units)},
        {"problem", problem_}};
    key_.compiler = plan_->traits().target;
    key_.compiler.push_back({"compiler", program.compiler.hex()});
    id_ = key_.id();
}

bool ResultEntry::find(const cache::Accept &accept) const {
    if (!is_usable())
        return false;
    return (plan_->identity.empty() ? cache()->find_for_any_compiler(id_, accept) : cache()->find(id_, accept)) !=
           nullptr;
}

Outcome ResultEntry::get_or_tune(const cache::Accept &accept, const std::function<Product()> &tune,
                                 const std::function<void()> &tick) const {
    if (plan_->identity.empty() && find(accept))
        return {};
    return get_or_build({cache(), key_, id_, bypass_reason_, accept, tune, {tuning_patience, tick}});
}

support::Digest ResultEntry::unfinished_name() const {
    return support::hash(support::Writer().text("unfinished tuning").digest(id_.combined()).bytes());
}

std::optional<TuningRecord> ResultEntry::read_unfinished() const {
    std::optional<TuningRecord> record =
        is_usable() ? decode_record(cache()->read_manifest(unfinished_name())) : std::nullopt;
    return record && record->space == space_ ? record : std::nullopt;
}

void ResultEntry::write_unfinished(const TuningRecord *record) const {
    if (is_usable())
        cache()->write_manifest(unfinished_name(), record != nullptr ? encode_record(*record) : "");
}

std::vector<tuning::Indices> ResultEntry::hints() const {
    std::vector<tuning::Indices> points;
    std::vector<cache::Key> others =
        cache() != nullptr ? cache()->keys_like(key_.name, id_) : std::vector<cache::Key>();
    std::ranges::stable_sort(others, {}, [&](const cache::Key &other) { return distance_between(key_, other); });
    for (std::size_t index = 0; index != others.size() && points.size() < most_hints; ++index) {
        const cache::FoundPointer found = cache()->prefetch(others[index].id());
        const std::optional<TuningRecord> record = found ? decode_record(found->payload) : std::nullopt;
        const std::vector<std::size_t> ranking = record ? record->ranking() : std::vector<std::size_t>();
        for (std::size_t rank = 0; rank != std::min(ranking.size(), hints_from_one_result); ++rank) {
            tuning::SpeltPoint spelt;
            for (std::size_t axis = 0; axis != record->space.size(); ++axis)
                spelt[record->space[axis].name] = record->space[axis].values[record->trials[ranking[rank]].point[axis]];
            if (auto point = tuning::find_point(space_, spelt); point && std::ranges::count(points, *point) == 0)
                points.push_back(std::move(*point));
        }
    }
    return points;
}

bool ResultEntry::is_current(const Plan &again) const {
    return key_without_building(again).inputs == program_inputs_ && template_of(again) == template_of(*plan_);
}

} // namespace hotkern::runtime
