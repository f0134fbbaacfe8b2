#include "runtime/array/strided_copy.hpp"

#include <algorithm>

namespace hotkern::runtime {

namespace {

std::ptrdiff_t times(std::size_t count, std::ptrdiff_t stride) {
    return static_cast<std::ptrdiff_t>(count) * stride;
}

void add_pieces(const StridedCopy &copy, std::size_t most_bytes, std::size_t most_axes,
                std::vector<StridedCopy> &pieces) {
    if (copy.axes.empty() || (copy.bytes() <= most_bytes && copy.axes.size() <= most_axes))
        return pieces.push_back(copy);
    const StridedCopy::Axis outer = copy.axes[0];
    const std::size_t step =
        copy.axes.size() > most_axes ? 1 : std::max<std::size_t>(most_bytes / (copy.bytes() / outer.extent), 1);
    for (std::size_t first = 0; first < outer.extent; first += step) {
        StridedCopy piece = copy;
        piece.to += times(first, outer.to);
        piece.from += times(first, outer.from);
        piece.axes[0].extent = std::min(step, outer.extent - first);
        add_pieces(piece.merged(), most_bytes, most_axes, pieces);
    }
}

/// The view's first byte, and the one after its last.
std::pair<std::ptrdiff_t, std::ptrdiff_t> stretch_of(const detail::View &view) {
    const StridedCopy copy = copy_between(&view, nullptr).sorted();
    std::ptrdiff_t end = copy.to + times(copy.run, 1);
    for (const StridedCopy::Axis &axis : copy.axes)
        end += times(axis.extent - 1, axis.to);
    return {copy.to, end};
}

} // namespace

std::size_t StridedCopy::runs() const {
    std::size_t count = 1;
    for (const Axis &axis : axes)
        count *= axis.extent;
    return count;
}

StridedCopy StridedCopy::run_at(std::size_t index) const {
    StridedCopy one{to, from, run, {}};
    for (std::size_t axis = axes.size(); axis-- > 0; index /= axes[axis].extent) {
        one.to += times(index % axes[axis].extent, axes[axis].to);
        one.from += times(index % axes[axis].extent, axes[axis].from);
    }
    return one;
}

StridedCopy StridedCopy::merged() const {
    std::vector<Axis> inner_first{{run, 1, 1}};
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
        Axis &inner = inner_first.back();
        if (axis->to == times(inner.extent, inner.to) && axis->from == times(inner.extent, inner.from))
            inner.extent *= axis->extent;
        else if (axis->extent != 1)
            inner_first.push_back(*axis);
    }
    return {to, from, inner_first[0].extent, {inner_first.rbegin(), inner_first.rend() - 1}};
}

StridedCopy StridedCopy::sorted() const {
    StridedCopy copy = *this;
    for (Axis &axis : copy.axes)
        if (axis.to < 0) {
            copy.to += times(axis.extent - 1, axis.to);
            copy.from += times(axis.extent - 1, axis.from);
            axis = {axis.extent, -axis.to, -axis.from};
        }
    std::sort(copy.axes.begin(), copy.axes.end(), [](const Axis &a, const Axis &b) { return a.to > b.to; });
    return copy.merged();
}

std::vector<StridedCopy> StridedCopy::pieces(std::size_t most_bytes, std::size_t most_axes) const {
    std::vector<StridedCopy> all;
    add_pieces(*this, most_bytes, most_axes, all);
    return all;
}

StridedCopy copy_between(const detail::View *to, const detail::View *from) {
    const detail::View &either = to != nullptr ? *to : *from;
    const std::size_t element = either.element_size();
    const auto start = [](const detail::View *view) { return view != nullptr ? times(view->byte_offset, 1) : 0; };
    StridedCopy copy{start(to), start(from), element, {}};
    std::size_t packed = either.size;
    for (std::size_t dimension = 0; dimension < either.shape.rank(); ++dimension) {
        packed /= either.shape[dimension];
        const auto stride = [&](const detail::View *view) {
            return times(element, view != nullptr ? view->strides[dimension] : times(packed, 1));
        };
        if (either.shape[dimension] != 1) // its stride may be anything
            copy.axes.push_back({either.shape[dimension], stride(to), stride(from)});
    }
    return copy.merged();
}

bool may_overlap(const detail::View &a, const detail::View &b) {
    if (a.size == 0 || b.size == 0 || a.storage->memory->native != b.storage->memory->native)
        return false;
    const auto [a_begin, a_end] = stretch_of(a);
    const auto [b_begin, b_end] = stretch_of(b);
    return a_begin < b_end && b_begin < a_end;
}

bool may_overlap_itself(const detail::View &view) {
    if (view.contiguous)
        return false;
    const StridedCopy copy = copy_between(&view, &view).sorted();
    std::ptrdiff_t reach = times(copy.run, 1);
    for (auto axis = copy.axes.rbegin(); axis != copy.axes.rend(); ++axis) {
        if (axis->to < reach)
            return true;
        reach += times(axis->extent - 1, axis->to);
    }
    return false;
}

} // namespace hotkern::runtime
