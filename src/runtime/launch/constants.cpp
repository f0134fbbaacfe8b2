#include "runtime/launch/constants.hpp"

#include "dialect/dialect.hpp"
#include "runtime/build/constant_source.hpp"
#include "runtime/device/memory_pool.hpp"
#include "runtime/device/view.hpp"
#include "runtime/launch/layout_check.hpp"
#include "runtime/launch/refusal.hpp"
#include "runtime/launch/type_match.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern {

namespace {

using runtime::ConstantSlot;

std::shared_ptr<backend::Memory> constant_memory(const runtime::Loaded &loaded, backend::Device &device,
                                                 const ConstantArray &constant) {
    const runtime::Plan &plan = *loaded.artifact->plan;
    const std::size_t wanted = constant.size * constant.type->size;
    const auto refusal = [&](std::string_view problem) {
        return BuildError(fmt::format("the constant array '{}' is declared as {} of {}, {} bytes, but {} {}",
                                      constant.name, constant.size, to_string(*constant.type), wanted,
                                      plan.request.name, problem));
    };
    std::size_t bytes = 0;
    if (auto variable = loaded.module->variable(constant.name, bytes)) {
        if (bytes != wanted)
            throw refusal(fmt::format("has {} bytes for it", bytes));
        return variable;
    }
    const auto takes_it = [&](const backend::KernelEntry &kernel) {
        const std::vector<Parameter> &parameters = kernel.signature.parameters;
        const std::size_t hidden = runtime::hidden_parameters(plan.constants, plan.target.api, kernel.signature);
        return std::any_of(parameters.end() - static_cast<std::ptrdiff_t>(hidden), parameters.end(),
                           [&](const Parameter &parameter) { return parameter.name == constant.name; });
    };
    const std::vector<backend::KernelEntry> &kernels = loaded.artifact->artifact.kernels;
    if (!plan.is_portable && std::none_of(kernels.begin(), kernels.end(), takes_it))
        throw refusal("has no __constant__ variable, and no last __constant parameter, of that name");
    return runtime::allocate_outside_pool(device, wanted);
}

ConstantSlot &slot_to_set(detail::ProgramState &program, const Queue &queue, std::string_view name, const Type &type,
                          std::size_t count) {
    const runtime::Plan &plan = *program.on_device[0].artifact->plan;
    const std::size_t index = runtime::find_constant(plan.constants, name);
    if (index == plan.constants.size()) {
        std::vector<std::string> names;
        names.reserve(plan.constants.size());
        for (const ConstantArray &constant : plan.constants)
            names.push_back(constant.name);
        throw ArgumentError(fmt::format("set_constant: {} has no constant array '{}'. Its build options declare {}",
                                        plan.request.name, name, names.empty() ? "none" : support::join(names, ", ")));
    }
    const ConstantArray &declared = plan.constants[index];
    if (!runtime::same_type(type, *declared.type) || count != declared.size)
        throw ArgumentError(fmt::format("set_constant: '{}' is declared as {} of {}, but {} of {} were given", name,
                                        declared.size, to_string(*declared.type), count, to_string(type)));
    const std::size_t place = runtime::place_of(program.context, detail::Access::state(queue));
    if (place == program.on_device.size())
        throw ArgumentError(fmt::format("set_constant: {} was built for {}, but the queue is on {}", plan.request.name,
                                        runtime::describe(program.context, 0),
                                        runtime::describe(queue.context(), queue.device_index())));
    return program.constants[place][index];
}

} // namespace

void runtime::place_constants(detail::ProgramState &program) {
    if (program.on_device[0].artifact->plan->constants.empty())
        return;
    program.constants.resize(program.on_device.size());
    for (std::size_t place = 0; place < program.on_device.size(); ++place) {
        const Loaded &loaded = program.on_device[place];
        const std::vector<ConstantArray> &declared = loaded.artifact->plan->constants;
        backend::Device &device = Access::state(program.context).at(place);
        program.constants[place] = ConstantSlots(declared.size());
        for (std::size_t index = 0; index < declared.size(); ++index) {
            const ConstantArray &constant = declared[index];
            const auto bytes = view_of_memory(program.context, device, constant_memory(loaded, device, constant),
                                              constant.size * constant.type->size);
            program.constants[place][index].name = constant.name;
            program.constants[place][index].array = AnyArray(Access::wrap<Buffer>(bytes), *constant.type);
        }
    }
}

