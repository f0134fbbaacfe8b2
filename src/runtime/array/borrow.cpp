#include <hotkern/borrow.hpp>

#include "backend/backend.hpp"
#include "runtime/device/view.hpp"
#include "runtime/launch/binding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>

namespace hotkern::detail {

namespace {

/// Memory that its library keeps alive. No driver call makes or destroys it.
class UnownedMemory final : public backend::Memory {
public:
    void point_at(backend::Device &device, backend::Native handle, bool is_address) {
        device_ = &device;
        is_address_ = is_address;
        native = handle;
        domain = device.domain;
        api = device.api;
        is_read_only = false;
    }

    std::shared_ptr<backend::Memory> part(std::size_t offset, std::size_t bytes) override {
        if (!is_address_)
            return device_->adopt_memory(native, offset + bytes)->part(offset, bytes);
        auto later = std::make_shared<UnownedMemory>();
        later->point_at(*device_, native + offset, true);
        return later;
    }

private:
    backend::Device *device_ = nullptr;
    bool is_address_ = false;
};

/// The memory that holds all of an array's elements.
struct Span {
    backend::Native start = 0;
    std::size_t bytes = 0;
};

/// Sets the shape and the strides, in the room that `placement` already has.
void take_dimensions(Placement &placement, const ForeignArray &array) {
    const auto size = static_cast<std::int64_t>(array.type->size);
    auto &extents = const_cast<std::vector<std::size_t> &>(placement.shape.extents());
    extents.resize(array.shape.size());
    placement.strides.resize(extents.size());
    std::uint64_t dense = 1;
    for (std::size_t dimension = extents.size(); dimension-- > 0;) {
        if (array.shape[dimension] < 0)
            throw ArgumentError("the array has a negative extent");
        extents[dimension] = static_cast<std::size_t>(array.shape[dimension]);
        std::int64_t stride = array.strides.empty() ? static_cast<std::int64_t>(dense) : array.strides[dimension];
        if (array.strides_in_bytes && !array.strides.empty()) {
            if (stride % size != 0 && extents[dimension] > 1)
                throw ArgumentError(
                    fmt::format("the array's stride of {} bytes must be whole elements of {} bytes", stride, size));
            stride /= size;
        }
        placement.strides[dimension] = stride;
        dense *= extents[dimension];
    }
}

/// Fills all of `placement` but its storage.
Span place_foreign(Placement &placement, const ForeignArray &array) {
    if (!array.strides.empty() && array.strides.size() != array.shape.size())
        throw ArgumentError(
            fmt::format("the array has {} extents but {} strides", array.shape.size(), array.strides.size()));
    placement.type = array.type;
    placement.read_only = array.read_only;
    placement.byte_offset = 0;
    take_dimensions(placement, array);
    const std::size_t size = array.type->size;
    if (runtime::count_elements(placement.shape, size) == 0)
        return {};

    std::int64_t lowest = 0;
    auto end = static_cast<std::int64_t>(size);
    for (std::size_t dimension = 0; dimension < array.shape.size(); ++dimension) {
        std::int64_t reach = 0;
        std::int64_t &side = placement.strides[dimension] < 0 ? lowest : end;
        if (__builtin_mul_overflow((placement.shape[dimension] - 1) * size, placement.strides[dimension], &reach) ||
            __builtin_add_overflow(side, reach, &side))
            throw ArgumentError("the array's strides reach further than 63 bits can count");
    }
    const std::size_t before = 0 - static_cast<std::size_t>(lowest);
    const auto after = static_cast<std::size_t>(end);
    const auto memory = array.memory.as<backend::Native>();
    if (memory == 0)
        throw ArgumentError("the array has elements but no memory, as a placeholder has or one that was freed");
    if ((before > array.offset && (!array.is_address || array.limit != 0)) ||
        (array.limit != 0 && (array.offset > array.limit || after > array.limit - array.offset)))
        throw ArgumentError(
            fmt::format("the array of shape {} reaches outside its memory", to_string(placement.shape)));

    if (array.is_address) {
        const backend::Native start = memory + array.offset - before;
        if ((start & (array.type->alignment - 1)) != 0)
            throw ArgumentError(fmt::format("the array's address is not aligned for {}", to_string(*array.type)));
        placement.byte_offset = before;
        return {start, before + after};
    }
    if (array.offset != 0 && array.offset % size != 0)
        throw ArgumentError(
            fmt::format("the array's offset of {} bytes must be whole elements of {} bytes", array.offset, size));
    placement.byte_offset = array.offset;
    return {memory, array.offset + after};
}

void point_memory_at(UnownedMemory &memory, backend::Device &device, const ForeignArray &array, const Span &span) {
    memory.point_at(device, span.start, array.is_address);
    if (span.bytes == 0)
        return;
    if (array.is_vouched_for)
        device.inspect_memory(memory, span.bytes);
    else
        memory.is_read_only = device.adopt_memory(span.start, span.bytes)->is_read_only;
}

struct EndLease {
    std::shared_ptr<Lease> lease;

