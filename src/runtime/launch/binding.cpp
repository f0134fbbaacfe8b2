#include "runtime/launch/binding.hpp"

#include "runtime/launch/convert.hpp"
#include "runtime/launch/layout_check.hpp"
#include "runtime/launch/minifloat.hpp"
#include "runtime/launch/refusal.hpp"
#include "runtime/launch/tensor_map.hpp"
#include "runtime/launch/type_match.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::runtime {

using detail::Passed;
using detail::RawArgument;

namespace {

std::string describe_argument(const RawArgument &argument) {
    if (argument.passed == Passed::tensor_map)
        return "a tensor map";
    if (const detail::View *view = view_in(argument)) {
        const char *constness = argument.is_const || view->read_only ? "a const" : view->type->size == 0 ? "a" : "an";
        return view->type->size == 0 ? fmt::format("{} buffer", constness)
                                     : fmt::format("{} array of {}", constness, to_string(*view->type));
    }
    switch (argument.passed) {
    case Passed::native_buffer:
        return argument.word == 0 ? "a null buffer"
                                  : fmt::format("a {}native buffer of {}", argument.is_const ? "const " : "",
                                                to_string(*argument.type));
    case Passed::local:
        return "local memory of " + to_string(*argument.type);
    case Passed::image:
        return "an image";
    case Passed::sampler:
        return "a sampler";
    case Passed::number:
        if (argument.type->kind == TypeKind::complex)
            return "a complex number";
        return "the number " + number_text(argument);
    default:
        return to_string(*argument.type);
    }
}

[[noreturn]] void refuse_argument(const DeviceKernel &kernel, std::size_t parameter, const RawArgument &argument,
                                  std::string_view remark = "") {
    refuse(kernel, parameter, fmt::format("the argument is {}{}", describe_argument(argument), remark));
}

void check_count(const DeviceKernel &kernel, std::span<const RawArgument> arguments) {
    std::size_t filled = 0;
    std::size_t unnamed = 0;
    for (const RawArgument &argument : arguments) {
        filled += parameters_filled(kernel, argument);
        unnamed += parameters_filled(kernel, argument) == 0 ? 1 : 0;
    }
    if (unnamed > 1)
        refuse(kernel, "it has one block of dynamic shared memory, so it takes one local argument");
    if (unnamed == 1 && filled + 1 == kernel.parameter_count) { // the local memory stands in a parameter's place
        std::size_t parameter = 0;
        for (const RawArgument &argument : arguments) {
            if (argument.passed == Passed::local && parameter < filled)
                refuse_argument(kernel, parameter, argument);
            parameter += parameters_filled(kernel, argument);
        }
    }
    if (filled != kernel.parameter_count)
        refuse(kernel, fmt::format("it takes {} argument{}, but {} {} given{}: {}", kernel.parameter_count,
                                   kernel.parameter_count == 1 ? "" : "s", filled, filled == 1 ? "was" : "were",
                                   filled + unnamed != arguments.size() ? " (with_offset counts as two)" : "",
                                   to_string(*kernel.signature)));
}

bool is_offset_parameter(const Parameter &parameter) {
    return parameter.kind == ParameterKind::value && parameter.type.kind == TypeKind::scalar &&
           (parameter.type.scalar == Scalar::i64 || parameter.type.scalar == Scalar::u64);
}

/// As `type_fits`, but a struct whose members differ is refused here.
bool parameter_takes(const DeviceKernel &kernel, std::size_t parameter, const Type &host, Held held) {
    check_layout(kernel, parameter, host);
    return type_fits(host, kernel.signature->parameters[parameter], held);
}

Converted convert_for(const RawArgument &argument, const Parameter &wanted, Cell &cell) {
    if (const std::optional<Float8Format> format = float8_format_of(wanted))
        return convert_number(argument, *format, &cell);
    const Scalar named = short_float_format_of(wanted);
    return convert_number(argument, named != Scalar::none ? type_of(named) : wanted.type, &cell);
}

} // namespace

void require_scratch_apart(const DeviceKernel &kernel, std::span<const RawArgument> arguments) {
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        const detail::View *const view = view_in(arguments[index]);
        for (std::size_t earlier = 0; view != nullptr && view->scratch_serial != 0 && earlier < index; ++earlier)
            if (const detail::View *other = view_in(arguments[earlier]);
                other != nullptr && other->storage == view->storage && other->scratch_serial != 0 &&
                other->scratch_serial != view->scratch_serial)
                refuse(kernel, fmt::format("arguments {} and {} are scratch arrays that share their memory. Declare "
                                           "them to be live together in their plan",
                                           earlier, index));
    }
}

