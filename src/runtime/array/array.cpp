#include <hotkern/array.hpp>

#include "runtime/array/transfer.hpp"
#include "runtime/device/view.hpp"
#include "runtime/launch/type_match.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace hotkern {

namespace {

AnyArray array_at(detail::Placement placement) {
    return detail::Access::wrap<AnyArray>(runtime::make_view(std::move(placement)));
}

std::size_t element_size_of(const Type &type) {
    if (type.size == 0)
        throw ArgumentError("an array needs an element type; use a Buffer for untyped bytes");
    return type.size;
}

Shape shape_filling(const Buffer &buffer, const Type &type) {
    if (buffer.size_bytes() % element_size_of(type) != 0)
        throw ArgumentError(fmt::format("a buffer of {} bytes is no whole number of {}, of {} bytes each",
                                        buffer.size_bytes(), to_string(type), type.size));
    return Shape{buffer.size_bytes() / type.size};
}

bool stays_inside(std::size_t available, const Shape &shape, std::span<const std::ptrdiff_t> strides,
                  std::size_t offset) {
    if (offset >= available)
        return false;
    auto lowest = static_cast<std::ptrdiff_t>(offset);
    auto highest = lowest;
    for (std::size_t dimension = 0; dimension < shape.rank(); ++dimension) {
        std::ptrdiff_t reach = 0;
        std::ptrdiff_t &end = strides[dimension] < 0 ? lowest : highest;
        if (__builtin_mul_overflow(shape[dimension] - 1, strides[dimension], &reach) ||
            __builtin_add_overflow(end, reach, &end))
            return false;
    }
    return lowest >= 0 && static_cast<std::size_t>(highest) < available;
}

struct Taken {
    std::ptrdiff_t first = 0;
    std::size_t count = 0;
};

Taken take(const Slice &slice, std::ptrdiff_t extent) {
    if (slice.step == 0)
        throw ArgumentError("view: a slice's step cannot be 0");
    const bool backwards = slice.step < 0;
    const std::ptrdiff_t low = backwards ? -1 : 0;
    const std::ptrdiff_t high = extent + low;
    const auto place = [&](std::optional<std::ptrdiff_t> end, std::ptrdiff_t otherwise) {
        return end ? std::clamp(*end < 0 ? *end + extent : *end, low, high) : otherwise;
    };
    const std::ptrdiff_t first = place(slice.begin, backwards ? high : low);
    const std::ptrdiff_t span = place(slice.end, backwards ? low : high) - first;
    if (backwards ? span >= 0 : span <= 0)
        return {};
    return {first, static_cast<std::size_t>((backwards ? span + 1 : span - 1) / slice.step + 1)};
}

void copy_array_with_host(const AnyArray &array, const Queue &queue, runtime::Direction direction, const void *host,
                          std::size_t count, bool blocking, const Order &order) {
    if (count != array.size())
        throw ArgumentError(fmt::format("{}: the host's range has {} elements and the array {}. Slice the larger one",
                                        direction == runtime::Direction::to_device ? "write" : "read", count,
                                        array.size()));
    runtime::copy_with_host(queue, detail::Access::state(array), direction, host, blocking, order);
}

} // namespace

AnyArray::AnyArray(const Queue &queue, const Type &type, Size size) : AnyArray(queue, type, Shape{size.value}) {}

AnyArray::AnyArray(const Queue &queue, const Type &type, const Shape &shape) {
    const std::size_t bytes = runtime::count_elements(shape, element_size_of(type)) * type.size;
    state_ = runtime::make_view({runtime::allocate_storage(detail::Access::state(queue), bytes), &type, false, 0, shape,
                                 runtime::row_major_strides(shape)});
}

AnyArray::AnyArray(const Buffer &buffer, const Type &type)
    : AnyArray(buffer, type, shape_filling(buffer, type), std::vector<std::ptrdiff_t>{1}) {}

