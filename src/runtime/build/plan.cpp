#include "runtime/build/plan.hpp"

#include "backend/backend.hpp"
#include "backend/target_info.hpp"
#include "dialect/dialect.hpp"
#include "dialect/preludes.hpp"
#include "runtime/build/builtins.hpp"
#include "runtime/build/link.hpp"
#include "runtime/cache/cache_for.hpp"
#include "runtime/device/state.hpp"
#include "scanner/diagnostics.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <hotkern/utility.hpp>

#include <fmt/core.h>

namespace hotkern::runtime {

namespace {

/// Among every program's inputs. Never change it: released bundles would no longer match.
constexpr const char *artifact_revision = "1";

template <class Item>
std::vector<Item> followed_by(std::vector<Item> first, const std::vector<Item> &second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

support::Fields own_fields_of(const Plan &plan) {
    // Among the inputs, since a bundle may be matched without regard to the compiler.
    support::Fields fields{{"hotkern's artifact revision", artifact_revision}};
    if (!plan.preamble.empty())
        fields.push_back({"preamble", support::hash(plan.preamble).hex()});
    if (plan.fast_math)
        fields.push_back({"fast math", "on"});
    if (plan.is_verbatim)
        fields.push_back({"verbatim", "yes"});
    if (!plan.instances.empty())
        fields.push_back({"instances", support::join(plan.instances, "; ")});
    if (plan.stage == backend::Stage::object)
        fields.push_back({"object", plan.lto ? "for LTO" : "without LTO"});
    return followed_by(std::move(fields), plan.traits().inputs);
}

backend::Compiler &chosen_compiler(backend::Compiler &usual, const BuildOptions &options, bool is_for_device) {
    return options.compiler.empty() ? usual : usual.sibling(options.compiler, is_for_device);
}

scanner::Scan scan_inputs(const Plan &plan, scanner::ScanMode mode) {
    try {
        return scanner::scan(plan.request, mode);
    } catch (const BuildError &error) {
        if (!plan.trace_log_back)
            throw;
        throw BuildError(plan.trace_log_back(error.what()));
    }
}

} // namespace

Target target_of(const Device &device, const Source &source, const BuildOptions &options) {
    support::require_usable_drivers();
    if (!device.can_run(source.language()))
        throw BuildError(fmt::format("{0} is {1} source, which {2} cannot run. Choose a device that can, with "
                                     "HOTKERN_DEVICE={1}, --device {1} or Context{{\"{1}\"}}",
                                     source.name(), to_string(source.language()), describe(device.info())));
    return {device.info().api, &chosen_compiler(hardware_of(device).compiler(options.target), options, true),
            &device.info()};
}

Target named_target(const Source &source, const BuildOptions &options) {
    if (options.target.empty())
        throw ArgumentError("compile: give a device, or a target such as \"sm_90\" in the options");
    const Api api = backend::info_of_target(options.target).api;
    if (!dialect::can_run(api, source.language()))
        throw BuildError(fmt::format("{} is {} source, which is compiled by a device's driver and cannot be built "
                                     "for the {} target {}. Leave the target out",
                                     source.name(), to_string(source.language()), dialect::of(api).title(),
                                     options.target));
    return {api, &chosen_compiler(backend::backend_of(api).compiler(options.target), options, false)};
}

PlanPointer make_plan(const Target &target, const Source &source, const BuildOptions &options, backend::Stage stage) {
    const detail::SourceState &given = Access::state(source);
    Rendered rendered = render(given, options, target);
    const backend::CompilerTraits &traits = target.compiler->traits();

    auto plan = std::make_shared<Plan>();
    plan->target = target;
    plan->request = {given.name,
                     given.is_file() ? support::parent_path(given.name) : "",
                     std::move(rendered.text),
                     followed_by(options.headers, given.headers),
                     options.include_folders,
                     followed_by(std::move(rendered.defines), options.defines),
                     options.options,
                     {traits.has_own_headers, traits.own_folders, traits.searches_working_folder,
                      dialect::of(target.api).is_cpp(), traits.system_folders}};
    for (std::string &folder : plan->request.include_folders)
        folder = expand_home(folder);
    plan->preamble = std::move(rendered.preamble);
    plan->fast_math = options.fast_math;
    plan->instances = options.instances;
    plan->trace_log_back = std::move(rendered.trace_log_back);
    plan->template_text = std::move(rendered.template_text);
    plan->keep_folder = expand_home(options.keep_folder);
    plan->is_portable = dialect::is_portable(given.language);
    plan->is_verbatim = given.is_verbatim;
    plan->constants = options.constants;
    plan->has_prelude = plan->is_portable && options.prelude;
    plan->identity = plan->has_prelude ? identity_with_builtins(target.api, traits) : traits.identity;
    if (plan->has_prelude && stage == backend::Stage::object && !plan->identity.empty())
        plan->identity.push_back({"the prelude for linking", support::hash(dialect::linking_prelude).hex()});
    plan->stage = stage;
    plan->lto = options.lto;
    plan->own_fields = own_fields_of(*plan);
    plan->configuration = options.configuration;
    plan->cache = cache_for(options.configuration, options.cache_folder, options.cache_mode);
    return plan;
}

ResolvedInputs scan_plan(const Plan &plan, scanner::ScanMode mode) {
    if (plan.stage == backend::Stage::link)
        return inputs_of_link(plan);
    ResolvedInputs inputs{scan_inputs(plan, mode)};
    inputs.key = {followed_by(std::move(inputs.scan.fields), plan.own_fields), plan.traits().target,
                  followed_by(plan.identity, inputs.scan.installed_headers),
                  std::string(support::file_name(plan.request.name))};
    inputs.id = inputs.key.id();
    return inputs;
}

std::optional<ResolvedInputs> scan_again(const Plan &plan, const cache::KeyId &id) {
    if (!plan.traits().is_current())
        return std::nullopt;
    for (const LinkPart &part : plan.parts)
        if (part.plan && !scan_again(*part.plan, part.id))
            return std::nullopt;
    try {
        for (const scanner::ScanMode mode : scanner::scan_modes)
            if (ResolvedInputs inputs = scan_plan(plan, mode); inputs.id == id)
                return inputs;
    } catch (const Error &) {
        // A header that is gone is a change like any other.
    }
    return std::nullopt;
}

backend::CompileRequest compile_request(const Plan &plan, const ResolvedInputs &inputs) {
    if (plan.stage == backend::Stage::link)
        return link_request(plan);
    const scanner::Unit &unit = inputs.scan.unit;
    std::vector<std::string> folders = unit.include_folders;
    for (std::string &folder : folders)
        folder = support::absolute_path(folder);
    backend::CompileRequest request{
        unit.main,    unit.headers,   std::move(folders), plan.preamble, scanner::defines_in_force(plan.request),
        unit.options, plan.fast_math, plan.instances};
    request.has_untracked_inputs = !inputs.scan.bypass_reason.empty() || !plan.traits().bypass_reason.empty();
    request.includes_are_quoted = inputs.scan.bypass_reason.empty() && request.include_folders.empty();
    request.stage = plan.stage;
    request.lto = plan.lto;
    request.is_verbatim = plan.is_verbatim;
    if (plan.has_prelude)
        add_builtins(request, plan.target);
    if (plan.has_prelude && plan.stage == backend::Stage::object)
        request.preamble.insert(dialect::of(plan.target.api).prelude().size(), dialect::linking_prelude);
    return request;
}

std::string shown_log(const Plan &plan, std::string_view log, const std::vector<scanner::Origin> &origins) {
    std::string located = scanner::locate_log(log, origins);
    return plan.trace_log_back ? plan.trace_log_back(located) : located;
}

} // namespace hotkern::runtime