void Binder::bind_rest(std::span<const RawArgument> arguments, std::size_t first) {
    check_count(kernel, arguments);
    require_scratch_apart(kernel, arguments);
    std::size_t parameter = first;
    for (const RawArgument &argument : arguments.subspan(first))
        parameter += bind(parameter, argument);
}

std::size_t Binder::check_and_bind(std::size_t parameter, const RawArgument &argument) {
    const std::size_t filled = parameters_filled(kernel, argument);
    if (filled == 0) {
        const std::vector<Parameter> &parameters = kernel.signature->parameters;
        if (std::any_of(parameters.begin(), parameters.begin() + static_cast<std::ptrdiff_t>(parameter),
                        [](const Parameter &earlier) { return earlier.kind == ParameterKind::local; }))
            refuse(kernel, "it is given more dynamic local memory than it has LOCAL_MEM_ARG parameters, and an `extern "
                           "__shared__` array would lie over those. Declare that array with LOCAL_MEM_ARG too");
        reserve_local(argument, 1);
        return 0;
    }
    const Parameter &wanted = kernel.signature->parameters[parameter];
    if (argument.passed == Passed::tensor_map) {
        bind_tensor_map(parameter, argument);
    } else if (wanted.kind != detail::kind_of(argument.passed)) {
        refuse_argument(kernel, parameter, argument);
    } else if (wanted.kind == ParameterKind::value) {
        bind_value(parameter, argument);
    } else if (view_in(argument) != nullptr) {
        bind_view(parameter, argument);
    } else if (wanted.kind == ParameterKind::local) {
        check_elements(parameter, argument, *argument.type, false);
        const std::uint64_t offset = reserve_local(argument, std::max<std::size_t>(wanted.type.alignment, 16));
        put(parameter, kernel.device->hardware->has_unnamed_local_memory ? offset : local_bytes - offset);
    } else {
        if (wanted.kind == ParameterKind::buffer)
            check_elements(parameter, argument, *argument.type, argument.is_const);
        else if (argument.word == 0)
            refuse_argument(kernel, parameter, argument, " whose handle is null");
        if (const char *why = wanted.kind == ParameterKind::buffer && backend::is_svm(argument.word)
                                  ? kernel.device->why_no_svm()
                                  : nullptr)
            refuse(kernel, parameter, why);
        put(parameter, argument.word);
    }
    return filled;
}

void Binder::bind_value(std::size_t parameter, const RawArgument &argument) {
    const Type &wanted = kernel.signature->parameters[parameter].type;
    if (parameter_takes(kernel, parameter, *argument.type, Held::alone)) {
        kernel.gates[parameter].value_type.store(argument.type, std::memory_order_relaxed);
        values[parameter] = const_cast<void *>(argument.data);
        return;
    }
    const Converted converted = convert_for(argument, kernel.signature->parameters[parameter], cells[parameter]);
    if (converted == Converted::done) {
        if (const std::uint64_t largest = largest_unchanged(*argument.type, wanted); largest != 0) {
            kernel.gates[parameter].largest.store(largest, std::memory_order_relaxed);
            kernel.gates[parameter].wide_integer.store(argument.type, std::memory_order_relaxed);
        }
        values[parameter] = &cells[parameter];
        return;
    }
    if (converted == Converted::refused)
        refuse_argument(kernel, parameter, argument,
                        size_remark(*argument.type, wanted) + ". Give it the parameter's type");
    refuse(kernel, parameter,
           fmt::format("the argument, the {} {}, {}", to_string(*argument.type), number_text(argument),
                       converted == Converted::inexact ? "would be rounded" : "is out of its range"));
}

void Binder::bind_tensor_map(std::size_t parameter, const RawArgument &argument) {
    const Parameter &wanted = kernel.signature->parameters[parameter];
    if (wanted.kind != ParameterKind::value || wanted.type.kind != TypeKind::structure ||
        wanted.type.size != sizeof(TensorMapBytes) || wanted.type.alignment < alignof(TensorMapBytes))
        refuse_argument(kernel, parameter, argument,
                        ", which needs a `const __grid_constant__ CUtensorMap`: 128 bytes, aligned to 64. For a map "
                        "inside a struct or in device memory, pass its bytes");
    require_own_memory(parameter, argument);
    values[parameter] = const_cast<TensorMapBytes *>(&as_mapped(*view_in(argument)).map);
}