    void operator()(Storage *storage) const {
        std::vector<Event> work;
        try {
            EventList events;
            storage->uses.collect(events, lease->home ? Access::state(lease->home).timeline.get() : nullptr);
            for (std::size_t index = 0; index < events.size(); ++index)
                work.push_back(events[index]);
        } catch (const std::exception &) {
            // The device has failed, or this is a forked child: nothing uses the memory any more.
        }
        delete storage;
        lease->end(std::move(work));
    }
};

} // namespace

RawArgument BorrowedArray::point_at(const Queue &queue, const ForeignArray &array) {
    support::require_usable_drivers();
    const QueueState &place = Access::state(queue);
    if (!view_) {
        view_ = std::make_shared<View>();
        view_->storage.reset(new Storage{place.context, place.device, 0, {}, std::make_shared<UnownedMemory>()});
    }
    Storage &storage = *view_->storage;
    if (last_timeline_ != place.timeline.get() || storage.device != place.device) {
        runtime::Uses none; // those of earlier calls were other arrays'
        storage.uses.take(none);
        storage.context = place.context;
        storage.device = place.device;
        last_timeline_ = place.timeline.get();
    }
    const Span span = place_foreign(*view_, array);
    storage.bytes = span.bytes;
    point_memory_at(static_cast<UnownedMemory &>(*storage.memory), *place.device, array, span);
    view_->read_only |= storage.memory->is_read_only;
    runtime::complete_view(*view_);
    return {{view_.get()}, &type_of<void>(), Passed::view, false};
}

bool BorrowedArray::try_release() noexcept {
    if (!view_)
        return true;
    if (view_.use_count() != 1 || view_->storage.use_count() != 1)
        return false;
    view_->part = nullptr;
    return true;
}

void BorrowedArray::abandon(std::shared_ptr<void> owner) noexcept {
    view_->storage->owner = std::move(owner);
    view_ = nullptr;
}

AnyArray borrow(const Queue &queue, const ForeignArray &array, std::shared_ptr<Lease> lease) {
    support::require_usable_drivers();
    const QueueState &place = Access::state(queue);
    Placement placement;
    const Span span = place_foreign(placement, array);
    std::shared_ptr<backend::Memory> memory;
    if (span.bytes != 0 && array.is_address && array.is_vouched_for) {
        const auto unowned = std::make_shared<UnownedMemory>();
        point_memory_at(*unowned, *place.device, array, span);
        memory = unowned;
    } else if (span.bytes != 0) {
        memory = place.device->adopt_memory(span.start, span.bytes);
    }
    placement.read_only |= memory && memory->is_read_only;
    placement.storage = {new Storage{place.context, place.device, span.bytes, {}, std::move(memory)},
                         EndLease{std::move(lease)}};
    return Access::wrap<AnyArray>(runtime::make_view(std::move(placement)));
}

Lease *lease_of(const RawArgument &argument) {
    const View *const view = runtime::view_in(argument);
    const EndLease *const ending = view != nullptr ? std::get_deleter<EndLease>(view->storage) : nullptr;
    return ending != nullptr ? ending->lease.get() : nullptr;
}

void move_to_queue(const Queue &queue, const RawArgument &argument) {
    const View *const view = runtime::view_in(argument);
    if (view == nullptr)
        return;
    const runtime::Timeline *const timeline = Access::state(queue).timeline.get();
    EventList earlier;
    view->storage->uses.collect(earlier, timeline);
    if (!earlier.empty())
        queue.wait_for(earlier);
    view->storage->inherited_on = timeline;
}

NativeHandle context_of_queue(Api api, NativeHandle queue) {
    support::require_usable_drivers();
    return backend::backend_of(api).context_of_queue(queue.as<backend::Native>());
}

} // namespace hotkern::detail
