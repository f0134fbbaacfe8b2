#pragma once

#include <hotkern/hotkern.hpp>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

namespace hotkern::test {

/// A view beside the place of each of its elements in the memory, found by listing them and not from strides.
struct ModelView {
    AnyArray array;
    std::vector<std::size_t> extents;
    std::vector<std::size_t> places; ///< In row-major order

    explicit ModelView(const AnyArray &whole) : array(whole), extents(whole.shape().extents()), places(whole.size()) {
        std::iota(places.begin(), places.end(), 0);
    }

    /// Keeps these positions of one dimension.
    void take(std::size_t dimension, const Index &index, const std::vector<std::size_t> &positions) {
        std::vector<Index> indices(dimension, Slice{});
        indices.push_back(index);
        array = array.view(indices);
        const std::size_t inner = count_from(dimension + 1);
        std::vector<std::size_t> kept;
        for (std::size_t first = 0; first < places.size(); first += inner * extents[dimension])
            for (const std::size_t position : positions)
                for (std::size_t rest = 0; rest < inner; ++rest)
                    kept.push_back(places[first + position * inner + rest]);
        places = std::move(kept);
        extents[dimension] = positions.size();
        if (index.is_position)
            extents.erase(extents.begin() + static_cast<std::ptrdiff_t>(dimension));
    }

    void transpose(const std::vector<std::size_t> &axes) {
        array = array.transpose(axes);
        std::vector<std::size_t> moved(places.size());
        std::vector<std::size_t> turned(axes.size());
        for (std::size_t index = 0; index < moved.size(); ++index) {
            std::size_t before = 0;
            for (std::size_t dimension = axes.size(), rest = index; dimension-- > 0; rest /= extents[axes[dimension]])
                before += rest % extents[axes[dimension]] * count_from(axes[dimension] + 1);
            moved[index] = places[before];
        }
        std::transform(axes.begin(), axes.end(), turned.begin(), [&](std::size_t axis) { return extents[axis]; });
        places = std::move(moved);
        extents = std::move(turned);
    }

private:
    std::size_t count_from(std::size_t dimension) const {
        std::size_t count = 1;
        for (; dimension < extents.size(); ++dimension)
            count *= extents[dimension];
        return count;
    }
};

/// A random view of shape `wanted`, of a contiguous array that has enough elements.
class ViewMaker {
public:
    explicit ViewMaker(unsigned seed) : random_(seed) {}

    std::size_t below(std::size_t end) { return random_() % end; }

    /// At most 3 ^ rank * 2 times the wanted elements are needed.
    ModelView make(const AnyArray &memory, const std::vector<std::size_t> &wanted) {
        std::vector<std::size_t> axes(wanted.size());
        std::iota(axes.begin(), axes.end(), 0);
        if (below(3) != 0)
            std::shuffle(axes.begin(), axes.end(), random_);
        std::vector<std::size_t> extents(wanted.size());
        std::vector<std::size_t> steps(wanted.size());
        std::size_t size = 2;
        for (std::size_t dimension = 0; dimension < wanted.size(); ++dimension) {
            steps[axes[dimension]] = below(4) == 0 ? 2 : 1;
            extents[axes[dimension]] = wanted[dimension] * steps[axes[dimension]] + (below(3) == 0 ? 1 : 0);
            size *= extents[axes[dimension]];
        }

        // One more dimension, of 2, is dropped by a position.
        const std::size_t dropped = below(2) == 0 ? 0 : below(wanted.size() + 1);
        extents.insert(extents.begin() + static_cast<std::ptrdiff_t>(dropped), 2);
        const std::size_t start = below(9);
        ModelView view(memory.slice(start, start + size).reshape(Shape(extents)));
        for (std::size_t &place : view.places)
            place += start;
        const std::size_t position = below(2);
        view.take(dropped, static_cast<int>(position) - (below(2) == 0 ? 2 : 0), {position});
        for (std::size_t dimension = 0; dimension < wanted.size(); ++dimension)
            cut(view, axes[dimension], wanted[dimension], steps[axes[dimension]]);
        view.transpose(axes);
        return view;
    }

private:
    void cut(ModelView &view, std::size_t dimension, std::size_t count, std::size_t step) {
        const std::size_t first = below(view.extents[dimension] - count * step + 1);
        std::vector<std::size_t> positions(count);
        for (std::size_t index = 0; index < count; ++index)
            positions[index] = first + index * step;
        view.take(dimension, Slice{first, first + count * step, static_cast<std::ptrdiff_t>(step)}, positions);
        if (below(4) == 0) {
            std::iota(positions.rbegin(), positions.rend(), 0);
            view.take(dimension, Slice{.step = -1}, positions);
        }
    }

    std::mt19937 random_;
};

} // namespace hotkern::test
