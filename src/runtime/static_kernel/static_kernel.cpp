#include <hotkern/static_kernel.hpp>

#include "dialect/dialect.hpp"
#include "runtime/launch/grid.hpp"
#include "runtime/launch/refusal.hpp"
#include "runtime/multi/state.hpp"
#include "runtime/static_kernel/virtual_grid.hpp"
#include "scanner/lexer.hpp"
#include "support/text.hpp"

#include <hotkern/artifact.hpp>
#include <hotkern/module.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hotkern {

struct detail::StaticKernelState {
    struct OnDevice {
        Shape global;
        Shape local;
        Range real_groups;
        Range real_local;
    };

    Program program;
    Kernel kernel;
    std::vector<OnDevice> on_device;

    const OnDevice &at(std::size_t device) const {
        Access::state(program.context()).at(device);
        return on_device[device];
    }
};

namespace {

using runtime::VirtualGrid;

/// A function of a module, whose text is the function's full name.
class GridFunction final : public TemplateObject {
public:
    GridFunction(Module functions, const char *name) : functions_(std::move(functions)), name_(name) {}

    std::string description() const override { return fmt::format("static.{}", name_); }
    std::optional<TemplateValue> text(const TemplateCall &call) const override { return call.text(functions_) + name_; }

private:
    Module functions_;
    const char *name_;
};

void check_static_build(const Context &context, const Source &source, const StaticSizes &sizes,
                        const BuildOptions &options) {
    if (!dialect::is_portable(source.language()) || !options.prelude)
        throw BuildError(
            fmt::format("a static kernel needs a portable source with the prelude, which {} is not", source.name()));
    if (std::any_of(options.values.begin(), options.values.end(),
                    [](const NamedValue &value) { return value.name == "static"; }))
        throw BuildError(
            fmt::format("in the static kernel {}, the value 'static' is reserved. Rename yours", source.name()));
    runtime::require_one_each("global", sizes.global, context);
    runtime::require_one_each("local", sizes.local, context);
}

/// Devices with equal virtual grids share their options, and so their build if they are alike.
Program build_for_grids(const Context &context, const Source &source, const BuildOptions &options,
                        const std::vector<VirtualGrid> &grids) {
    std::vector<BuildOptions> distinct(grids.size());
    std::vector<const BuildOptions *> of_device;
    for (const VirtualGrid &grid : grids) {
        const auto first = static_cast<std::size_t>(std::find(grids.begin(), grids.end(), grid) - grids.begin());
        if (first == of_device.size())
            distinct[first] = with_static_value(options, grid);
        of_device.push_back(&distinct[first]);
    }
    return detail::Access::wrap<Program>(
        runtime::build_program(context, source, of_device, runtime::CompilePolicy::alone));
}

/// False if a rendered source surely does not keep extra work-items from running: it neither calls `skip`, nor
/// compares or limits any number.
bool may_check_bounds(const std::string &text) {
    std::string own;
    for (const std::string_view line : support::split(text, '\n'))
        if (!line.starts_with("FUNCTION INLINE") || !support::contains(line.substr(0, line.find('(')), "_static_"))
            (own += line) += '\n';
    scanner::Lexer lexer(own, scanner::Lexer::Directives::as_tokens);
    for (scanner::Lexeme previous, token; (token = lexer.next()); previous = token)
        if (token.text.ends_with("_static_skip") || (token == ">" && previous != "-") ||
            support::contains(" < <= >= % min clamp include ", ' ' + std::string(token.text) + ' '))
            return true;
    return false;
}

/// The most work-items to try next, or 0 if the kernel can run as it is. Its registers or its local memory may depend
/// on the local size, so only another build can tell.
std::size_t smaller_budget(const KernelLimits &limits, const DeviceInfo &device, std::size_t items) {
    if (items > limits.max_local_size)
        return limits.max_local_size;
    return limits.local_memory > device.local_memory ? items / 2 : 0;
}

} // namespace

BuildOptions runtime::with_static_value(BuildOptions options, const VirtualGrid &grid) {
    const Module functions(runtime::virtual_grid_functions(grid, "${prefix}"), {.name = "static"}, {"<static>", 1});
    std::vector<NamedValue> fields{{"global_shape", grid.global}, {"local_shape", grid.local}};
    for (const char *name : {"local_id", "local_size", "group_id", "num_groups", "global_id", "global_size",
                             "global_flat_id", "global_flat_size", "skip"})
        fields.push_back({name, TemplateValue(std::make_shared<const GridFunction>(functions, name))});
    options.values.push_back({"static", TemplateValue::record(std::move(fields))});
    return options;
}

