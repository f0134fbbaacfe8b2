#include <hotkern/native_program.hpp>

#include "backend/backend.hpp"
#include "backend/native_program.hpp"
#include "runtime/build/build.hpp"
#include "runtime/build/deferred_entry.hpp"
#include "runtime/build/link.hpp"
#include "scanner/options.hpp"
#include "support/clock.hpp"
#include "support/fork.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern {

struct detail::NativeProgramState {
    std::vector<const backend::Hardware *> hardware;
    std::vector<std::shared_ptr<ArtifactState>> on_device;
    std::shared_ptr<backend::Module> module;

    const ArtifactState &at(std::size_t device) const {
        if (device >= on_device.size())
            throw ArgumentError(fmt::format("device {} was asked for, but the program has {}, counted from 0", device,
                                            on_device.size()));
        return *on_device[device];
    }
};

namespace {

using Devices = std::vector<std::shared_ptr<backend::Device>>;

Devices devices_of(const NativeBuild &build) {
    support::require_usable_drivers();
    Devices all = backend::backend_of(backend::native_program_api).adopt(build.context.as<backend::Native>());
    if (build.devices.empty())
        return all;
    Devices chosen;
    chosen.reserve(build.devices.size());
    for (const NativeHandle wanted : build.devices) {
        const auto found = std::find_if(all.begin(), all.end(), [&](const auto &device) {
            return device->hardware->native == wanted.as<backend::Native>();
        });
        if (found == all.end())
            throw ArgumentError(fmt::format("cannot build {}: a device is not among its context's", build.name));
        chosen.push_back(*found);
    }
    return chosen;
}

/// Drivers differ in whether they search the working folder. For an unknown one, that must make no difference.
void require_same_without_working_folder(const runtime::Target &target, const Source &source, BuildOptions options) {
    const runtime::PlanPointer without = runtime::make_plan(target, source, options);
    if (!scanner::may_include(without->request))
        return;
    options.include_folders = {"."};
    const auto key_of = [](const runtime::Plan &plan) { return runtime::scan_plan(plan, scanner::ScanMode::guess).id; };
    if (key_of(*without) != key_of(*runtime::make_plan(target, source, options)))
        throw BuildError(fmt::format("cannot cache {}: one of its headers is also in the working folder, which this "
                                     "driver may or may not search",
                                     source.name()));
}

/// The empty option remains when the scanner has taken out the folders, so that the driver still gets a string.
std::vector<std::string> options_of(const NativeBuild &build) {
    return build.options ? std::vector<std::string>{*build.options, ""} : std::vector<std::string>();
}

runtime::PlanPointer plan_of_source(backend::Device &device, const NativeBuild &build, const Source &given,
                                    backend::Stage stage) {
    detail::SourceState text = detail::Access::state(given);
    text.is_verbatim = true;
    const auto source = detail::Access::wrap<Source>(std::make_shared<const detail::SourceState>(std::move(text)));

    BuildOptions options;
    options.options = options_of(build);
    const runtime::Target target{backend::native_program_api, &device.hardware->compiler({}), &device.hardware->info};
    if (backend::searches_working_folder_first(*device.hardware))
        options.include_folders = {"."};
    else
        require_same_without_working_folder(target, source, options);
    return runtime::make_plan(target, source, options, stage);
}

runtime::PlanPointer plan_of_objects(const backend::Device &device, const NativeBuild &build,
                                     const std::vector<NativeProgram> &objects) {
    if (objects.empty())
        throw ArgumentError("NativeProgram::link: there is no object");
    std::vector<runtime::LinkPart> parts;
    parts.reserve(objects.size());
    for (const NativeProgram &object : objects) {
        const detail::NativeProgramState &state = detail::Access::state(object);
        const auto found = std::find(state.hardware.begin(), state.hardware.end(), device.hardware);
        if (found == state.hardware.end() || state.at(0).plan->stage != backend::Stage::object)
            throw ArgumentError(fmt::format("cannot link {}: it is no object for {}", state.at(0).plan->request.name,
                                            device.hardware->info.name));
        parts.push_back(runtime::part_of(state.on_device[found - state.hardware.begin()]));
    }
    auto plan = std::make_shared<runtime::Plan>(*runtime::plan_of_link(std::move(parts)));
    plan->request.options = options_of(build);
    if (const scanner::Options read = scanner::read_options(plan->request); !read.untracked.empty())
        throw BuildError(fmt::format("cannot cache the link of {}: hotkern does not know the option {}",
                                     plan->request.name, read.untracked));
    return plan;
}

/// Ends with its owner, although the entry's update may come later. The host's context would otherwise outlive its use.
std::shared_ptr<backend::Module> owned_alone(std::shared_ptr<backend::Module> module) {
    backend::Module *const address = module.get();
    return {address, [kept = std::move(module)](backend::Module *) mutable {
                if (kept && kept->late_code)
                    kept->late_code->release_program();
                kept.reset();
            }};
}

NativeProgram make_native_program(const NativeBuild &build,
                                  const std::function<runtime::PlanPointer(backend::Device &)> &plan_for) {
    const Devices devices = devices_of(build);
    auto program = std::make_shared<detail::NativeProgramState>();
    std::vector<backend::SharedBytes> binaries;
    for (const std::shared_ptr<backend::Device> &device : devices) {
        const double start = support::steady_seconds();
        const runtime::PlanPointer plan = plan_for(*device);
        const bool is_object = plan->stage == backend::Stage::object;
        runtime::Loaded loaded =
            runtime::build_plan(plan, is_object ? nullptr : device.get(), runtime::CompilePolicy::alone);
        const std::shared_ptr<backend::Module> module = owned_alone(std::move(loaded.module));
        loaded.artifact->report.milliseconds = (support::steady_seconds() - start) * 1000;
        program->hardware.push_back(device->hardware);
        program->on_device.push_back(loaded.artifact);
        if (loaded.artifact->deferred)
            loaded.artifact->deferred->watch_files(program);
        if (devices.size() == 1 && !is_object)
            program->module = module;
        else
            binaries.push_back(loaded.artifact->binary());
    }
    if (!program->module)
        program->module = backend::load_binaries(devices, binaries, program->at(0).artifact);
    return detail::Access::wrap<NativeProgram>(std::move(program));
}

NativeProgram from_source(const NativeBuild &build, std::string text, std::vector<Header> headers,
                          backend::Stage stage) {
    const Source source =
        Source::text(std::move(text), backend::native_program_language, build.name).with_headers(std::move(headers));
    return make_native_program(build,
                               [&](backend::Device &device) { return plan_of_source(device, build, source, stage); });
}

} // namespace

NativeProgram NativeProgram::build(const NativeBuild &build, std::string source) {
    return from_source(build, std::move(source), {}, backend::Stage::program);
}

NativeProgram NativeProgram::compile(const NativeBuild &build, std::string source, std::vector<Header> headers) {
    return from_source(build, std::move(source), std::move(headers), backend::Stage::object);
}

NativeProgram NativeProgram::link(const NativeBuild &build, const std::vector<NativeProgram> &objects) {
    return make_native_program(build, [&](backend::Device &device) { return plan_of_objects(device, build, objects); });
}

NativeHandle NativeProgram::native() const {
    return state().module->native;
}

std::string_view NativeProgram::binary(std::size_t device) const {
    return state().at(device).binary().view;
}

const std::string &NativeProgram::log(std::size_t device) const {
    return state().at(device).log;
}

const BuildReport &NativeProgram::report(std::size_t device) const {
    return state().at(device).report;
}

double NativeProgram::compile_seconds(std::size_t device) const {
    return state().at(device).build_seconds;
}

void use_opencl_functions(NativeHandle table) {
    if (table == nullptr)
        throw ArgumentError("use_opencl_functions: the table is null");
    backend::use_opencl_functions(table.as<backend::Native>());
}

} // namespace hotkern
