#include "runtime/array/strided_copy.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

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

bool has_addresses(const detail::View &view) {
    return view.storage->device->hardware->info.view_alignment == 1;
}

std::pair<std::ptrdiff_t, std::ptrdiff_t> stretch_of(const detail::View &view, std::ptrdiff_t period) {
    std::pair<std::ptrdiff_t, std::ptrdiff_t> stretch{0, times(view.element_size(), 1)};
    for (std::size_t axis = 0; axis != view.shape.rank(); ++axis) {
        const std::ptrdiff_t stride = view.shape[axis] == 1 ? 0 : times(view.element_size(), view.strides[axis]);
        if (period == 0 || stride % period != 0)
            (stride < 0 ? stretch.first : stretch.second) += times(view.shape[axis] - 1, stride);
    }
    return stretch;
}

std::uintptr_t start_of(const detail::View &view) {
    return view.storage->memory->native + view.byte_offset;
}

bool may_overlap(const detail::View &a, const detail::View &b) {
    if (a.size == 0 || b.size == 0 ||
        (a.storage->memory->native != b.storage->memory->native && !(has_addresses(a) && has_addresses(b))))
        return false;
    const auto distance = static_cast<std::ptrdiff_t>(start_of(b) - start_of(a));
    const auto [a_begin, a_end] = stretch_of(a);
    const auto [b_begin, b_end] = stretch_of(b);
    if (a_begin >= distance + b_end || distance + b_begin >= a_end)
        return false;
    // Interleaved views, such as two columns of a matrix, take different parts of each stride.
    for (std::size_t axis = 0; axis != a.shape.rank(); ++axis) {
        const std::ptrdiff_t period = a.shape[axis] == 1 ? 0 : std::abs(times(a.element_size(), a.strides[axis]));
        if (period == 0)
            continue;
        const auto own = stretch_of(a, period), other = stretch_of(b, period);
        const std::ptrdiff_t gap = ((distance + other.first - own.first) % period + period) % period;
        if (gap >= own.second - own.first && gap + other.second - other.first <= period)
            return false;
    }
    return true;
}

bool may_overlap_itself(const detail::View &view) {
    if (view.contiguous)
        return false;
    // Each stride must step over all that the shorter ones span.
    const auto length = [&](std::size_t axis) { return std::pair(std::abs(view.strides[axis]), axis); };
    for (std::size_t axis = 0; axis != view.shape.rank(); ++axis) {
        if (view.shape[axis] == 1)
            continue;
        std::ptrdiff_t span = 1;
        for (std::size_t inner = 0; inner != view.shape.rank(); ++inner)
            if (view.shape[inner] != 1 && length(inner) < length(axis))
                span += times(view.shape[inner] - 1, length(inner).first);
        if (length(axis).first < span)
            return true;
    }
    return false;
}

} // namespace hotkern::runtime
