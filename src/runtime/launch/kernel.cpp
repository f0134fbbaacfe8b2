#include <hotkern/typed_kernel.hpp>

#include "runtime/launch/constants.hpp"
#include "runtime/launch/grid.hpp"
#include "runtime/launch/layout_check.hpp"
#include "runtime/launch/program_state.hpp"
#include "runtime/launch/refusal.hpp"
#include "runtime/launch/type_match.hpp"

#include <fmt/core.h>

#include <algorithm>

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
    if (same_kind && (!has_type || runtime::type_fits(*declared.type, actual, held)) &&
        (actual.kind != ParameterKind::buffer || declared.is_const == actual.is_const))
        return;
    Parameter shown{"", declared.kind, declared.is_const, *declared.type, ""};
    if (declared.kind == ParameterKind::image || declared.kind == ParameterKind::sampler)
        shown.type_name = declared.kind == ParameterKind::image ? "an image" : "a sampler";
    runtime::refuse(kernel, index,
                    fmt::format("the declared signature has {}{}", to_string(shown),
                                same_kind ? runtime::size_remark(*declared.type, actual.type) : ""));
}

/// One group or one cluster of the launch that a query describes, checked as a launch would be.
backend::Grid grid_to_query(const runtime::DeviceKernel &kernel, Range local, Range cluster) {
    const unsigned rank = std::max(local.rank, cluster.rank);
    const auto widened = [rank](Range range) {
        std::fill(range.sizes + range.rank, range.sizes + rank, 1);
        range.rank = rank;
        return range;
    };
    backend::Grid grid;
    if (!runtime::plan_grid(kernel,
                            {.groups = widened(cluster),
                             .local = widened(local),
                             .cluster = cluster.rank != 0 ? widened(cluster) : Range()},
                            grid))
        runtime::refuse(kernel, "a cluster cannot be empty");
    return grid;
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

KernelAttributes Kernel::attributes(std::size_t device) const {
    support::require_usable_drivers();
    const runtime::DeviceKernel &kernel = kernel_on(*this, device);
    KernelAttributes found = runtime::own_function_of(kernel).attributes();
    const std::size_t all = kernel.info->local_memory;
    found.max_dynamic_local_memory = all - std::min(all, kernel.function->limits.local_memory);
    return found;
}

void Kernel::set_preferences(const KernelPreferences &preferences) const {
    support::require_usable_drivers();
    if (preferences.carveout < -1 || preferences.carveout > 100)
        runtime::refuse(state().on_device[0],
                        fmt::format("the carveout is a percentage from 0 to 100, not {}", preferences.carveout));
    for (const runtime::DeviceKernel &kernel : state().on_device)
        runtime::own_function_of(kernel).prefer(preferences);
}

Occupancy Kernel::occupancy(const OccupancyQuery &query) const {
    const KernelAttributes fixed = attributes(query.device);
    const runtime::DeviceKernel &kernel = kernel_on(*this, query.device);
    backend::Function &function = runtime::own_function_of(kernel);
    const auto told = [&](auto answer) {
        if (!answer)
            runtime::refuse(kernel, fmt::format("the driver of {} does not tell occupancy. Its limits have the largest "
                                                "local size, and the multiple that suits it",
                                                runtime::describe(*kernel.info)));
        return *answer;
    };
    if (query.local_memory > fixed.max_dynamic_local_memory)
        runtime::refuse(kernel, fmt::format("it can have {} bytes of dynamic local memory on {}, not {}",
                                            fixed.max_dynamic_local_memory, runtime::describe(*kernel.info),
                                            query.local_memory));
    const std::size_t *const required = fixed.required_cluster;
    backend::Grid grid = grid_to_query(
        kernel, query.local.rank != 0 ? query.local : Range(told(function.best_local_size(query.local_memory))),
        query.cluster.rank != 0 || required[0] == 0 ? query.cluster : Range(required[0], required[1], required[2]));
    if (required[0] != 0 && !std::equal(required, required + 3, grid.cluster))
        runtime::refuse(kernel, fmt::format("its source requires the cluster size {} x {} x {}", required[0],
                                            required[1], required[2]));
    grid.local_bytes = query.local_memory;
    return told(function.occupancy(grid));
}

NativeHandle Kernel::native(std::size_t device) const {
    support::require_usable_drivers();
    return kernel_on(*this, device).function->lend();
}

} // namespace hotkern
