#include "runtime/multi/split.hpp"

#include "runtime/device/view.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hotkern::runtime {

namespace {

using detail::MultiArrayState;

void check_split(const Split &split, const Shape &shape, std::size_t queues) {
    if (shape.rank() == 0)
        throw ArgumentError("a multi-array needs at least one dimension");
    if (split.clone && (split.halo != 0 || split.periodic || !split.weights.empty()))
        throw ArgumentError("a cloned multi-array has neither weights nor halos");
    if (split.halo > shape[0] && shape[0] != 0)
        throw ArgumentError(fmt::format("a halo of {} rows is more than the array of shape {} has", split.halo.value,
                                        to_string(shape)));
    if (split.weights.empty())
        return;
    if (split.weights.size() != queues)
        throw ArgumentError(
            fmt::format("a split has {} weights, but the multi-queue has {} queues", split.weights.size(), queues));
    const double total = std::accumulate(split.weights.begin(), split.weights.end(), 0.0);
    if (!std::isfinite(total) || total <= 0 || *std::min_element(split.weights.begin(), split.weights.end()) < 0)
        throw ArgumentError("a split's weights must be finite, not negative, and not all 0");
}

/// Each gets its share rounded down, and the rows left go to the largest remainders, the first ones first.
std::vector<std::size_t> share_rows(std::size_t rows, const std::vector<double> &weights) {
    const long double total = std::accumulate(weights.begin(), weights.end(), 0.0L);
    std::vector<std::size_t> counts;
    std::vector<long double> remainders;
    std::size_t left = rows;
    for (const double weight : weights) {
        const long double share = static_cast<long double>(rows) * (weight / total);
        counts.push_back(std::min(static_cast<std::size_t>(share), left));
        remainders.push_back(weight == 0 ? -HUGE_VALL : share - static_cast<long double>(counts.back()));
        left -= counts.back();
    }
    for (; left != 0; --left) {
        const auto largest = std::max_element(remainders.begin(), remainders.end());
        ++counts[largest - remainders.begin()];
        *largest -= 1;
    }
    return counts;
}

/// Connects the halo that starts at row `at` of a part. It may span several parts, and the array's end.
void route_halo(MultiArrayState &array, const MultiQueue &queues, std::size_t receiver, std::size_t at) {
    const MultiArrayState::Part &part = array.parts[receiver];
    const std::size_t all_rows = array.shape[0];
    for (const std::size_t end = at + array.split.halo; at < end;) {
        // Counted from one whole array before the first row, so as not to be negative.
        const std::size_t shifted = all_rows + part.first_row + at - array.split.halo;
        const std::size_t row = shifted % all_rows;
        const std::size_t sender = *std::find_if(array.devices.begin(), array.devices.end(), [&](std::size_t device) {
            return row < array.parts[device].first_row + array.parts[device].rows;
        });
        const MultiArrayState::Part &owner = array.parts[sender];
        const std::size_t first = row - owner.first_row;
        const std::size_t count = std::min(end - at, owner.rows - first);
        const AnyArray halo = part.whole.slice(at, at + count);
        if (array.split.periodic || shifted / all_rows == 1) {
            AnyArray parcel =
                sender == receiver ? AnyArray() : AnyArray(queues.on(receiver), *array.type, halo.shape());
            array.routes.push_back({sender, receiver, owner.own.slice(first, first + count), parcel, halo, {}, {}});
        } else {
            Event zeroed;
            halo.buffer().fill(queues.on(receiver), "", 1, {.signal = &zeroed});
            halo.add_pending(zeroed);
        }
        at += count;
    }
}

} // namespace

Shape with_rows(const Shape &shape, std::size_t rows) {
    std::vector<std::size_t> extents = shape.extents();
    extents[0] = rows;
    return Shape(std::move(extents));
}

void spread(MultiArrayState &array, const MultiQueue &queues) {
    const Split &split = array.split;
    check_split(split, array.shape, queues.size());
    const std::vector<std::size_t> counts =
        share_rows(array.shape[0], split.weights.empty() ? std::vector<double>(queues.size(), 1) : split.weights);
    array.parts.resize(array.context.devices().size());
    std::size_t next_row = 0;
    for (const Queue &queue : queues) {
        MultiArrayState::Part &part = array.parts[queue.device_index()];
        part.rows = split.clone ? array.shape[0] : counts[array.devices.size()];
        part.first_row = split.clone ? 0 : next_row;
        const std::size_t halo = part.rows != 0 ? split.halo.value : 0;
        part.whole = AnyArray(queue, *array.type, with_rows(array.shape, part.rows + 2 * halo));
        part.own = part.whole.slice(halo, halo + part.rows);
        next_row += part.rows;
        array.devices.push_back(queue.device_index());
    }
    for (const std::size_t device : array.devices)
        if (array.parts[device].own.size() != 0) {
            route_halo(array, queues, device, 0);
            route_halo(array, queues, device, split.halo + array.parts[device].rows);
        }
}

} // namespace hotkern::runtime
