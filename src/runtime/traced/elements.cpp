#include "runtime/traced/elements.hpp"

#include "runtime/launch/binding.hpp"

#include <hotkern/trace/math.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::runtime {

namespace {

/// There are no vectors of bool.
const Type &lanes_of(const Type &element, int lanes) {
    return type_of(element.scalar == Scalar::boolean ? Scalar::u8 : element.scalar, lanes);
}

} // namespace

const detail::View *view_given(const detail::TracedArgument &argument) {
    return argument.role == detail::Role::passed ? view_in(argument.raw) : nullptr;
}

const detail::View &common_shape(const char *operation, detail::TracedArguments arguments) {
    const detail::View *first = nullptr;
    for (const detail::TracedArgument &argument : arguments) {
        const detail::View *const view = view_given(argument);
        if (argument.role == detail::Role::planned ||
            (argument.role == detail::Role::passed && argument.raw.passed == detail::Passed::local))
            throw ArgumentError(fmt::format("{}: it takes arrays, values and constants only", operation));
        if (view != nullptr && first != nullptr && view->shape != first->shape)
            throw ArgumentError(fmt::format("{}: its arrays must have one shape, but there are {} and {}", operation,
                                            to_string(first->shape), to_string(view->shape)));
        first = first != nullptr ? first : view;
    }
    if (first == nullptr)
        throw ArgumentError(fmt::format("{}: it needs an array", operation));
    return *first;
}

bool are_aligned(detail::TracedArguments arguments, const DeviceInfo &device) {
    return std::ranges::all_of(arguments, [&](const detail::TracedArgument &argument) {
        const detail::View *const view = view_given(argument);
        // A borrowed buffer of a CPU may lie at any address of the host's, which its handle does not show.
        return view == nullptr ||
               (view->size != 0 && (view->byte_offset | view->storage->memory->native) % widest_access == 0 &&
                (device.type != DeviceType::cpu || view->storage->pool != nullptr));
    });
}

int lanes_for(detail::TracedArguments arguments, const DeviceInfo &device) {
    std::size_t largest = 1;
    for (const detail::TracedArgument &argument : arguments)
        if (const detail::View *const view = view_given(argument)) {
            if (!view->contiguous || view->type->kind != TypeKind::scalar || view->type->scalar == Scalar::boolean)
                return 1;
            largest = std::max<std::size_t>(largest, view->type->size);
        }
    return are_aligned(arguments, device) ? static_cast<int>(widest_access / largest) : 1;
}

std::vector<std::vector<detail::Ref>> load_lanes(detail::Refs inputs, const Expr &index, int lanes) {
    std::vector<std::vector<detail::Ref>> items(lanes, {inputs.begin(), inputs.end()});
    for (std::size_t input = 0; input != inputs.size(); ++input) {
        if (!inputs[input] || detail::builder().kind(inputs[input]) != detail::RefKind::array)
            continue;
        const ArrayRef array(inputs[input]);
        const Expr loaded = (lanes == 1 ? array : array.as(lanes_of(array.type(), lanes)))[index];
        for (int lane = 0; lane != lanes; ++lane)
            items[lane][input] = (lanes == 1 ? loaded : cast(array.type(), loaded[lane])).ref();
    }
    return items;
}

void store_lanes(const ArrayRef &out, const Expr &index, detail::Refs values, const SourceLocation &where) {
    std::vector<detail::Ref> lanes;
    lanes.reserve(values.size());
    for (const detail::Ref value : values)
        lanes.push_back(converted(out.type(), value, where).ref());
    const Type &whole = lanes_of(out.type(), static_cast<int>(lanes.size()));
    out.as(whole, where)[{index, where}] = Operand(Expr(detail::builder().compose(whole, lanes)), where);
}

Expr converted(const Type &type, detail::Ref value, const SourceLocation &where) {
    detail::Builder &builder = detail::builder(where);
    return Expr(builder.read(builder.variable(type, value)));
}

} // namespace hotkern::runtime