void Binder::require_own_memory(std::size_t parameter, const RawArgument &argument) const {
    const detail::View &view = *view_in(argument);
    if (view.size != 0 && view.storage->memory->domain != kernel.domain)
        refuse_argument(kernel, parameter, argument,
                        fmt::format(" on {}, and the launch is on {}. Copy it there", describe(*view.storage->device),
                                    describe(*kernel.device)));
}

void Binder::bind_view(std::size_t parameter, const RawArgument &argument) {
    const detail::View &view = *view_in(argument);
    const detail::Storage &storage = *view.storage;
    const auto &parameters = kernel.signature->parameters;
    const Parameter &wanted = parameters[parameter];
    const bool counts_bytes = argument.passed == Passed::view_with_byte_offset;
    const bool is_byte_pointer = wanted.type.scalar == Scalar::i8 || wanted.type.scalar == Scalar::u8;
    // OpenCL lets a plain pointer read a read-only buffer, and most sources do not say `const`.
    check_elements(parameter, argument,
                   counts_bytes && is_byte_pointer && wanted.type.size == 1 ? wanted.type : *view.type,
                   argument.is_const || (view.read_only && !view.has_read_only_flag));
    require_own_memory(parameter, argument);

    if (detail::has_offset(argument.passed)) {
        if (!is_offset_parameter(parameters[parameter + 1]))
            refuse(kernel, parameter + 1, "with_offset needs a 64-bit integer after the pointer");
        if (!counts_bytes && wanted.type.size == 0 && !wanted.type_name.empty() && view.element_size() != 1 &&
            !kernel.casts_before_offset)
            refuse(kernel, parameter,
                   "with_offset counts elements, and this pointer has none. Pass with_byte_offset(view)");
        put(parameter, view.size != 0 ? storage.memory->native : 0);
        put(parameter + 1, view.size != 0 ? view.byte_offset / (counts_bytes ? 1 : view.element_size()) : 0);
        return;
    }
    if (view.size != 0 && view.address == 0)
        refuse(kernel, parameter, why_not_addressable(view));
    const std::size_t alignment = wanted.type.alignment;
    if (view.size != 0 && alignment != 0 && view.byte_offset % alignment != 0)
        refuse(kernel, parameter,
               fmt::format("the buffer starts at byte {}, which is not aligned to {}", view.byte_offset, alignment));
    put(parameter, view.address);
}

void Binder::check_elements(std::size_t parameter, const RawArgument &argument, const Type &type, bool is_const) {
    const Parameter &wanted = kernel.signature->parameters[parameter];
    if (is_const && !wanted.is_const)
        refuse_argument(kernel, parameter, argument,
                        ", which the kernel may write. Pass one that is not const, or make the parameter const");
    if (!parameter_takes(kernel, parameter, type, Held::in_array))
        refuse_argument(kernel, parameter, argument, size_remark(type, wanted.type));
    if (wanted.kind == ParameterKind::buffer)
        kernel.gates[parameter].element_type.store(&type, std::memory_order_relaxed);
}

std::uint64_t Binder::reserve_local(const RawArgument &argument, std::size_t alignment) {
    const std::size_t fixed = kernel.function->limits.local_memory;
    const std::size_t allowed = kernel.info->local_memory;
    const std::uint64_t offset = (local_bytes + alignment - 1) / alignment * alignment;
    // OpenCL refuses a size of 0.
    const std::uint64_t count = std::max<std::uint64_t>(argument.word, kernel.takes_unnamed_local ? 0 : 1);
    std::uint64_t end = 0;
    if (__builtin_mul_overflow(count, std::max<std::uint32_t>(argument.type->size, 1), &end) ||
        __builtin_add_overflow(end, offset, &end))
        end = UINT64_MAX;
    if (end > allowed || fixed > allowed - end)
        refuse(
            kernel,
            fmt::format("it needs {} bytes of dynamic and {} of static local memory, but the limit on {} is {} bytes",
                        end, fixed, describe(*kernel.info), allowed));
    local_bytes = end;
    return offset;
}

void Binder::put(std::size_t parameter, std::uint64_t word) {
    cells[parameter].words[0] = word;
    values[parameter] = &cells[parameter];
}

} // namespace hotkern::runtime
