#include "runtime/device/view.hpp"

#include "runtime/device/memory_pool.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern {

namespace {

bool lies_in_row_major_order(const detail::Placement &placement) {
    std::ptrdiff_t expected = 1;
    for (std::size_t dimension = placement.shape.rank(); dimension-- > 0;) {
        if (placement.shape[dimension] != 1 && placement.strides[dimension] != expected)
            return false;
        expected *= static_cast<std::ptrdiff_t>(placement.shape[dimension]);
    }
    return true;
}

std::vector<Event> to_vector(const EventList &events) {
    std::vector<Event> list(events.size());
    for (std::size_t index = 0; index < list.size(); ++index)
        list[index] = events[index];
    return list;
}

} // namespace

std::size_t runtime::count_elements(const Shape &shape, std::size_t element_size) {
    std::size_t count = 1;
    auto bytes = static_cast<std::ptrdiff_t>(element_size);
    for (const std::size_t extent : shape.extents()) {
        if (__builtin_mul_overflow(bytes, std::max<std::size_t>(extent, 1), &bytes))
            throw ArgumentError(
                fmt::format("an array of shape {} has more bytes than 63 bits can count", to_string(shape)));
        count *= extent;
    }
    return count;
}

std::vector<std::ptrdiff_t> runtime::row_major_strides(const Shape &shape) {
    std::vector<std::ptrdiff_t> strides(shape.rank(), 1);
    for (std::size_t dimension = shape.rank(); dimension-- > 1;)
        strides[dimension - 1] = strides[dimension] * static_cast<std::ptrdiff_t>(shape[dimension]);
    return strides;
}

void runtime::complete_view(detail::View &view) {
    view.size = count_elements(view.shape, view.element_size());
    view.contiguous = view.size == 0 || lies_in_row_major_order(view);
    view.address = view.bare_domain = 0;
    if (view.size == 0 || !view.contiguous)
        return;

    backend::Memory &memory = *view.storage->memory;
    if (view.byte_offset == 0)
        view.address = memory.native;
    else if ((view.part = memory.part(view.byte_offset, view.bytes())))
        view.address = view.part->native;
    // A typed view is aligned for its elements. An untyped one must be held against each parameter's type.
    if (view.address != 0 && (view.type->size != 0 || view.byte_offset == 0) && view.scratch_serial == 0)
        view.bare_domain = memory.domain;
}

std::shared_ptr<const detail::View> runtime::make_view(detail::Placement placement) {
    support::require_usable_drivers();
    auto view = std::make_shared<detail::View>();
    static_cast<detail::Placement &>(*view) = std::move(placement);
    complete_view(*view);
    return view;
}

std::shared_ptr<detail::Storage> runtime::allocate_storage(const detail::QueueState &queue, std::size_t bytes) {
    const DeviceInfo &info = queue.device->hardware->info;
    if (bytes > info.max_buffer_size)
        throw DeviceError(fmt::format("cannot allocate {} bytes: a buffer on {} has at most {}", bytes, describe(info),
                                      info.max_buffer_size));
    std::shared_ptr<detail::Storage> storage(new detail::Storage{queue.context, queue.device, bytes});
    if (bytes != 0)
        queue.run("allocation",
                  [&] { Access::state(queue.context).pools[queue.device_index]->allocate(*storage, queue); });
    return storage;
}

std::shared_ptr<const detail::View> runtime::view_of_memory(const Context &context, backend::Device &device,
                                                            std::shared_ptr<backend::Memory> memory, std::size_t bytes,
                                                            std::shared_ptr<void> owner) {
    const bool read_only = memory && memory->is_read_only;
    std::shared_ptr<detail::Storage> storage(
        new detail::Storage{context, &device, bytes, std::move(owner), std::move(memory)});
    return make_view({std::move(storage), &type_of<void>(), read_only, 0, Shape{bytes}, {1}, read_only});
}

std::string runtime::why_not_addressable(const detail::View &view) {
    if (!view.contiguous)
        return fmt::format("the view of shape {} is not contiguous. Copy it, or pass with_offset(view) and its strides",
                           to_string(view.shape));
    return fmt::format("the view starts at byte {}, and {} can address only multiples of {}. Pass with_offset(view) "
                       "to a pointer and a 64-bit offset",
                       view.byte_offset, describe(view.storage->device->hardware->info),
                       view.storage->device->hardware->info.view_alignment);
}

detail::Storage::~Storage() {
    if (pool != nullptr)
        pool->take_back(*this);
}

void detail::Storage::wait_for_earlier_owners() {
    if (inherited_on.load() == nullptr && !has_inherited_events)
        return;
    EventList earlier;
    uses.collect(earlier, nullptr);
    for (std::size_t index = 0; index < earlier.size(); ++index)
        earlier[index].wait();
    inherited_on = nullptr;
    has_inherited_events = false;
}

std::size_t detail::Storage::device_index() const {
    const auto &opened = Access::state(context).opened;
    return std::find_if(opened.begin(), opened.end(), [&](const auto &each) { return each.get() == device; }) -
           opened.begin();
}

void detail::Storage::collect_pending(EventList &events) {
    if (!has_pending.load(std::memory_order_acquire))
        return;
    const std::lock_guard lock(mutex);
    std::erase_if(pending, [](const Event &event) { return event.done(); });
    for (const Event &event : pending)
        events.push_back(event);
    has_pending = !pending.empty();
}

void detail::Storage::add_pending(const Event &event) {
    const std::lock_guard lock(mutex);
    if (pending.size() == pending.capacity())
        std::erase_if(pending, [](const Event &earlier) { return earlier.done(); });
    pending.push_back(event);
    has_pending = true;
}

void detail::Storage::collect_waits(EventList &events, const QueueState &queue) {
    if (const runtime::Timeline *const home = inherited_on.load(); home != nullptr && home != queue.timeline.get()) {
        EventList earlier;
        uses.collect(earlier, nullptr);
        for (std::size_t index = 0; index < earlier.size(); ++index)
            add_pending(earlier[index]);
        has_inherited_events = !earlier.empty();
        inherited_on = nullptr;
    }
    if (queue.waits_for_memory)
        uses.collect(events, queue.timeline.get());
    collect_pending(events);
}

const Context &Memory::context() const {
    return state().storage->context;
}

std::size_t Memory::device_index() const {
    return state().storage->device_index();
}

std::size_t Memory::size_bytes() const {
    return state().bytes();
}

bool Memory::is_read_only() const {
    return state().read_only;
}

NativeHandle Memory::native() const {
    const NativeHandle handle = native_async();
    state().storage->wait_for_earlier_owners();
    return handle;
}

NativeHandle Memory::native_async() const {
    if (state().address == 0 && state().size != 0)
        throw ArgumentError("native: " + runtime::why_not_addressable(state()));
    if (backend::is_svm(state().address))
        throw ArgumentError(
            "native: shared virtual memory has no handle to lend. Use the pointer that it was made from");
    state().storage->is_exported = true;
    return state().address;
}

void Memory::add_pending(const Event &event) const {
    if (event)
        state().storage->add_pending(event);
}

std::vector<Event> Memory::pending() const {
    EventList events;
    state().storage->collect_pending(events);
    return to_vector(events);
}

std::vector<Event> Memory::work_so_far(const Queue &next) const {
    support::require_usable_drivers();
    EventList events;
    state().storage->uses.collect(events, next ? detail::Access::state(next).timeline.get() : nullptr);
    state().storage->collect_pending(events);
    return to_vector(events);
}

} // namespace hotkern
