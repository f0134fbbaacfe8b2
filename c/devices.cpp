// Devices, contexts, queues, events and buffers.

#include "handles.hpp"

#include <fmt/core.h>

namespace hotkern::c {
namespace {

hotkern_device_info info_of(const Device &device) {
    const DeviceInfo &info = device.info();
    return {.api = static_cast<hotkern_api>(info.api),
            .id = info.id.c_str(),
            .name = info.name.c_str(),
            .driver = info.driver.c_str(),
            .target = info.target.c_str(),
            .is_gpu = info.type == DeviceType::gpu,
            .has_double = info.has_double,
            .has_half = info.has_half,
            .compute_units = info.compute_units,
            .warp_size = info.warp_size,
            .max_local_size = info.max_local_size,
            .local_memory = info.local_memory,
            .global_memory = info.global_memory,
            .native = device.native().as<hotkern_native>()};
}

/// `make` gives a Buffer of a number of bytes.
template <class Make>
hotkern_buffer make_buffer(const hotkern_scalar &element, std::size_t count, const Make &make) {
    const Type &type = type_of(enumerator<Scalar::f64>(element, "hotkern_scalar"));
    const std::size_t each = std::max<std::size_t>(type.size, 1);
    const Buffer bytes = make(count > SIZE_MAX / each ? SIZE_MAX : count * each);
    return {bytes, type.size == 0 ? Memory(bytes) : Memory(AnyArray(bytes, type))};
}

} // namespace
} // namespace hotkern::c

using namespace hotkern;
using namespace hotkern::c;

hotkern_status hotkern_device_count(size_t *count) {
    return guarded([&] { *HOTKERN_GIVEN(count) = devices().size(); });
}

hotkern_status hotkern_device_get_info(size_t index, hotkern_device_info *info) {
    return guarded([&] {
        const std::vector<Device> all = devices();
        if (index >= all.size())
            throw ArgumentError(fmt::format("there is no device {}: this machine has {}", index, all.size()));
        fill(info, info_of(all[index]));
    });
}

hotkern_status hotkern_context_create(const char *choice, hotkern_context **context) {
    return create(context, [&] { return choice != nullptr ? Context(choice) : Context(); });
}

hotkern_status hotkern_context_adopt(hotkern_api api, hotkern_native native, hotkern_context **context) {
    return create(context,
                  [&] { return Context::adopt(enumerator<Api{HOTKERN_API_CUDA}>(api, "hotkern_api"), native); });
}

hotkern_status hotkern_context_get_device(const hotkern_context *context, size_t device, hotkern_device_info *info) {
    return guarded([&] { fill(info, info_of(HOTKERN_GIVEN(context)->device(device))); });
}

hotkern_status hotkern_context_get_native(const hotkern_context *context, size_t device, hotkern_native *native) {
    return guarded([&] { *HOTKERN_GIVEN(native) = HOTKERN_GIVEN(context)->native(device).as<hotkern_native>(); });
}

void hotkern_context_release(hotkern_context *context) {
    delete context;
}

hotkern_status hotkern_queue_create(const hotkern_context *context, size_t device, hotkern_queue **queue) {
    return create(queue, [&] { return Queue(*HOTKERN_GIVEN(context), {.device = device}); });
}

hotkern_status hotkern_queue_adopt(const hotkern_context *context, hotkern_native native, hotkern_queue **queue) {
    return create(queue, [&] { return Queue::adopt(*HOTKERN_GIVEN(context), native); });
}

hotkern_status hotkern_queue_get_native(const hotkern_queue *queue, hotkern_native *native) {
    return guarded([&] { *HOTKERN_GIVEN(native) = HOTKERN_GIVEN(queue)->native().as<hotkern_native>(); });
}

hotkern_status hotkern_queue_finish(const hotkern_queue *queue) {
    return guarded([&] { HOTKERN_GIVEN(queue)->finish(); });
}

hotkern_status hotkern_queue_mark(const hotkern_queue *queue, hotkern_event **event) {
    return create(event, [&] { return HOTKERN_GIVEN(queue)->mark(); });
}

hotkern_status hotkern_queue_wait_for(const hotkern_queue *queue, const hotkern_event *event) {
    return guarded([&] { HOTKERN_GIVEN(queue)->wait_for({Event(*HOTKERN_GIVEN(event))}); });
}

void hotkern_queue_release(hotkern_queue *queue) {
    delete queue;
}

hotkern_status hotkern_event_wait(const hotkern_event *event) {
    return guarded([&] { HOTKERN_GIVEN(event)->wait(); });
}

void hotkern_event_release(hotkern_event *event) {
    delete event;
}

hotkern_status hotkern_buffer_create(const hotkern_queue *queue, hotkern_scalar element, size_t count,
                                     hotkern_buffer **buffer) {
    const auto allocate = [&](std::size_t bytes) { return Buffer(*HOTKERN_GIVEN(queue), bytes); };
    return create(buffer, [&] { return make_buffer(element, count, allocate); });
}

hotkern_status hotkern_buffer_adopt(const hotkern_queue *queue, hotkern_native native, hotkern_scalar element,
                                    size_t count, hotkern_buffer **buffer) {
    const auto adopt = [&](std::size_t bytes) { return Buffer::adopt(*HOTKERN_GIVEN(queue), native, bytes); };
    return create(buffer, [&] { return make_buffer(element, count, adopt); });
}

hotkern_status hotkern_buffer_get_native(const hotkern_buffer *buffer, hotkern_native *native) {
    return guarded([&] { *HOTKERN_GIVEN(native) = HOTKERN_GIVEN(buffer)->native().as<hotkern_native>(); });
}

hotkern_status hotkern_buffer_write(const hotkern_queue *queue, const hotkern_buffer *buffer, size_t offset,
                                    const void *host, size_t bytes) {
    return guarded([&] {
        HOTKERN_GIVEN(buffer)
            ->sub_buffer(offset, bytes)
            .write(*HOTKERN_GIVEN(queue), bytes_at(host, bytes).data(), bytes);
    });
}

hotkern_status hotkern_buffer_read(const hotkern_queue *queue, const hotkern_buffer *buffer, size_t offset, void *host,
                                   size_t bytes) {
    return guarded([&] {
        void *const to = bytes != 0 ? HOTKERN_GIVEN(host) : host;
        HOTKERN_GIVEN(buffer)->sub_buffer(offset, bytes).read(*HOTKERN_GIVEN(queue), to, bytes);
    });
}

hotkern_status hotkern_buffer_fill(const hotkern_queue *queue, const hotkern_buffer *buffer, const void *pattern,
                                   size_t pattern_bytes) {
    return guarded([&] { HOTKERN_GIVEN(buffer)->fill(*HOTKERN_GIVEN(queue), HOTKERN_GIVEN(pattern), pattern_bytes); });
}

void hotkern_buffer_release(hotkern_buffer *buffer) {
    delete buffer;
}
