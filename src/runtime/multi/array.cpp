#include <hotkern/multi_array.hpp>

#include "runtime/device/view.hpp"
#include "runtime/multi/split.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern {

namespace {

using Part = detail::MultiArrayState::Part;

const Part &part_on(const AnyMultiArray &array, std::size_t device) {
    const std::vector<Part> &parts = detail::Access::state(array).parts;
    if (device >= parts.size() || !parts[device].whole)
        throw ArgumentError(fmt::format("a multi-array has no part on {}: it lies on {}",
                                        runtime::describe(array.context(), device),
                                        runtime::describe(array.context(), array.devices())));
    return parts[device];
}

void require_queues(const char *operation, const AnyMultiArray &array, const MultiQueue &queues) {
    runtime::require_same_context(operation, array, queues.queues()[0]);
    for (const std::size_t device : array.devices())
        queues.on(device);
}

template <class Value, class Read>
PerDevice<Value> of_each_part(const detail::MultiArrayState &array, Read read) {
    std::vector<Value> values(array.parts.size());
    std::transform(array.parts.begin(), array.parts.end(), values.begin(), read);
    return per_device(std::move(values));
}

/// Calls `copy(own rows, queue, bytes before them)` for the parts on `devices`, and waits for what that starts.
template <class Copy>
void copy_parts(const char *operation, const AnyMultiArray &array, const MultiQueue &queues,
                const std::vector<std::size_t> &devices, const void *host, std::size_t count, Copy copy) {
    require_queues(operation, array, queues);
    if (count != array.size())
        throw ArgumentError(
            fmt::format("{}: the host's range has {} elements and the multi-array {}", operation, count, array.size()));
    if (count == 0)
        return;
    if (host == nullptr)
        throw ArgumentError(fmt::format("{}: the host pointer is null", operation));
    const MultiQueue used = queues.select(devices);
    try {
        for (const std::size_t device : devices) {
            const Part &part = part_on(array, device);
            copy(part.own, queues.on(device), part.first_row * (count / array.shape()[0]) * array.type().size);
        }
    } catch (const Error &) {
        used.finish(); // the copies that have begun use the host's memory
        throw;
    }
    used.finish();
}

} // namespace

void runtime::require_same_context(const char *operation, const AnyMultiArray &array, const Queue &queue) {
    if (array.context() != queue.context())
        throw ArgumentError(fmt::format("{}: the multi-array is on {}, but the queue is of another Context, on {}",
                                        operation, describe(array.context(), array.devices()),
                                        describe(queue.context(), queue.device_index())));
}

AnyMultiArray::AnyMultiArray(const MultiQueue &queues, const Type &type, const Shape &shape, const Split &split) {
    state_ = std::make_shared<detail::MultiArrayState>(queues.context());
    state_->type = &type;
    state_->shape = shape;
    state_->size = runtime::count_elements(shape, std::max<std::size_t>(type.size, 1));
    state_->split = split;
    runtime::spread(*state_, queues);
}

const Context &AnyMultiArray::context() const {
    return state().context;
}

const std::vector<std::size_t> &AnyMultiArray::devices() const {
    return state().devices;
}

const Type &AnyMultiArray::type() const {
    return *state().type;
}

const Shape &AnyMultiArray::shape() const {
    return state().shape;
}

std::size_t AnyMultiArray::size() const {
    return state().size;
}

const Split &AnyMultiArray::split() const {
    return state().split;
}

AnyArray AnyMultiArray::part(std::size_t device) const {
    return part_on(*this, device).whole;
}

AnyArray AnyMultiArray::own_rows(std::size_t device) const {
    return part_on(*this, device).own;
}

PerDevice<std::size_t> AnyMultiArray::offsets() const {
    return of_each_part<std::size_t>(state(), [](const Part &part) { return part.first_row; });
}

PerDevice<std::size_t> AnyMultiArray::counts() const {
    return of_each_part<std::size_t>(state(), [](const Part &part) { return part.rows; });
}

PerDevice<Shape> AnyMultiArray::shapes() const {
    return of_each_part<Shape>(state(), [&](const Part &part) { return runtime::with_rows(shape(), part.rows); });
}

PerDevice<Range> AnyMultiArray::ranges() const {
    if (shape().rank() > 3)
        throw ArgumentError(fmt::format("ranges: a launch has up to three dimensions, but the multi-array has the "
                                        "shape {}. Use a static kernel with shapes()",
                                        to_string(shape())));
    return of_each_part<Range>(state(), [&](const Part &part) {
        Range range;
        range.rank = static_cast<unsigned>(shape().rank());
        std::reverse_copy(shape().extents().begin(), shape().extents().end(), range.sizes);
        range.sizes[range.rank - 1] = part.rows;
        return range;
    });
}

void AnyMultiArray::write(const MultiQueue &queues, const void *host, std::size_t count) const {
    copy_parts("write", *this, queues, devices(), host, count,
               [&](const AnyArray &rows, const Queue &queue, std::size_t offset) {
                   rows.write_async(queue, static_cast<const char *>(host) + offset, rows.size());
               });
    exchange_halos(queues);
    queues.select(devices()).finish();
}

void AnyMultiArray::read(const MultiQueue &queues, void *host, std::size_t count) const {
    copy_parts("read", *this, queues, split().clone ? std::vector{devices()[0]} : devices(), host, count,
               [&](const AnyArray &rows, const Queue &queue, std::size_t offset) {
                   rows.read_async(queue, static_cast<char *>(host) + offset, rows.size());
               });
}

void AnyMultiArray::fill(const MultiQueue &queues, const void *element) const {
    require_queues("fill", *this, queues);
    for (const std::size_t device : devices())
        part(device).fill(queues.on(device), element);
}

void AnyMultiArray::exchange_halos(const MultiQueue &queues) const {
    require_queues("exchange_halos", *this, queues);
    const std::lock_guard lock(state().mutex);
    // Every device packs before any waits, or the exchange would pass down the row of devices one by one.
    for (detail::MultiArrayState::Route &route : state().routes)
        if (route.parcel)
            route.parcel.copy_from(queues.on(route.sender), route.rows, {route.unpacked, &route.packed});
    for (detail::MultiArrayState::Route &route : state().routes)
        if (route.parcel)
            route.halo.copy_from(queues.on(route.receiver), route.parcel, {route.packed, &route.unpacked});
        else
            route.halo.copy_from(queues.on(route.receiver), route.rows);
}

} // namespace hotkern