AnyArray::AnyArray(const Buffer &buffer, const Type &type, const Shape &shape, std::span<const std::ptrdiff_t> strides,
                   Size offset) {
    const detail::View &bytes = detail::Access::state(buffer);
    const bool is_empty = runtime::count_elements(shape, element_size_of(type)) == 0;
    if (strides.size() != shape.rank())
        throw ArgumentError(fmt::format("an array of shape {} needs {} strides, not {}", to_string(shape), shape.rank(),
                                        strides.size()));
    if (bytes.byte_offset % type.size != 0)
        throw ArgumentError(fmt::format("an array of {} cannot start at byte {}, which is no multiple of {}",
                                        to_string(type), bytes.byte_offset, type.size));
    if (!is_empty && !stays_inside(bytes.size / type.size, shape, strides, offset))
        throw ArgumentError(fmt::format("an array of {} with shape {} and these strides and offset reaches outside its "
                                        "buffer of {} bytes",
                                        to_string(type), to_string(shape), bytes.size));
    state_ = runtime::make_view({bytes.storage,
                                 &type,
                                 bytes.read_only,
                                 bytes.byte_offset + (is_empty ? 0 : offset * type.size),
                                 shape,
                                 {strides.begin(), strides.end()},
                                 bytes.has_read_only_flag});
}

const Type &AnyArray::type() const {
    return *state().type;
}

std::size_t AnyArray::size() const {
    return state().size;
}

const Shape &AnyArray::shape() const {
    return state().shape;
}

std::span<const std::ptrdiff_t> AnyArray::strides() const {
    return state().strides;
}

bool AnyArray::is_contiguous() const {
    return state().contiguous;
}

std::size_t AnyArray::offset() const {
    return state().byte_offset / type().size;
}

Buffer AnyArray::buffer() const {
    if (!is_contiguous())
        throw ArgumentError(fmt::format("buffer: the view of shape {} is not contiguous", to_string(shape())));
    return detail::Access::wrap<Buffer>(runtime::make_view({state().storage,
                                                            &type_of<void>(),
                                                            is_read_only(),
                                                            state().byte_offset,
                                                            Shape{size_bytes()},
                                                            {1},
                                                            state().has_read_only_flag}));
}

Buffer AnyArray::base() const {
    return detail::Access::wrap<Buffer>(runtime::make_view({state().storage,
                                                            &type_of<void>(),
                                                            is_read_only(),
                                                            0,
                                                            Shape{state().storage->bytes},
                                                            {1},
                                                            state().has_read_only_flag}));
}

AnyArray AnyArray::slice(Size begin, Size end) const {
    if (rank() == 0 || begin > end || end > shape()[0])
        throw ArgumentError(fmt::format("slice: {} up to {} does not fit an array of shape {}", begin.value, end.value,
                                        to_string(shape())));
    return view({Slice{static_cast<std::ptrdiff_t>(begin.value), static_cast<std::ptrdiff_t>(end.value)}});
}

AnyArray AnyArray::view(const std::vector<Index> &indices) const {
    const std::size_t taking = indices.size() - std::ranges::count(indices, true, &Index::is_new_axis);
    if (taking > rank())
        throw ArgumentError(fmt::format("view: {} indices are too many for shape {}", taking, to_string(shape())));
    detail::Placement placement = state();
    placement.strides.clear();
    std::vector<std::size_t> extents;
    for (std::size_t next = 0, dimension = 0; next < indices.size() || dimension < rank(); ++next) {
        static const Index whole = Slice{};
        const Index &index = next < indices.size() ? indices[next] : whole;
        if (index.is_new_axis) {
            extents.push_back(1);
            placement.strides.push_back(
                dimension < rank() ? strides()[dimension] * static_cast<std::ptrdiff_t>(shape()[dimension]) : 1);
            continue;
        }
        const auto extent = static_cast<std::ptrdiff_t>(shape()[dimension]);
        const std::ptrdiff_t stride = strides()[dimension];
        Taken taken = take(index.slice, extent);
        if (index.is_position) {
            const std::ptrdiff_t position = index.slice.begin.value_or(0);
            if (position < -extent || position >= extent)
                throw ArgumentError(fmt::format("view: index {} is outside dimension {} of shape {}", position,
                                                dimension, to_string(shape())));
        } else {
            extents.push_back(taken.count);
            placement.strides.push_back(taken.count > 1 ? stride * index.slice.step : stride);
        }
        if (size() != 0)
            placement.byte_offset += taken.first * stride * static_cast<std::ptrdiff_t>(type().size);
        ++dimension;
    }
    placement.shape = Shape(std::move(extents));
    return array_at(std::move(placement));
}

