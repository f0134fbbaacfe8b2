#include "runtime/launch/prepared.hpp"

#include "runtime/launch/grid.hpp"
#include "runtime/launch/launch.hpp"
#include "runtime/launch/refusal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace hotkern {

namespace {

std::size_t bytes_passed_for(const Parameter &parameter) {
    return parameter.kind == ParameterKind::value ? parameter.type.size : sizeof(backend::Native);
}

std::size_t cells_for(const Parameter &parameter) {
    return (bytes_passed_for(parameter) + sizeof(runtime::Cell) - 1) / sizeof(runtime::Cell);
}

} // namespace

detail::PreparedState::PreparedState(Kernel launched, Queue on, const Launch &launch,
                                     std::span<const RawArgument> given)
    : handle(std::move(launched)), queue(std::move(on)), kernel(Access::state(handle).for_queue(Access::state(queue))),
      arguments(given.begin(), given.end()), kept(given.size()), bound_values(kernel.parameter_count),
      bound_cells(kernel.parameter_count) {
    runtime::Binder bound = binder();
    bound.bind_all(given);
    set_sizes(launch);
    grid.local_bytes = bound.local_bytes;

    std::size_t cell_count = 0;
    for (const Parameter &parameter : kernel.signature->parameters)
        cell_count += cells_for(parameter);
    cells.resize(cell_count);
    runtime::Cell *next = cells.data();
    for (const Parameter &parameter : kernel.signature->parameters)
        values.push_back(std::exchange(next, next + cells_for(parameter)));

    for (std::size_t index = 0, parameter = 0; index < arguments.size(); ++index) {
        kept[index].first_parameter = parameter;
        keep(index, bound);
        parameter += runtime::parameters_filled(kernel, arguments[index]);
    }
}

std::shared_ptr<detail::PreparedState> detail::PreparedState::clone() const {
    std::shared_ptr<PreparedState> copy(new PreparedState(*this));
    for (void *&value : copy->values)
        value = copy->cells.data() + (static_cast<const runtime::Cell *>(value) - cells.data());
    return copy;
}

void detail::PreparedState::keep(std::size_t index, const runtime::Binder &binder) {
    const std::size_t first = kept[index].first_parameter;
    for (std::size_t parameter = first; parameter < first + runtime::parameters_filled(kernel, arguments[index]);
         ++parameter)
        std::memcpy(values[parameter], binder.values[parameter],
                    bytes_passed_for(kernel.signature->parameters[parameter]));
    const View *view = runtime::view_in(arguments[index]);
    Kept &own = kept[index];
    if (view == own.view.get())
        return;
    if (!own.storage) {
        storages.push_back(nullptr);
        own.storage = storages.size() - 1;
    }
    storages[*own.storage] = view != nullptr ? view->storage.get() : nullptr;
    own.view = view != nullptr ? view->shared_from_this() : nullptr;
}

void detail::PreparedState::become(PreparedState &&fresh) noexcept {
    // Handles share this very object, and its reference cannot be assigned.
    std::destroy_at(this);
    std::construct_at(this, std::move(fresh));
}

void detail::PreparedState::set(std::size_t index, const RawArgument &argument) {
    // The usual change is of one value for another of its type.
    if (!rebinder && index < arguments.size() && is_value(argument.passed) && is_value(arguments[index].passed))
        if (const std::size_t parameter = kept[index].first_parameter;
            argument.type == kernel.gates[parameter].value_type.load(std::memory_order_relaxed)) {
            std::memcpy(values[parameter], argument.data, kernel.signature->parameters[parameter].type.size);
            return;
        }
    set_in_full(index, argument);
}