StaticKernel::StaticKernel(const Context &context, const Source &source, std::string_view name,
                           const StaticSizes &sizes, const BuildOptions &options) {
    check_static_build(context, source, sizes, options);
    const std::size_t count = context.devices().size();
    std::vector<VirtualGrid> grids(count);
    const auto choose_grid = [&](std::size_t device, std::size_t budget) {
        const DeviceInfo &info = context.device(device).info();
        const std::vector<std::size_t> &global = sizes.global[device].extents();
        budget = std::min({budget, info.max_local_size, info.max_local_sizes[0]});
        grids[device] = runtime::make_virtual_grid(global,
                                                   sizes.local[device].rank() != 0
                                                       ? sizes.local[device].extents()
                                                       : runtime::choose_local_extents(global, budget, info.warp_size),
                                                   info);
        if (sizes.local[device].rank() == 0 && grids[device].has_partial_groups() &&
            !may_check_bounds(render(context.device(device), source, with_static_value(options, grids[device]))))
            grids[device] = runtime::make_virtual_grid(global, runtime::choose_dividing_extents(global, budget), info);
    };
    for (std::size_t device = 0; device < count; ++device)
        choose_grid(device, runtime::good_local_size);

    auto built = std::make_shared<detail::StaticKernelState>();
    for (bool is_settled = false; !std::exchange(is_settled, true);) {
        built->program = build_for_grids(context, source, options, grids);
        built->kernel = built->program.kernel(name);
        for (std::size_t device = 0; device < count; ++device) {
            KernelLimits &limits = detail::Access::state(built->kernel).on_device[device].function->limits;
            limits.local_memory =
                std::max(limits.local_memory, detail::Access::state(built->program)
                                                  .on_device[device]
                                                  .module->unreported_local_memory(std::string(name)));
            const std::size_t budget =
                smaller_budget(limits, context.device(device).info(), grids[device].real_local[0]);
            if (budget != 0 && sizes.local[device].rank() == 0) {
                choose_grid(device, budget);
                is_settled = false;
            }
        }
    }

    for (std::size_t device = 0; device < count; ++device) {
        const VirtualGrid &grid = grids[device];
        const runtime::DeviceKernel &kernel = detail::Access::state(built->kernel).on_device[device];
        backend::Grid real;
        runtime::plan_grid(kernel, {.groups = grid.real_groups, .local = grid.real_local}, real);
        if (kernel.function->limits.local_memory > kernel.info->local_memory)
            runtime::refuse(kernel, fmt::format("with the local size {} it needs {} bytes of local memory, but the "
                                                "limit on {} is {}",
                                                to_string(Shape(grid.local)), kernel.function->limits.local_memory,
                                                runtime::describe(*kernel.info), kernel.info->local_memory));
        built->on_device.push_back({Shape(grid.global), Shape(grid.local), grid.real_groups, grid.real_local});
    }
    state_ = std::move(built);
}

const Shape &StaticKernel::global_size(std::size_t device) const {
    return state().at(device).global;
}

const Shape &StaticKernel::local_size(std::size_t device) const {
    return state().at(device).local;
}

const Program &StaticKernel::program() const {
    return state().program;
}

const Kernel &StaticKernel::kernel() const {
    return state().kernel;
}

Launch StaticKernel::real_launch(const Queue &queue, const Launch &launch) const {
    const detail::KernelState &kernels = detail::Access::state(kernel());
    const runtime::DeviceKernel &own = kernels.for_queue(detail::Access::state(queue));
    for (const Range *range :
         {&launch.global, &launch.at_least, &launch.groups, &launch.local, &launch.offset, &launch.cluster})
        if (range->rank != 0)
            runtime::refuse(own, "it is static, so its sizes are fixed. Give the launch only its events");
    const auto &sizes = state().on_device[&own - kernels.on_device.data()];
    Launch real = launch;
    real.groups = sizes.real_groups;
    real.local = sizes.real_local;
    return real;
}

} // namespace hotkern
