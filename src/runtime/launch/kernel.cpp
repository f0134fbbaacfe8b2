#include <hotkern/typed_kernel.hpp>

#include "runtime/launch/layout_check.hpp"
#include "runtime/launch/program_state.hpp"
#include "runtime/launch/refusal.hpp"
#include "runtime/launch/type_match.hpp"

#include <fmt/core.h>

namespace hotkern {

namespace {

const runtime::DeviceKernel &kernel_on(const Kernel &kernel, std::size_t device) {
    detail::Access::state(kernel.context()).at(device);
    return detail::Access::state(kernel).on_device[device];
}

void check_declared(const runtime::DeviceKernel &kernel, std::size_t index, const detail::DeclaredParameter &declared) {
    const Parameter &actual = kernel.signature->parameters[index];
    const bool has_type = actual.kind != ParameterKind::image && actual.kind != ParameterKind::sampler;
    const bool same_kind = declared.kind == actual.kind;
    if (same_kind && has_type)
        runtime::check_layout(kernel, index, *declared.type);
    const runtime::Held held = actual.kind == ParameterKind::value ? runtime::Held::alone : runtime::Held::in_array;
    if (same_kind && (!has_type || runtime::type_fits(*declared.type, actual.type, held)) &&
        (actual.kind != ParameterKind::buffer || declared.is_const == actual.is_const))
        return;
    Parameter shown{"", declared.kind, declared.is_const, *declared.type, ""};
    if (declared.kind == ParameterKind::image || declared.kind == ParameterKind::sampler)
        shown.type_name = declared.kind == ParameterKind::image ? "an image" : "a sampler";
    runtime::refuse(kernel, index,
                    fmt::format("the declared signature has {}{}", to_string(shown),
                                same_kind ? runtime::size_remark(*declared.type, actual.type) : ""));
}

} // namespace

const runtime::DeviceKernel &detail::KernelState::search(const QueueState &queue) const {
    if (const std::size_t place = runtime::place_of(context, queue); place < on_device.size())
        return on_device[place];
    runtime::refuse(on_device[0],
                    fmt::format("it was built for {}, but the queue is on {}. Build the program in the queue's context",
                                runtime::describe(*on_device[0].device), runtime::describe(*queue.device)));
}

void detail::check_declaration(const Kernel &kernel, std::initializer_list<DeclaredParameter> parameters) {
    for (const runtime::DeviceKernel &on_device : Access::state(kernel).on_device) {
        const auto has_parameter = [&](const DeclaredParameter &declared) {
            return declared.kind != ParameterKind::local || !on_device.takes_unnamed_local;
        };
        const auto count = static_cast<std::size_t>(std::count_if(parameters.begin(), parameters.end(), has_parameter));
        if (count != on_device.parameter_count)
            runtime::refuse(on_device, fmt::format("it has {} parameters, but the declared signature has {}: {}",
                                                   on_device.parameter_count, count, to_string(*on_device.signature)));
        std::size_t index = 0;
        for (const DeclaredParameter &declared : parameters)
            if (has_parameter(declared))
                check_declared(on_device, index++, declared);
    }
}

const std::string &Kernel::name() const {
    return state().name;
}

const Context &Kernel::context() const {
    return state().context;
}

const Signature &Kernel::signature(std::size_t device) const {
    return *kernel_on(*this, device).signature;
}

const KernelLimits &Kernel::limits(std::size_t device) const {
    return kernel_on(*this, device).function->limits;
}

NativeHandle Kernel::native(std::size_t device) const {
    support::require_usable_drivers();
    return kernel_on(*this, device).function->lend();
}

} // namespace hotkern
