#include "runtime/traced/overlap.hpp"

#include "runtime/array/strided_copy.hpp"
#include "runtime/array/transfer.hpp"
#include "runtime/launch/binding.hpp"

#include <algorithm>
#include <cstdint>

namespace hotkern::runtime {

namespace {

bool are_same_elements(const detail::View &a, const detail::View &b) {
    if (a.element_size() != b.element_size() || a.shape != b.shape || start_of(a) != start_of(b))
        return false;
    for (std::size_t axis = 0; axis != a.shape.rank(); ++axis)
        if (a.shape[axis] != 1 && a.strides[axis] != b.strides[axis])
            return false;
    return true;
}

bool overwrites(const detail::RawArgument &out, const detail::TracedArgument &input, Overlap harmless) {
    const detail::View *const written = view_in(out);
    const detail::View *const read = input.role == detail::Role::passed ? view_in(input.raw) : nullptr;
    if (written == nullptr || read == nullptr)
        return false;
    if (harmless == Overlap::none)
        return may_overlap(*written, *read);
    return written != read && may_overlap(*written, *read) && !are_same_elements(*written, *read);
}

} // namespace

bool overwrites_input(const detail::RawArgument &out, detail::TracedArguments inputs, Overlap harmless) {
    return std::ranges::any_of(inputs,
                               [&](const detail::TracedArgument &input) { return overwrites(out, input, harmless); });
}

StagedInputs::StagedInputs(const Queue &queue, const detail::RawArgument &out, detail::TracedArguments given,
                           const EventList &wait_for, Overlap harmless)
    : arguments(given.begin(), given.end()) {
    for (detail::TracedArgument &argument : arguments) {
        if (!overwrites(out, argument, harmless))
            continue;
        const detail::View &view = *view_in(argument.raw);
        AnyArray &copy =
            copies_.emplace_back(queue, view.type->size != 0 ? *view.type : type_of<std::uint8_t>(), view.shape);
        copy_between(queue, detail::Access::state(copy), view, {.wait_for = wait_for});
        argument.raw = detail::erase(copy);
    }
}

} // namespace hotkern::runtime
