#include "runtime/launch/launch.hpp"

#include "runtime/launch/grid.hpp"

#include <fmt/core.h>

namespace hotkern {

namespace {

using detail::RawArgument;

/// Kernels with more parameters than this allocate at each launch.
constexpr std::size_t parameters_on_stack = 256;

[[gnu::always_inline]] inline void bind_and_start(const runtime::DeviceKernel &kernel, const Queue &queue,
                                                  const Launch &launch, std::span<const RawArgument> arguments,
                                                  void **values, runtime::Cell *cells) {
    runtime::Binder binder{kernel, values, cells};
    detail::QueueState &state = detail::Access::state(queue);
    const runtime::QuietMemory quiet(state);
    const bool are_quiet = binder.bind_all(arguments, quiet);
    backend::Grid grid;
    const bool has_work = runtime::plan_grid(kernel, launch, grid);
    grid.local_bytes = binder.local_bytes;
    if (!has_work || !launch.wait_for.empty() || launch.signal != nullptr ||
        !runtime::try_start_kernel(state, kernel, grid, values, arguments, quiet, are_quiet))
        runtime::start_kernel_in_order(queue, kernel, has_work ? &grid : nullptr, values, arguments, launch.wait_for,
                                       launch.signal);
}

[[gnu::cold, gnu::noinline]] void launch_with_many_parameters(const runtime::DeviceKernel &kernel, const Queue &queue,
                                                              const Launch &launch,
                                                              std::span<const RawArgument> arguments) {
    std::vector<void *> values(kernel.parameter_count);
    std::vector<runtime::Cell> cells(kernel.parameter_count);
    bind_and_start(kernel, queue, launch, arguments, values.data(), cells.data());
}

} // namespace

void runtime::blame_launch(const detail::QueueState &queue, const DeviceKernel &kernel, const DeviceError &error) {
    queue.blame(fmt::format("launch of kernel '{}'", kernel.name), error);
}

void runtime::start_kernel_in_order(const Queue &queue, const DeviceKernel &kernel, const backend::Grid *grid,
                                    void **values, std::span<const RawArgument> arguments, const EventList &wait_for,
                                    Event *signal) {
    Ordering ordering(queue, wait_for, signal);
    for (const RawArgument &argument : arguments)
        if (const detail::View *view = view_in(argument))
            ordering.uses(*view);
    if (grid == nullptr)
        return ordering.pass("an empty launch");
    ordering.enqueue(
        [&](const backend::Sync &sync) { start_kernel(Access::state(queue), kernel, *grid, values, sync); });
    note_uses(Access::state(queue), arguments);
}

void detail::launch(const Kernel &kernel, const Queue &queue, const Launch &launch, const RawArgument *arguments,
                    std::size_t count) {
    const runtime::DeviceKernel &on_device = Access::state(kernel).for_queue(Access::state(queue));
    if (on_device.parameter_count > parameters_on_stack)
        return launch_with_many_parameters(on_device, queue, launch, {arguments, count});
    void *values[parameters_on_stack];
    runtime::Cell cells[parameters_on_stack];
    bind_and_start(on_device, queue, launch, {arguments, count}, values, cells);
}

void Kernel::launch(const Queue &queue, const Launch &launch, std::span<const Argument> arguments) const {
    RawArgument few[parameters_on_stack];
    std::vector<RawArgument> many(arguments.size() > parameters_on_stack ? arguments.size() : 0);
    RawArgument *raw = many.empty() ? few : many.data();
    for (std::size_t index = 0; index < arguments.size(); ++index)
        detail::erase_into(raw[index], arguments[index]);
    detail::launch(*this, queue, launch, raw, arguments.size());
}

} // namespace hotkern
