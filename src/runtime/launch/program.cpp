#include <hotkern/program.hpp>

#include "runtime/launch/constants.hpp"
#include "runtime/launch/program_state.hpp"
#include "runtime/launch/refusal.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

namespace hotkern {

namespace {

void check_device_takes(const runtime::DeviceKernel &kernel) {
    std::size_t bytes = 0;
    for (std::size_t index = 0; index < kernel.parameter_count; ++index) {
        const Parameter &parameter = kernel.signature->parameters[index];
        const bool by_value = parameter.kind == ParameterKind::value;
        if (by_value && parameter.type.scalar == Scalar::f16 && !kernel.info->has_half)
            runtime::refuse(kernel, index,
                            fmt::format("{} can only store halves. Pass a float", runtime::describe(*kernel.info)));
        const std::size_t size = by_value ? parameter.type.size : sizeof(backend::Native);
        if (kernel.device->hardware->pads_parameters) {
            const std::size_t alignment = by_value ? std::max<std::size_t>(parameter.type.alignment, 1) : size;
            bytes = (bytes + alignment - 1) / alignment * alignment;
        }
        bytes += size;
    }
    if (bytes > kernel.info->max_parameter_bytes)
        runtime::refuse(kernel,
                        fmt::format("its parameters need {} bytes, but {} allows {}. Put the large ones in a buffer",
                                    bytes, runtime::describe(*kernel.info), kernel.info->max_parameter_bytes));
}

void bind_kernel(runtime::DeviceKernel &kernel, backend::Device &device, const runtime::Loaded &loaded,
                 std::string_view name) {
    const backend::KernelEntry &entry = runtime::find_kernel(*loaded.artifact, name);
    const std::vector<Parameter> &parameters = entry.signature.parameters;
    kernel.name = support::lasting_copy(entry.signature.name);
    kernel.device = &device;
    kernel.domain = device.domain;
    kernel.info = &device.hardware->info;
    kernel.artifact = loaded.artifact.get();
    kernel.signature = &entry.signature;
    kernel.parameter_count = parameters.size();
    kernel.gates = std::make_unique<runtime::ParameterGate[]>(parameters.size());
    kernel.takes_unnamed_local = device.hardware->has_unnamed_local_memory;
    for (std::size_t index = 0; index < parameters.size(); ++index) {
        kernel.gates[index].is_const = parameters[index].is_const;
        kernel.takes_unnamed_local = kernel.takes_unnamed_local && parameters[index].kind != ParameterKind::local;
    }
    check_device_takes(kernel);
    kernel.function = loaded.module->function(entry);
    if (const KernelLimits &limits = kernel.function->limits; limits.required_local_size[0] == 0)
        kernel.max_plain_local_size = std::min(limits.max_local_size, kernel.info->max_local_sizes[0]);
}

bool builds_alike(const runtime::Target &a, const runtime::Target &b) {
    const backend::CompilerTraits &first = a.compiler->traits();
    const backend::CompilerTraits &second = b.compiler->traits();
    // Two partitions of one GPU have one target but differ in these limits, which a template can read.
    return first.target == second.target && first.identity == second.identity && a.device->name == b.device->name &&
           a.device->compute_units == b.device->compute_units && a.device->global_memory == b.device->global_memory;
}

/// Under the context's configuration, unless the options have their own.
runtime::Loaded build_on(const Context &context, std::size_t device, const runtime::Target &target,
                         const Source &source, const BuildOptions &options, runtime::CompilePolicy policy) {
    backend::Device *const opened = &detail::Access::state(context).at(device);
    if (options.configuration || !context.configuration())
        return runtime::build(target, source, options, opened, policy);
    BuildOptions configured = options;
    configured.configuration = context.configuration();
    return runtime::build(target, source, configured, opened, policy);
}

std::vector<runtime::Loaded> build_on_several(const Context &context, const Source &source,
                                              std::span<const BuildOptions *const> options,
                                              runtime::CompilePolicy policy) {
    const auto &opened = detail::Access::state(context).opened;
    std::vector<runtime::Target> destinations;
    std::vector<std::size_t> first_alike;
    for (std::size_t index = 0; index < opened.size(); ++index) {
        destinations.push_back(runtime::target_of(context.device(index), source, *options[index]));
        std::size_t first = 0;
        while (options[first] != options[index] || !builds_alike(destinations[first], destinations[index]))
            ++first;
        first_alike.push_back(first);
    }

    // The first kind is built on this thread, and the others beside it.
    std::vector<std::future<runtime::Loaded>> builds(opened.size());
    for (std::size_t index = 0; index < opened.size(); ++index)
        if (first_alike[index] == index)
            builds[index] = std::async(index == 0 ? std::launch::deferred : std::launch::async, [&, index] {
                return build_on(context, index, destinations[index], source, *options[index],
                                index == 0 ? policy : runtime::CompilePolicy::beside_others);
            });
    std::vector<runtime::Loaded> loaded(opened.size());
    for (std::size_t index = 0; index < opened.size(); ++index)
        loaded[index] = first_alike[index] == index ? builds[index].get()
                                                    : runtime::load_again(loaded[first_alike[index]], *opened[index]);
    return loaded;
}

const runtime::Loaded &loaded_on(const Program &program, std::size_t device) {
    detail::Access::state(program.context()).at(device);
    return detail::Access::state(program).on_device[device];
}

} // namespace

std::shared_ptr<detail::ProgramState> runtime::build_program(const Context &context, const Source &source,
                                                             const BuildOptions &options, CompilePolicy policy) {
    return build_program(context, source, std::vector(context.devices().size(), &options), policy);
}

std::shared_ptr<detail::ProgramState> runtime::build_program(const Context &context, const Source &source,
                                                             std::span<const BuildOptions *const> options,
                                                             CompilePolicy policy) {
    std::shared_ptr<detail::ProgramState> program(new detail::ProgramState{context});
    if (context.devices().size() == 1)
        program->on_device.push_back(
            build_on(context, 0, target_of(context.device(), source, *options[0]), source, *options[0], policy));
    else
        program->on_device = build_on_several(context, source, options, policy);
    place_constants(*program);
    return program;
}

Program::Program(const Context &context, const Source &source, const BuildOptions &options) {
    state_ = runtime::build_program(context, source, options, runtime::CompilePolicy::alone);
}

Program detail::program_at_once(const Context &context, const Source &source, const BuildOptions &options) {
    if (context.devices().size() != 1)
        return {};
    try {
        return Access::wrap<Program>(
            runtime::build_program(context, source, options, runtime::CompilePolicy::cache_only));
    } catch (const runtime::WouldCompile &) {
        return {};
    }
}

Kernel Program::kernel(std::string_view name) const {
    support::require_usable_drivers();
    detail::ProgramState &program = state();
    const std::lock_guard lock(program.mutex);
    auto found = program.kernels.find(name);
    if (found == program.kernels.end()) {
        detail::KernelState kernel{program.context, "", std::vector<runtime::DeviceKernel>(program.on_device.size())};
        for (std::size_t index = 0; index < program.on_device.size(); ++index)
            bind_kernel(kernel.on_device[index], detail::Access::state(program.context).at(index),
                        program.on_device[index], name);
        for (std::size_t index = 0; index < program.constants.size(); ++index)
            runtime::ConstantUser::attach(kernel.on_device[index], program.constants[index]);
        kernel.name = kernel.on_device[0].name;
        found = program.kernels.emplace(name, std::move(kernel)).first;
    }
    return detail::Access::wrap<Kernel>(std::shared_ptr<detail::KernelState>(state_, &found->second));
}

std::vector<Kernel> Program::kernels() const {
    const std::vector<backend::KernelEntry> &entries = state().on_device[0].artifact->artifact.kernels;
    std::vector<Kernel> all;
    for (const backend::KernelEntry &entry : entries) {
        const auto has_its_name = [&](const backend::KernelEntry &other) {
            return other.signature.name == entry.signature.name;
        };
        const bool is_overloaded = std::count_if(entries.begin(), entries.end(), has_its_name) > 1;
        all.push_back(kernel(is_overloaded ? entry.symbol : entry.signature.name));
    }
    return all;
}

const Context &Program::context() const {
    return state().context;
}

Artifact Program::artifact(std::size_t device) const {
    return detail::Access::wrap<Artifact>(loaded_on(*this, device).artifact);
}

const BuildReport &Program::report(std::size_t device) const {
    return loaded_on(*this, device).artifact->report;
}

const std::string &Program::log(std::size_t device) const {
    return loaded_on(*this, device).artifact->log;
}

const std::string &Program::source(std::size_t device) const {
    return loaded_on(*this, device).artifact->plan->request.text->bytes;
}

NativeHandle Program::native(std::size_t device) const {
    return loaded_on(*this, device).module->native;
}

} // namespace hotkern
