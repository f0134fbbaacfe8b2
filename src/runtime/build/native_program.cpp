#include <hotkern/native_program.hpp>

#include "backend/backend.hpp"
#include "backend/native_program.hpp"
#include "runtime/build/build.hpp"
#include "runtime/build/deferred_entry.hpp"
#include "support/fork.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern {

struct detail::NativeProgramState {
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

runtime::Loaded build_on(backend::Device &device, const NativeBuild &build, detail::SourceState text) {
    const backend::WorkingFolderSearch search = backend::working_folder_search(*device.hardware);
    text.is_verbatim = true;
    if (search == backend::WorkingFolderSearch::beside_source)
        text.folder = ".";
    const auto source = detail::Access::wrap<Source>(std::make_shared<const detail::SourceState>(std::move(text)));

    BuildOptions options;
    if (build.options) // the empty one remains when the scanner has taken out the folders
        options.options = {*build.options, ""};
    if (search == backend::WorkingFolderSearch::before_all)
        options.include_folders = {"."};
    const runtime::Target target{backend::native_program_api, &device.hardware->compiler({}), &device.hardware->info};
    if (search == backend::WorkingFolderSearch::unknown)
        require_same_without_working_folder(target, source, options);
    return runtime::build(target, source, options, &device, runtime::CompilePolicy::alone);
}

/// Ends with its owner, although the entry's update may come later. The host's context would otherwise outlive its use.
std::shared_ptr<backend::Module> owned_alone(std::shared_ptr<backend::Module> module) {
    backend::Module *const address = module.get();
    return {address, [kept = std::move(module)](backend::Module *) mutable {
                if (kept->late_code)
                    kept->late_code->release_program();
                kept.reset();
            }};
}

/// `load` makes the program for one of the devices.
NativeProgram make_native_program(const Devices &devices,
                                  const std::function<runtime::Loaded(std::size_t device)> &load) {
    auto program = std::make_shared<detail::NativeProgramState>();
    std::vector<backend::SharedBytes> binaries;
    for (std::size_t index = 0; index < devices.size(); ++index) {
        runtime::Loaded loaded = load(index);
        const std::shared_ptr<backend::Module> module = owned_alone(std::move(loaded.module));
        program->on_device.push_back(loaded.artifact);
        if (loaded.artifact->deferred)
            loaded.artifact->deferred->watch_files(program);
        if (devices.size() == 1)
            program->module = module;
        else
            binaries.push_back(loaded.artifact->binary());
    }
    if (devices.size() > 1)
        program->module =
            backend::load_on_several(devices, binaries, program->at(0).artifact.load_options.value_or(""));
    return detail::Access::wrap<NativeProgram>(std::move(program));
}

} // namespace

NativeProgram NativeProgram::build(const NativeBuild &build, std::string source) {
    const Devices devices = devices_of(build);
    const Source text = Source::text(std::move(source), backend::native_program_language, build.name);
    return make_native_program(
        devices, [&](std::size_t index) { return build_on(*devices[index], build, detail::Access::state(text)); });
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
