// What a launch may write, as far as its signature and its arguments tell.

#include "runtime/launch/prepared.hpp"
#include "runtime/launch/refusal.hpp"
#include "runtime/tune/sandbox.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace hotkern::runtime {

namespace {

/// A table of addresses shows itself in its first few.
constexpr std::size_t inspected_bytes = 256;

bool may_hold_addresses(const Type &type) {
    return type.size >= sizeof(backend::Native) &&
           (type.scalar == Scalar::none || type.scalar == Scalar::u64 || type.scalar == Scalar::i64);
}

bool holds_address(backend::Device &device, const void *bytes, std::size_t size) {
    backend::Native word = 0;
    for (std::size_t at = 0; !device.handles_have_sizes && at + sizeof word <= size; at += sizeof word) {
        std::memcpy(&word, static_cast<const char *>(bytes) + at, sizeof word);
        if (word != 0 && device.bytes_from(word) != 0)
            return true;
    }
    return false;
}

bool starts_with_address(const MemoryUse &use, const Queue &queue) {
    backend::Device &device = *Access::state(queue).device;
    if (device.handles_have_sizes || !may_hold_addresses(use.type))
        return false;
    const Buffer whole = Access::wrap<AnyArray>(use.view).base();
    char bytes[inspected_bytes];
    const std::size_t size = std::min({sizeof bytes, use.view->bytes(), whole.size_bytes() - use.view->byte_offset});
    whole.sub_buffer(use.view->byte_offset, size).read(queue, bytes, size);
    return holds_address(device, bytes, size);
}

} // namespace

std::vector<MemoryUse> memory_uses(const PreparedLaunch &launch, const Queue &queue, bool knows_other_writes) {
    const detail::PreparedState &prepared = Access::state(launch);
    const DeviceKernel &kernel = prepared.kernel;
    std::vector<MemoryUse> uses;
    std::size_t place = 0;
    const auto refuse_if = [&](bool is_hidden, std::string_view why) {
        if (is_hidden && !knows_other_writes)
            refuse(kernel, place,
                   fmt::format("{}, so trials could not undo what the kernel writes there. Give hk::tune the option "
                               "`writes`, with the arrays that it writes in this way, or with none",
                               why));
    };
    for (const detail::RawArgument &argument : prepared.arguments) {
        const std::size_t filled = parameters_filled(kernel, argument);
        if (filled == 0)
            continue;
        const Parameter &parameter = kernel.signature->parameters[place];
        MemoryUse use{argument.word, nullptr, parameter.type,
                      parameter.name.empty() ? fmt::format("parameter {}", place) : fmt::format("'{}'", parameter.name),
                      !parameter.is_const};
        if (const detail::View *view = view_in(argument)) {
            use.view = view->shared_from_this();
            use.type = view->type->size != 0 ? *view->type : parameter.type;
            use.is_tensor_map = argument.passed == detail::Passed::tensor_map;
            use.is_written = (use.is_written || use.is_tensor_map) && !view->read_only;
        } else if (argument.passed == detail::Passed::native_buffer && argument.word != 0) {
            if (const std::size_t bytes = kernel.device->bytes_from(argument.word); bytes != 0)
                use.view = Access::shared(Buffer::adopt(queue, argument.word, bytes));
            refuse_if(!use.view && use.is_written, "the driver does not tell the size of this memory");
        } else if (parameter.kind == ParameterKind::value) {
            refuse_if(may_hold_addresses(parameter.type) &&
                          holds_address(*kernel.device, prepared.values[place], parameter.type.size),
                      "the argument holds a device address");
        } else {
            refuse_if(parameter.kind == ParameterKind::image && use.is_written, "the argument is an image");
        }
        if (use.view && use.view->size != 0) {
            refuse_if(starts_with_address(use, queue), "the array holds device addresses");
            uses.push_back(std::move(use));
        }
        place += filled;
    }
    return uses;
}

} // namespace hotkern::runtime