[[gnu::noinline]] void detail::PreparedState::set_in_full(std::size_t index, const RawArgument &argument) {
    if (rebinder)
        return become(rebinder->with_argument(index, argument));
    if (index >= arguments.size())
        runtime::refuse(
            kernel, fmt::format("there is no argument {}: the launch has {}, counted from 0", index, arguments.size()));
    if (runtime::parameters_filled(kernel, argument) != runtime::parameters_filled(kernel, arguments[index]))
        runtime::refuse(kernel, fmt::format("argument {} must stay of its kind: with_offset for with_offset, and local "
                                            "memory for local memory",
                                            index));
    if (const View *const view = runtime::view_in(argument); view != nullptr && view->scratch_serial != 0) {
        std::vector<RawArgument> changed = arguments;
        changed[index] = argument;
        runtime::require_scratch_apart(kernel, changed);
    }
    runtime::Binder bound = binder();
    if (arguments[index].passed != Passed::local) {
        bound.bind(kept[index].first_parameter, argument);
        arguments[index] = argument;
        return keep(index, bound);
    }

    // Local arguments share one block and one limit, so they are all bound again.
    for (std::size_t other = 0; other < arguments.size(); ++other)
        if (arguments[other].passed == Passed::local)
            bound.bind(kept[other].first_parameter, other == index ? argument : arguments[other]);
    arguments[index] = argument;
    for (std::size_t other = 0; other < arguments.size(); ++other)
        if (arguments[other].passed == Passed::local)
            keep(other, bound);
    grid.local_bytes = bound.local_bytes;
}

void detail::PreparedState::set_sizes(const Launch &launch) {
    if (rebinder)
        return become(rebinder->with_sizes(launch));
    if (!launch.wait_for.empty() || launch.signal != nullptr)
        runtime::refuse(kernel, "a prepared or recorded launch cannot hold events. Give them to each launch or replay");
    backend::Grid planned{.local_bytes = grid.local_bytes};
    has_work = runtime::plan_grid(kernel, launch, planned);
    grid = planned;
}

PreparedLaunch::PreparedLaunch(const Kernel &kernel, const Queue &queue, const Launch &launch,
                               std::span<const Argument> arguments) {
    std::vector<detail::RawArgument> raw(arguments.size());
    std::transform(arguments.begin(), arguments.end(), raw.begin(),
                   [](const Argument &argument) { return detail::erase(argument); });
    state_ = std::make_shared<detail::PreparedState>(kernel, queue, launch, raw);
}

void PreparedLaunch::operator()() const {
    detail::PreparedState &prepared = state();
    detail::QueueState &queue = detail::Access::state(prepared.queue);
    const runtime::QuietMemory quiet(queue);
    const bool are_quiet = std::ranges::all_of(
        prepared.storages, [&](const detail::Storage *storage) { return storage == nullptr || quiet(*storage); });
    if (!prepared.has_work || prepared.is_checked ||
        !runtime::try_start_kernel(queue, prepared.kernel, prepared.grid, prepared.values.data(), prepared.arguments,
                                   quiet, are_quiet))
        (*this)(Order{});
}

void PreparedLaunch::operator()(const Order &order) const {
    (*this)(state().queue, order);
}

void PreparedLaunch::operator()(const Queue &queue, const Order &order) const {
    detail::PreparedState &prepared = state();
    const detail::QueueState &other = detail::Access::state(queue);
    if (&detail::Access::state(prepared.handle).for_queue(other) != &prepared.kernel)
        runtime::refuse(prepared.kernel,
                        fmt::format("it was prepared for {}, but the queue is on {}",
                                    runtime::describe(*prepared.kernel.device), runtime::describe(*other.device)));
    runtime::start_kernel_in_order(queue, prepared.kernel, prepared.has_work ? &prepared.grid : nullptr,
                                   prepared.values.data(), prepared.arguments, order.wait_for, order.signal);
    if (prepared.is_checked)
        prepared.rebinder->throw_fault(queue);
}

void PreparedLaunch::set_sizes(const Launch &launch) const {
    state().set_sizes(launch);
}

void PreparedLaunch::set_raw(std::size_t index, const detail::RawArgument &argument) const {
    state().set(index, argument);
}

} // namespace hotkern
