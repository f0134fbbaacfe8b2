#include "runtime/walk.hpp"

#include <algorithm>

namespace hotkern::runtime {

namespace {

std::ptrdiff_t times(std::size_t count, std::ptrdiff_t stride) {
    return static_cast<std::ptrdiff_t>(count) * stride;
}

void add_pieces(const Walk &walk, std::size_t most_bytes, std::size_t most_axes, std::vector<Walk> &pieces) {
    if (walk.axes.empty() || (walk.bytes() <= most_bytes && walk.axes.size() <= most_axes))
        return pieces.push_back(walk);
    const Walk::Axis outer = walk.axes[0];
    const std::size_t step =
        walk.axes.size() > most_axes ? 1 : std::max<std::size_t>(most_bytes / (walk.bytes() / outer.extent), 1);
    for (std::size_t first = 0; first < outer.extent; first += step) {
        Walk piece = walk;
        piece.to += times(first, outer.to);
        piece.from += times(first, outer.from);
        piece.axes[0].extent = std::min(step, outer.extent - first);
        add_pieces(piece.merged(), most_bytes, most_axes, pieces);
    }
}

/// The view's first byte, and the one after its last.
std::pair<std::ptrdiff_t, std::ptrdiff_t> stretch_of(const detail::View &view) {
    const Walk walk = walk_between(&view, nullptr).sorted();
    std::ptrdiff_t end = walk.to + times(walk.run, 1);
    for (const Walk::Axis &axis : walk.axes)
        end += times(axis.extent - 1, axis.to);
    return {walk.to, end};
}

} // namespace

std::size_t Walk::runs() const {
    std::size_t count = 1;
    for (const Axis &axis : axes)
        count *= axis.extent;
    return count;
}

Walk Walk::run_at(std::size_t index) const {
    Walk one{to, from, run, {}};
    for (std::size_t axis = axes.size(); axis-- > 0; index /= axes[axis].extent) {
        one.to += times(index % axes[axis].extent, axes[axis].to);
        one.from += times(index % axes[axis].extent, axes[axis].from);
    }
    return one;
}

Walk Walk::merged() const {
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

Walk Walk::sorted() const {
    Walk walk = *this;
    for (Axis &axis : walk.axes)
        if (axis.to < 0) {
            walk.to += times(axis.extent - 1, axis.to);
            walk.from += times(axis.extent - 1, axis.from);
            axis = {axis.extent, -axis.to, -axis.from};
        }
    std::sort(walk.axes.begin(), walk.axes.end(), [](const Axis &a, const Axis &b) { return a.to > b.to; });
    return walk.merged();
}

std::vector<Walk> Walk::pieces(std::size_t most_bytes, std::size_t most_axes) const {
    std::vector<Walk> all;
    add_pieces(*this, most_bytes, most_axes, all);
    return all;
}

Walk walk_between(const detail::View *to, const detail::View *from) {
    const detail::View &either = to != nullptr ? *to : *from;
    const std::size_t element = either.element_size();
    const auto start = [](const detail::View *view) { return view != nullptr ? times(view->byte_offset, 1) : 0; };
    Walk walk{start(to), start(from), element, {}};
    std::size_t packed = either.size;
    for (std::size_t dimension = 0; dimension < either.shape.rank(); ++dimension) {
        packed /= either.shape[dimension];
        const auto stride = [&](const detail::View *view) {
            return times(element, view != nullptr ? view->strides[dimension] : times(packed, 1));
        };
        if (either.shape[dimension] != 1) // its stride may be anything
            walk.axes.push_back({either.shape[dimension], stride(to), stride(from)});
    }
    return walk.merged();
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
    const Walk walk = walk_between(&view, &view).sorted();
    std::ptrdiff_t reach = times(walk.run, 1);
    for (auto axis = walk.axes.rbegin(); axis != walk.axes.rend(); ++axis) {
        if (axis->to < reach)
            return true;
        reach += times(axis->extent - 1, axis->to);
    }
    return false;
}

} // namespace hotkern::runtime