AnyArray AnyArray::reshape(const Shape &shape) const {
    if (runtime::count_elements(shape, type().size) != size() || !is_contiguous())
        throw ArgumentError(fmt::format("reshape: {} of shape {} cannot take the shape {}",
                                        is_contiguous() ? "an array" : "a view that is not contiguous, and",
                                        to_string(state().shape), to_string(shape)));
    detail::Placement placement = state();
    placement.shape = shape;
    placement.strides = runtime::row_major_strides(shape);
    return array_at(std::move(placement));
}

AnyArray AnyArray::transpose(const std::vector<std::size_t> &axes) const {
    std::vector<std::size_t> reversed(rank());
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    const std::vector<std::size_t> &order = axes.empty() ? reversed : axes;
    if (!std::is_permutation(order.begin(), order.end(), reversed.begin(), reversed.end()))
        throw ArgumentError(
            fmt::format("transpose: the axes {} must name each of {} dimensions once", to_string(Shape(axes)), rank()));
    detail::Placement placement = state();
    std::vector<std::size_t> extents(rank());
    for (std::size_t dimension = 0; dimension < rank(); ++dimension) {
        extents[dimension] = shape()[order[dimension]];
        placement.strides[dimension] = strides()[order[dimension]];
    }
    placement.shape = Shape(std::move(extents));
    return array_at(std::move(placement));
}

AnyArray AnyArray::read_only() const {
    detail::Placement placement = state();
    placement.read_only = true;
    placement.has_read_only_flag = false;
    return array_at(std::move(placement));
}

void AnyArray::write(const Queue &queue, const void *host, std::size_t count) const {
    copy_array_with_host(*this, queue, runtime::Direction::to_device, host, count, true, {});
}

void AnyArray::read(const Queue &queue, void *host, std::size_t count) const {
    copy_array_with_host(*this, queue, runtime::Direction::to_host, host, count, true, {});
}

void AnyArray::write_async(const Queue &queue, const void *host, std::size_t count, const Order &order) const {
    copy_array_with_host(*this, queue, runtime::Direction::to_device, host, count, false, order);
}

void AnyArray::read_async(const Queue &queue, void *host, std::size_t count, const Order &order) const {
    copy_array_with_host(*this, queue, runtime::Direction::to_host, host, count, false, order);
}

void AnyArray::copy_from(const Queue &queue, const AnyArray &source, const Order &order) const {
    if (!runtime::same_type(type(), source.type()) || shape() != source.shape())
        throw ArgumentError(fmt::format("copy: the source is {} of shape {}, but the destination is {} of shape {}",
                                        to_string(source.type()), to_string(source.shape()), to_string(type()),
                                        to_string(shape())));
    runtime::copy_between(queue, state(), source.state(), order);
}

void AnyArray::fill(const Queue &queue, const void *element, const Order &order) const {
    runtime::fill_view(queue, state(), {static_cast<const char *>(element), type().size}, order);
}

AnyArray AnyArray::copy(const Queue &queue) const {
    AnyArray result(queue, type(), shape());
    result.copy_from(queue, *this);
    return result;
}

void AnyArray::read_item(const Queue &queue, void *host) const {
    if (size() != 1)
        throw ArgumentError(fmt::format("item: it needs an array of one element, not one of shape {}. Index it first",
                                        to_string(shape())));
    read(queue, host, 1);
}

void AnyArray::require_type(const Type &expected) const {
    if (!runtime::same_type(type(), expected))
        throw ArgumentError(
            fmt::format("an array of {} was given where one of {} is needed", to_string(type()), to_string(expected)));
}

} // namespace hotkern
