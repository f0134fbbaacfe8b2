// What each call of a traced kernel does: tagging its arguments, settling its sizes and filling its parameters.

#include "runtime/traced/state.hpp"

#include "dialect/dialect.hpp"
#include "runtime/array/strided_copy.hpp"
#include "runtime/launch/grid.hpp"
#include "runtime/launch/program_state.hpp"
#include "runtime/traced/elements.hpp"
#include "runtime/traced/folding.hpp"
#include "runtime/traced/map.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstring>

namespace hotkern::runtime {

namespace {

using detail::Passed;
using detail::Role;
using detail::TracedArgument;
using detail::View;
using trace::Fill;
using ArgumentKind = trace::Argument::Kind;

const View &view_of(const TracedArgument &argument) {
    return *static_cast<const View *>(argument.raw.data);
}

/// Equal for equal types, though each shared object has Types of its own.
std::uint64_t type_tag(const Type &type) {
    if (type.members != nullptr)
        return reinterpret_cast<std::uintptr_t>(type.members);
    return std::uint64_t{type.size} << 32U | std::uint64_t{type.lanes} << 24U |
           static_cast<std::uint64_t>(type.scalar) << 16U |
           static_cast<std::uint64_t>(std::countr_zero(type.alignment)) << 8U |
           static_cast<std::uint64_t>(type.kind) << 1U | 1U;
}

/// Where the local argument `end` starts, in units of the pool. Past the last argument, the pool's size.
std::uint64_t pool_units(const Variant &variant, const TaggedCall &call, std::size_t end) {
    const auto rounded_up = [](std::uint64_t bytes, std::uint64_t unit) { return (bytes + unit - 1) / unit * unit; };
    std::uint64_t bytes = 0;
    for (std::size_t index = 0; index != call.arguments.size(); ++index) {
        const trace::Argument &argument = variant.trace->graph.arguments[index];
        if (argument.kind != ArgumentKind::local)
            continue;
        bytes = rounded_up(bytes, std::max<std::uint64_t>(argument.alignment, argument.type->alignment));
        if (index == end)
            break;
        // The launch refuses a count that is too large. There is at least one element, since a checked kernel
        // redirects a stray access to the first.
        const std::uint64_t count = std::clamp<std::uint64_t>(call.arguments[index].raw.word, 1, max_narrow_count);
        bytes = rounded_up(bytes + count * argument.type->size, trace::pool_unit);
    }
    return bytes / trace::pool_unit;
}

[[noreturn]] void refuse_array(const Variant &variant, std::uint32_t index, const View &view) {
    const trace::Graph &graph = variant.trace->graph;
    const trace::Argument &argument = graph.arguments[index];
    const std::string which = trace::describe_axis(graph, argument.node);
    refuse_traced(
        graph.functions[0].name,
        view.byte_offset % argument.alignment != 0
            ? fmt::format("{} starts {} bytes into its buffer, but is read as a type that needs a multiple of {}",
                          which, view.byte_offset, argument.alignment)
            : which + " is const or read-only, but the kernel writes it");
}

[[noreturn]] void refuse_repeated_elements(const Variant &variant, std::uint32_t index) {
    const trace::Graph &graph = variant.trace->graph;
    refuse_traced(graph.functions[0].name,
                  fmt::format("the kernel writes {}, whose strides make elements share their bytes, as a stride of 0 "
                              "does. Pass a view that has each element once, or use atomics",
                              trace::describe_axis(graph, graph.arguments[index].node)));
}

void check_extent(const trace::Graph &graph, const trace::FixedExtent &fixed, const TracedArgument &given) {
    const std::uint64_t size = given.raw.passed == Passed::local ? given.raw.word : view_of(given).shape[fixed.axis];
    if (size != fixed.size)
        refuse_traced(
            graph.functions[0].name,
            fmt::format("{} has {} elements, but the kernel takes it as a whole with {}",
                        trace::describe_axis(graph, graph.arguments[fixed.argument].node, static_cast<int>(fixed.axis)),
                        size, fixed.size));
}

} // namespace

bool needs_aliasing(const Trace &trace, const TaggedCall &call) {
    for (const auto &[written, other] : trace.graph.must_lie_apart)
        if (!call.has_planned && may_overlap(view_of(call.arguments[written]), view_of(call.arguments[other])))
            return dialect::of(call.key.api).has_strict_aliasing();
    return false;
}

void refuse_traced(const std::string &kernel, std::string_view problem) {
    throw ArgumentError(fmt::format("call of the traced kernel '{}': {}", kernel, problem));
}

TaggedCall::TaggedCall(const detail::TracerState &tracer, const Launch &launch, const detail::TracedCall &call)
    : arguments(call.arguments), sizes(launch) {
    const KernelOptions &options = tracer.options;
    if (arguments.size() > max_traced_arguments)
        refuse_traced(options.name,
                      fmt::format("it has {} arguments, and the limit is {}", arguments.size(), max_traced_arguments));
    if (call.sizes != nullptr)
        take_missing_sizes(sizes, *call.sizes);
    if (options.global.rank != 0 && !has_size(sizes))
        sizes.global = options.global;
    if (options.local.rank != 0 && sizes.local.rank == 0)
        sizes.local = options.local;
    if (options.offset.rank != 0 && sizes.offset.rank == 0)
        sizes.offset = options.offset;
    sizes.dependent = false; // a printed kernel does not wait for its predecessor by itself
    key.has_id_offset = (sizes.offset[0] | sizes.offset[1] | sizes.offset[2]) != 0;
    key.is_wide = is_wide_launch(sizes);
    key.is_changing = options.retrace.value_or(false);

    for (std::size_t index = 0; index != arguments.size(); ++index) {
        const TracedArgument &argument = arguments[index];
        const Passed passed = argument.raw.passed;
        ArgumentTag &tag = tag_store[index];
        if (argument.role == Role::planned) {
            const bool is_strided = (argument.identity[1] & detail::planned_strided) != 0;
            if (argument.identity[0] > 64 || (is_strided && argument.identity[0] == 0))
                refuse_traced(options.name, "an array has at most 64 axes, and a strided one has at least one");
            tag = {type_tag(*argument.raw.type), argument.identity[0], ArgumentKind::array, !is_strided, is_strided};
            has_planned = true;
            key.is_wide |= (argument.identity[1] & detail::planned_large) != 0;
        } else if (argument.role != Role::passed) {
            tag = {argument.identity[0], argument.identity[1], ArgumentKind::constant, true, false};
            key.is_changing |= argument.role == Role::changing;
        } else if (detail::is_view(passed) && passed != Passed::tensor_map) {
            const View &view = view_of(argument);
            tag = {type_tag(*view.type), view.shape.rank(), ArgumentKind::array, view.contiguous,
                   view.address == 0 && view.size != 0};
            key.is_wide |= view.size > max_narrow_count ||
                           (!view.contiguous && view.storage->bytes > max_narrow_count * view.element_size());
        } else if (detail::is_value(passed)) {
            tag = {type_tag(*argument.raw.type), argument.identity[0],
                   passed == Passed::number ? ArgumentKind::number : ArgumentKind::value, true, false};
        } else if (passed == Passed::local) {
            tag = {type_tag(*argument.raw.type), 1, ArgumentKind::local, true, false};
        } else if (passed == Passed::tensor_map) {
            refuse_traced(options.name, fmt::format("argument {} is a tensor map. Pass its array", index));
        } else {
            refuse_traced(options.name, fmt::format("argument {} is a native handle, whose size is not known. Make an "
                                                    "array of it with Buffer::adopt",
                                                    index));
        }
        hash = hash * 3 + tag.first + tag.second;
    }
    if (tracer.is_map) {
        if (arguments.empty() || tag_store[0].kind != ArgumentKind::array)
            throw ArgumentError("map: its first argument is the output, which must be an array");
        if (!has_planned)
            common_shape("map", arguments);
        key.covers_map = !has_size(sizes) && !key.has_id_offset && sizes.local.rank <= 1 && sizes.cluster.rank == 0;
    }
}

FilledCall::FilledCall(detail::TracerState &tracer, const Variant &found, const Queue &queue, TaggedCall &call,
                       const View *fault) {
    using detail::Access;
    for (const trace::FixedExtent &fixed : found.trace->graph.fixed_extents)
        check_extent(found.trace->graph, fixed, call.arguments[fixed.argument]);
    const DeviceKernel &on_device = Access::state(found.kernel).for_queue(Access::state(queue));
    IdCounts counts{};
    if (found.trace->lanes == 1)
        counts = found.sizes.settle(on_device, call);
    else
        call.sizes.at_least = counts[0] = map_work_items(call.arguments, found.trace->lanes, queue.device().info());
    const auto groups = may_need_folding(call.sizes) ? fold_launch(on_device, call.sizes) : std::nullopt;
    if (groups) [[unlikely]] {
        call.key.is_folded = true;
        folded = tracer.variant_for(found.trace, queue.context(), call);
    }
    const Variant &variant = groups ? *folded : found;
    kernel = &variant.kernel;
    for (const auto &[slot, type, misaligned_bits, is_written, is_overwritten] : variant.fillers) {
        const auto given = [&, index = slot.argument]() -> const TracedArgument & { return call.arguments[index]; };
        detail::RawArgument &argument = arguments[count];
        std::uint64_t &word = words[count++];
        static_assert(std::endian::native == std::endian::little, "a narrow index is the first bytes of its word");
        argument = {{&word}, type, Passed::value, false};
        switch (slot.fill) {
        case Fill::value:
            argument.data = given().raw.data;
            break;
        case Fill::rounded: {
            double number = 0;
            std::memcpy(&number, static_cast<const char *>(given().raw.data) + slot.axis * sizeof number,
                        sizeof number);
            word = std::bit_cast<std::uint32_t>(static_cast<float>(number));
            break;
        }
        case Fill::memory:
            argument = given().raw;
            if (const View &view = view_of(given()); ((view.byte_offset & misaligned_bits) != 0 && view.size != 0) ||
                                                     (is_written && (argument.is_const || view.read_only))) [[unlikely]]
                refuse_array(variant, slot.argument, view);
            if (is_overwritten && !view_of(given()).contiguous && may_overlap_itself(view_of(given()))) [[unlikely]]
                refuse_repeated_elements(variant, slot.argument);
            argument.passed = variant.tags[slot.argument].with_offset ? Passed::view_with_offset : Passed::view;
            break;
        case Fill::size:
            word = given().raw.passed == Passed::local ? given().raw.word : view_of(given()).size;
            break;
        case Fill::extent:
            word = view_of(given()).shape[slot.axis];
            break;
        case Fill::stride:
            word = static_cast<std::uint64_t>(view_of(given()).strides[slot.axis]);
            break;
        case Fill::pool_offset:
            word = pool_units(variant, call, slot.argument);
            break;
        case Fill::id_count:
            word = counts[slot.axis];
            break;
        case Fill::id_offset:
            word = call.sizes.offset[slot.axis];
            break;
        case Fill::group_count:
            word = (*groups)[slot.axis];
            break;
        case Fill::fault:
            argument = {{fault}, fault->type, Passed::view, false};
            break;
        default:
            argument = {{}, &type_of<void>(), Passed::local, false};
            argument.word = trace::pool_unit * pool_units(variant, call, call.arguments.size());
        }
    }
    // The kernel adds the offset itself, which works on CUDA too.
    std::fill_n(call.sizes.offset.sizes, 3, 0);
}

} // namespace hotkern::runtime
