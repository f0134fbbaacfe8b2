#include <hotkern/buffer.hpp>

#include "runtime/array/transfer.hpp"
#include "runtime/device/view.hpp"

#include <fmt/core.h>

namespace hotkern {

namespace {

void copy_buffer_with_host(const Buffer &buffer, const Queue &queue, runtime::Direction direction, const void *host,
                           std::size_t bytes, bool blocking, const Order &order) {
    const Buffer part = bytes == buffer.size_bytes() ? buffer : buffer.sub_buffer(0, bytes);
    runtime::copy_with_host(queue, detail::Access::state(part), direction, host, blocking, order);
}

} // namespace

Buffer::Buffer(const Queue &queue, std::size_t bytes) {
    state_ = runtime::make_view({runtime::allocate_storage(detail::Access::state(queue), bytes),
                                 &type_of<void>(),
                                 false,
                                 0,
                                 Shape{bytes},
                                 {1}});
}

Buffer Buffer::adopt(const Queue &queue, NativeHandle memory, std::size_t bytes, std::shared_ptr<void> owner) {
    support::require_usable_drivers();
    if (memory == nullptr && bytes != 0)
        throw ArgumentError("Buffer::adopt: the handle is null");
    const detail::QueueState &place = detail::Access::state(queue);
    auto adopted = bytes == 0 ? nullptr : place.device->adopt_memory(memory.as<backend::Native>(), bytes);
    return detail::Access::wrap<Buffer>(
        runtime::view_of_memory(place.context, *place.device, std::move(adopted), bytes, std::move(owner)));
}

Buffer Buffer::sub_buffer(std::size_t offset, std::size_t bytes) const {
    if (offset > size_bytes() || bytes > size_bytes() - offset)
        throw ArgumentError(
            fmt::format("{} bytes from offset {} do not fit a buffer of {} bytes", bytes, offset, size_bytes()));
    detail::Placement placement = state();
    placement.byte_offset += offset;
    placement.shape = Shape{bytes};
    return detail::Access::wrap<Buffer>(runtime::make_view(std::move(placement)));
}

Buffer Buffer::read_only() const {
    detail::Placement placement = state();
    placement.read_only = true;
    placement.has_read_only_flag = false;
    return detail::Access::wrap<Buffer>(runtime::make_view(std::move(placement)));
}

void Buffer::write(const Queue &queue, const void *host, std::size_t bytes) const {
    copy_buffer_with_host(*this, queue, runtime::Direction::to_device, host, bytes, true, {});
}

void Buffer::read(const Queue &queue, void *host, std::size_t bytes) const {
    copy_buffer_with_host(*this, queue, runtime::Direction::to_host, host, bytes, true, {});
}

void Buffer::write_async(const Queue &queue, const void *host, std::size_t bytes, const Order &order) const {
    copy_buffer_with_host(*this, queue, runtime::Direction::to_device, host, bytes, false, order);
}

void Buffer::read_async(const Queue &queue, void *host, std::size_t bytes, const Order &order) const {
    copy_buffer_with_host(*this, queue, runtime::Direction::to_host, host, bytes, false, order);
}

void Buffer::copy_from(const Queue &queue, const Buffer &source, const Order &order) const {
    if (source.size_bytes() != size_bytes())
        throw ArgumentError(
            fmt::format("copy: the source has {} bytes and the destination {}. Take a sub_buffer of the larger one",
                        source.size_bytes(), size_bytes()));
    runtime::copy_between(queue, state(), source.state(), order);
}

void Buffer::fill(const Queue &queue, const void *pattern, std::size_t pattern_bytes, const Order &order) const {
    if (pattern == nullptr || pattern_bytes == 0 || size_bytes() % pattern_bytes != 0)
        throw ArgumentError(
            fmt::format("fill: a pattern of {} bytes does not divide a buffer of {}", pattern_bytes, size_bytes()));
    runtime::fill_view(queue, state(), {static_cast<const char *>(pattern), pattern_bytes}, order);
}

std::shared_ptr<void> allocate_pinned(const Queue &queue, std::size_t bytes) {
    const detail::QueueState &place = detail::Access::state(queue);
    return bytes == 0 ? nullptr : place.run("pinned allocation", [&] { return place.device->allocate_pinned(bytes); });
}

} // namespace hotkern
