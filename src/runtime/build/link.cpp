#include "runtime/build/link.hpp"

#include "dialect/dialect.hpp"
#include "runtime/build/keep.hpp"
#include "runtime/device/state.hpp"
#include "scanner/options.hpp"
#include "support/file.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <set>

namespace hotkern::runtime {

namespace {

constexpr std::uint64_t largest_object = std::uint64_t{1} << 30U;

/// Bounds the search for a link whose sources each have several possible keys.
constexpr std::size_t most_key_combinations = 1024;

LinkPart ready_part(const detail::SourceState &source) {
    backend::Artifact object{.format = backend::Format::object};
    object.binary = source.object ? backend::SharedBytes{*source.object, source.object}
                                  : backend::SharedBytes::of(support::read_file(source.name, largest_object));
    return {source.name, nullptr, {support::hash(object.binary.view)}, "", std::make_shared<backend::Artifact>(object)};
}

/// Those that have a plan lack their ids.
std::vector<LinkPart> plan_parts(const Target &target, const Source &main, BuildOptions options) {
    std::vector<LinkPart> parts{{main.name(), make_plan(target, main, options, backend::Stage::object)}};
    options.instances.clear();
    options.constants.clear();
    for (const Source &source : options.link) {
        if (!dialect::can_run(target.api, source.language()))
            throw BuildError(fmt::format("cannot link {} with {}: that is {} code, and the build is for {}",
                                         main.name(), source.name(), to_string(source.language()),
                                         dialect::of(target.api).title()));
        const detail::SourceState &given = Access::state(source);
        parts.push_back(given.is_object
                            ? ready_part(given)
                            : LinkPart{given.name, make_plan(target, source, options, backend::Stage::object)});
    }
    return parts;
}

std::optional<Loaded> build_if_cached(PlanPointer plan, backend::Device *device) {
    try {
        return build_plan(std::move(plan), device, CompilePolicy::cache_only);
    } catch (const WouldCompile &) {
        return std::nullopt;
    }
}

std::optional<Loaded> find_linked(std::vector<LinkPart> parts, backend::Device *device) {
    std::vector<std::vector<cache::KeyId>> keys;
    std::size_t combinations = 1;
    for (const LinkPart &part : parts) {
        keys.push_back(part.plan ? possible_keys(*part.plan) : std::vector{part.id});
        combinations = std::min(combinations * keys.back().size(), most_key_combinations);
    }
    for (std::size_t combination = 0; combination < combinations; ++combination) {
        for (std::size_t index = 0, rest = combination; index < parts.size(); rest /= keys[index++].size())
            parts[index].id = keys[index][rest % keys[index].size()];
        if (std::optional<Loaded> found = build_if_cached(plan_of_link(parts), device))
            return found;
    }
    return std::nullopt;
}

/// Several that must be compiled go side by side. Returns why each was, for the link's report.
std::vector<std::string> build_objects(std::vector<LinkPart> &parts, CompilePolicy policy) {
    std::vector<std::size_t> missing;
    for (std::size_t index = 0; index < parts.size(); ++index) {
        if (!parts[index].plan)
            continue;
        if (const std::optional<Loaded> found = build_if_cached(parts[index].plan, nullptr))
            parts[index] = part_of(found->artifact);
        else
            missing.push_back(index);
    }
    std::vector<std::future<Loaded>> builds;
    for (const std::size_t index : missing) {
        const bool is_first = builds.empty();
        builds.push_back(std::async(is_first ? std::launch::deferred : std::launch::async, build_plan,
                                    parts[index].plan, nullptr, is_first ? policy : CompilePolicy::beside_others));
    }
    std::vector<std::string> reasons;
    for (std::size_t at = 0; at < missing.size(); ++at) {
        const Loaded built = builds[at].get();
        const LinkPart &part = parts[missing[at]] = part_of(built.artifact);
        if (built.artifact->report.cache == CacheResult::miss)
            reasons.push_back(fmt::format("{}: {}", support::file_name(part.name), built.artifact->report.reason));
    }
    return reasons;
}

[[noreturn]] void throw_changed(const LinkPart &part) {
    throw BuildError(fmt::format(
        "a header of {}, or a variable of its compiler, has changed since it was built. Build it again", part.name));
}

backend::LinkInput input_of(const LinkPart &part) {
    if (!part.plan)
        return {part.name, *part.object, true};
    const LinkPart fetched =
        part.object ? part : part_of(build_plan(part.plan, nullptr, CompilePolicy::alone).artifact);
    if (fetched.id != part.id)
        throw_changed(part);
    backend::LinkInput input{part.name, *fetched.object};
    input.object.source = {};
    if (part.plan->target.compiler->linker().needs_sources && !part.plan->is_verbatim) {
        const std::optional<ResolvedInputs> inputs = scan_again(*part.plan, part.id);
        if (!inputs)
            throw_changed(part);
        input.source = std::make_shared<backend::CompileRequest>(compile_request(*part.plan, *inputs));
    }
    return input;
}

} // namespace

Loaded build_linked(const Target &target, const Source &source, const BuildOptions &options, backend::Device *device,
                    CompilePolicy policy) {
    std::vector<LinkPart> parts = plan_parts(target, source, options);
    const backend::CompilerTraits &compiler = target.compiler->traits();
    const std::string &why_absent =
        compiler.identity.empty() ? compiler.why_absent : target.compiler->linker().why_absent;
    if (!options.keep_folder.empty())
        for (const LinkPart &part : parts)
            if (part.plan)
                keep_inputs(*part.plan, scan_plan(*part.plan, scanner::scan_modes[0]));
    if (std::optional<Loaded> found = find_linked(parts, device))
        return std::move(*found);
    if (policy == CompilePolicy::cache_only)
        throw WouldCompile{};
    if (!why_absent.empty())
        throw BuildError(fmt::format("cannot build {}: no bundle has it, and {}", names_of(parts), why_absent));

    const std::vector<std::string> reasons = build_objects(parts, policy);
    Loaded linked = build_plan(plan_of_link(std::move(parts)), device, policy);
    if (linked.artifact->report.cache == CacheResult::miss && !reasons.empty())
        linked.artifact->report.reason = support::join(reasons, "; ");
    return linked;
}

PlanPointer plan_of_unbuilt_link(const Target &target, const Source &source, const BuildOptions &options) {
    return plan_of_link(plan_parts(target, source, options));
}

LinkPart part_of(const std::shared_ptr<const detail::ArtifactState> &object) {
    const BuildReport &report = object->report;
    return {object->plan->request.name,
            object->plan,
            object->id,
            report.cache == CacheResult::bypass ? report.reason : "",
            {object, &object->artifact}};
}

PlanPointer plan_of_link(std::vector<LinkPart> parts) {
    auto plan = std::make_shared<Plan>(*parts.at(0).plan);
    plan->stage = backend::Stage::link;
    plan->parts = std::move(parts);
    plan->keep_folder.clear();
    if (!plan->identity.empty()) {
        const backend::LinkerTraits &linker = plan->target.compiler->linker();
        plan->identity.insert(plan->identity.end(), linker.identity.begin(), linker.identity.end());
        if (!linker.why_absent.empty()) // then a bundle serves, as where there is no compiler
            plan->identity.clear();
    }
    return plan;
}

ResolvedInputs inputs_of_link(const Plan &plan) {
    ResolvedInputs inputs;
    inputs.key = {
        {}, plan.traits().target, plan.identity, fmt::format("{}: linked", support::file_name(plan.request.name))};
    for (const LinkPart &part : plan.parts) {
        const std::string_view name = support::file_name(part.name);
        inputs.key.inputs.push_back({fmt::format("the linked {}", name), part.id.inputs.hex()});
        if (part.plan && !plan.identity.empty())
            inputs.key.compiler.push_back({fmt::format("the compiler of {}", name), part.id.compiler.hex()});
        if (inputs.scan.bypass_reason.empty())
            inputs.scan.bypass_reason = part.bypass_reason;
    }
    if (plan.is_verbatim && !plan.request.options.empty()) // the linker's own, where others have the first part's
        inputs.key.inputs.push_back({"link options", support::join(plan.request.options, " ")});
    inputs.id = inputs.key.id();
    return inputs;
}

backend::CompileRequest link_request(const Plan &plan) {
    backend::CompileRequest request{.main = {plan.request.name, ""},
                                    .options = scanner::read_options(plan.request).passed_on,
                                    .fast_math = plan.fast_math,
                                    .stage = backend::Stage::link,
                                    .lto = plan.lto,
                                    .is_verbatim = plan.is_verbatim};
    request.objects.reserve(plan.parts.size());
    for (const LinkPart &part : plan.parts)
        request.objects.push_back(input_of(part));
    if (const auto &first = request.objects[0].source; first && !plan.is_verbatim)
        request.options = first->options; // with those that hotkern adds for a portable source
    return request;
}

void inherit_from_objects(backend::Artifact &linked, const std::vector<backend::LinkInput> &objects) {
    std::set<std::pair<std::string_view, std::string_view>> listed;
    for (const backend::LinkInput &input : objects) {
        linked.input_logs.push_back(input.object.log);
        for (const support::Field &field : input.object.outside_inputs)
            if (listed.emplace(field.label, field.value).second)
                linked.outside_inputs.push_back(field);
    }
}

std::string log_of_link(const Plan &plan, const backend::Artifact &linked) {
    if (plan.is_verbatim)
        return linked.log;
    std::string log;
    for (std::size_t index = 0; index < std::min(linked.input_logs.size(), plan.parts.size()); ++index) {
        const LinkPart &part = plan.parts[index];
        if (linked.input_logs[index].empty() || !part.plan)
            continue;
        const ResolvedInputs inputs = scan_again(*part.plan, part.id).value_or(ResolvedInputs{});
        log += shown_log(*part.plan, linked.input_logs[index], inputs.scan.origins);
    }
    return log + linked.log;
}

std::string names_of(const std::vector<LinkPart> &parts) {
    std::string names;
    for (std::size_t index = 0; index < parts.size(); ++index)
        names += (index == 0 ? "" : index == 1 ? " with " : ", ") + parts[index].name;
    return names;
}

} // namespace hotkern::runtime