void runtime::ConstantUser::attach(DeviceKernel &kernel, const ConstantSlots &constants) {
    const Plan &plan = *kernel.artifact->plan;
    const std::size_t hidden = hidden_parameters(plan.constants, plan.target.api, *kernel.signature);
    const bool are_variables = dialect::of(plan.target.api).constants_are_variables();
    // Nothing tells which kernels of a native source read its variables, so every one needs them all to be set.
    if (hidden == 0 && (plan.is_portable || !are_variables))
        return;

    std::unique_ptr<ConstantUser> user(new ConstantUser(kernel));
    const std::size_t shown = kernel.parameter_count - hidden;
    if (are_variables) {
        static char marker = 0;
        user->hidden_.assign(hidden, &marker);
        for (const ConstantSlot &slot : constants)
            user->needed_.push_back(&slot);
    }
    for (std::size_t index = shown; index < kernel.parameter_count && !are_variables; ++index) {
        const Parameter &parameter = kernel.signature->parameters[index];
        const ConstantSlot &slot = constants[find_constant(plan.constants, parameter.name)];
        if (!plan.is_portable)
            check_layout(kernel, index, slot.array.type());
        if (!type_fits(slot.array.type(), parameter, Held::in_array))
            refuse(kernel, index, "the constant array is declared with " + to_string(slot.array.type()));
        user->hidden_.push_back(const_cast<backend::Native *>(&Access::state(slot.array).address));
        user->needed_.push_back(&slot);
    }
    user->signature_.parameters.resize(shown);
    user->limits = kernel.function->limits;
    user->own_ = std::move(kernel.function);
    kernel.signature = &user->signature_;
    kernel.parameter_count = shown;
    kernel.constant_user = user.get();
    kernel.function = std::move(user);
}

void runtime::ConstantUser::require_set() const {
    for (const ConstantSlot *slot : needed_)
        if (!slot->is_set.load(std::memory_order_acquire))
            refuse(kernel_,
                   fmt::format("the constant array '{}' is not set on {}. Call the program's set_constant "
                               "with a queue of that device first",
                               slot->name,
                               describe(slot->array.context(), Access::state(slot->array).storage->device_index())));
}

std::vector<void *> runtime::ConstantUser::with_hidden(void **values) const {
    std::vector<void *> all(values, values + kernel_.parameter_count);
    all.insert(all.end(), hidden_.begin(), hidden_.end());
    return all;
}

void runtime::ConstantUser::launch(backend::Queue &queue, const backend::Grid &grid, void **values,
                                   const backend::Sync &sync) {
    require_set();
    void *all[256];
    if (kernel_.parameter_count + hidden_.size() > std::size(all))
        return own_->launch(queue, grid, with_hidden(values).data(), sync);
    std::copy(hidden_.begin(), hidden_.end(), std::copy_n(values, kernel_.parameter_count, all));
    own_->launch(queue, grid, all, sync);
}

void Program::set_constant(const Queue &queue, std::string_view name, const Type &type, const void *host,
                           std::size_t count) const {
    ConstantSlot &slot = slot_to_set(state(), queue, name, type, count);
    slot.array.write(queue, host, count);
    slot.is_set = true;
}

void Program::set_constant(const Queue &queue, std::string_view name, const AnyArray &source,
                           const Order &order) const {
    ConstantSlot &slot = slot_to_set(state(), queue, name, source.type(), source.size());
    if (source.is_contiguous()) {
        slot.array.reshape(source.shape()).copy_from(queue, source, order);
    } else {
        // A kernel may do the packing, and CUDA lets none write constant memory.
        const std::lock_guard lock(slot.mutex);
        if (!slot.packed)
            slot.packed = AnyArray(queue, source.type(), source.size());
        slot.packed.reshape(source.shape()).copy_from(queue, source, {order.wait_for});
        slot.array.copy_from(queue, slot.packed, {.signal = order.signal});
    }
    slot.is_set = true;
}

} // namespace hotkern
