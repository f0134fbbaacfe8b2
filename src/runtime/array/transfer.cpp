#include "runtime/array/transfer.hpp"

#include "runtime/array/copy_kernel.hpp"
#include "runtime/array/staging.hpp"
#include "runtime/device/ordering.hpp"

#include <fmt/core.h>

#include <utility>

namespace hotkern::runtime {

namespace {

using detail::View;

bool within_reach(const Queue &queue, const View &view) {
    return view.size == 0 || Access::state(queue).queue->reaches(*view.storage->memory);
}

/// Whether the queue's kernels can use the memory. A CUDA queue reaches other GPUs' too, but only to copy.
bool is_local(const detail::QueueState &queue, const backend::Memory &memory) {
    return memory.domain == queue.device->domain;
}

/// A queue whose kernels can use this view: `queue` itself, or a new one beside the memory.
Queue queue_for(const Queue &queue, const View &view) {
    if (is_local(Access::state(queue), *view.storage->memory))
        return queue;
    return Queue(view.storage->context, {.device = view.storage->device_index()});
}

/// The two ends of a copy. A null one is `host`.
struct Ends {
    backend::Memory *to = nullptr;
    backend::Memory *from = nullptr;
    const void *host = nullptr;

    backend::Transfer transfer(const StridedCopy &run) const {
        char *const place = host == nullptr
                                ? nullptr
                                : static_cast<char *>(const_cast<void *>(host)) + (to != nullptr ? run.from : run.to);
        return {to,    to != nullptr ? static_cast<std::size_t>(run.to) : 0,
                from,  from != nullptr ? static_cast<std::size_t>(run.from) : 0,
                place, run.run};
    }
};

void copy_each_run(backend::Queue &queue, const Ends &ends, const StridedCopy &copy, const backend::Sync &sync) {
    for (std::size_t index = 0, count = copy.runs(); index < count; ++index)
        queue.transfer(ends.transfer(copy.run_at(index)), false, sync_of_step(sync, index, count));
}

void copy_on_device(const detail::QueueState &queue, backend::Memory &to, backend::Memory &from,
                    const StridedCopy &unsorted, const backend::Sync &sync) {
    const StridedCopy copy = unsorted.sorted();
    if (!wants_copy_kernel(copy) || !is_local(queue, to) || !is_local(queue, from) ||
        !copy_by_kernel(queue, to, from, copy, sync))
        copy_each_run(*queue.queue, {&to, &from}, copy, sync);
}

/// The host's side of each piece is one range, which crosses the bus in one call.
void copy_with_host_staged(detail::QueueState &queue, const Ends &ends, const StridedCopy &copy,
                           const backend::Sync &sync) {
    const std::vector<StridedCopy> pieces = copy.pieces(Staged::kept_bytes, SIZE_MAX);
    const Staged staged(queue, pieces[0].bytes());
    backend::Memory &memory = staged.memory();
    for (std::size_t index = 0; index < pieces.size(); ++index) {
        StridedCopy piece = pieces[index];
        const backend::Sync first = sync_of_step(sync, 2 * index, 2 * pieces.size());
        const backend::Sync second = sync_of_step(sync, 2 * index + 1, 2 * pieces.size());
        if (ends.to != nullptr) {
            const StridedCopy range{0, std::exchange(piece.from, 0), piece.bytes(), {}};
            copy_each_run(*queue.queue, {&memory, nullptr, ends.host}, range, first);
            copy_on_device(queue, *ends.to, memory, piece, second);
        } else {
            const StridedCopy range{std::exchange(piece.to, 0), 0, piece.bytes(), {}};
            copy_on_device(queue, memory, *ends.from, piece, first);
            copy_each_run(*queue.queue, {nullptr, &memory, ends.host}, range, second);
        }
    }
}

void copy_through_host(const Queue &queue, const View &to, const View &from, const Order &order) {
    std::vector<char> staged(from.bytes());
    queue.finish();
    copy_with_host(queue_for(queue, from), from, Direction::to_host, staged.data(), true, {order.wait_for});
    copy_with_host(queue_for(queue, to), to, Direction::to_device, staged.data(), true, {});
    Ordering(queue, {}, order.signal).pass("copy");
}

void require_own_bytes(const char *operation, const View &to) {
    if (may_overlap_itself(to))
        throw ArgumentError(fmt::format("{}: with its strides, elements of the destination of shape {} may share "
                                        "their bytes. Write through a view that has each once",
                                        operation, to_string(to.shape)));
}

} // namespace

void require_access(const char *operation, const Queue &queue, const View &view, bool writes) {
    if (writes && view.read_only)
        throw ArgumentError(fmt::format("{}: the memory is read-only", operation));
    if (!within_reach(queue, view))
        throw ArgumentError(fmt::format("{}: the memory is on {}, but the queue is on {}", operation,
                                        describe(*view.storage->device), describe(*Access::state(queue).device)));
}

void require_apart(const View &to, const View &from) {
    if (may_overlap(to, from))
        throw ArgumentError("copy: the source and the destination overlap. Copy through another array");
}

backend::Transfer whole_transfer(const View *to, const View *from, const void *host) {
    backend::Transfer transfer{.host = const_cast<void *>(host), .bytes = (to != nullptr ? to : from)->bytes()};
    if (to != nullptr) {
        transfer.to = to->storage->memory.get();
        transfer.to_offset = to->byte_offset;
    }
    if (from != nullptr) {
        transfer.from = from->storage->memory.get();
        transfer.from_offset = from->byte_offset;
    }
    return transfer;
}

void copy_with_host(const Queue &queue, const View &view, Direction direction, const void *host, bool blocking,
                    const Order &order) {
    const bool writes = direction == Direction::to_device;
    const char *operation = writes ? "write" : "read";
    require_access(operation, queue, view, writes);
    if (host == nullptr && view.size != 0)
        throw ArgumentError(fmt::format("{}: the host pointer is null", operation));

    if (writes)
        require_own_bytes(operation, view);

    Ordering ordering(queue, order);
    ordering.uses(view);
    if (view.size == 0)
        return ordering.pass(operation);
    const View *const to = writes ? &view : nullptr;
    const View *const from = writes ? nullptr : &view;
    const auto command = [&](backend::Queue &native, const backend::Sync &sync) {
        if (view.contiguous)
            return native.transfer(whole_transfer(to, from, host), blocking, sync);
        backend::Memory *const memory = view.storage->memory.get();
        const Ends ends{writes ? memory : nullptr, writes ? nullptr : memory, host};
        const StridedCopy copy = copy_between(to, from);
        if (wants_copy_kernel(copy) && is_local(Access::state(queue), *memory))
            copy_with_host_staged(Access::state(queue), ends, copy, sync);
        else
            copy_each_run(native, ends, copy, sync);
        if (blocking)
            native.finish();
    };
    if (blocking)
        return Access::state(queue).timeline->finish_with([&] { ordering.enqueue(operation, command); });
    ordering.enqueue(operation, command);
    note_use(Access::state(queue), view);
}

void copy_between(const Queue &queue, const View &to, const View &from, const Order &order) {
    if (to.read_only || !within_reach(queue, from))
        require_access("copy", queue, to, true);
    require_own_bytes("copy", to);
    if (to.size == 0)
        return Ordering(queue, order).uses(to).uses(from).pass("copy");

    detail::QueueState &state = Access::state(queue);
    backend::Memory &target = *to.storage->memory;
    backend::Memory &origin = *from.storage->memory;
    const StridedCopy copy = copy_between(&to, &from);
    if (!within_reach(queue, to) || !within_reach(queue, from) ||
        (!(is_local(state, target) && is_local(state, origin)) && wants_copy_kernel(copy.sorted())))
        return copy_through_host(queue, to, from, order);

    Ordering ordering(queue, order);
    ordering.uses(to).uses(from).enqueue("copy", [&](backend::Queue &, const backend::Sync &sync) {
        if (!may_overlap(to, from))
            return copy_on_device(state, target, origin, copy, sync);
        const Staged staged(state, from.bytes());
        copy_on_device(state, staged.memory(), origin, copy_between(nullptr, &from), sync_of_step(sync, 0, 2));
        copy_on_device(state, target, staged.memory(), copy_between(&to, nullptr), sync_of_step(sync, 1, 2));
    });
    note_use(state, to);
    note_use(state, from);
}

void fill_view(const Queue &queue, const View &view, std::string_view pattern, const Order &order) {
    require_access("fill", queue, view, true);
    require_own_bytes("fill", view);
    Ordering ordering(queue, order);
    ordering.uses(view);
    if (view.size == 0)
        return ordering.pass("fill");
    ordering.enqueue("fill", [&](backend::Queue &native, const backend::Sync &sync) {
        backend::Memory &memory = *view.storage->memory;
        if (view.contiguous)
            return native.fill(memory, view.byte_offset, view.bytes(), pattern, sync);
        // The order of the elements does not matter here, so a transposed or reversed array is one run.
        StridedCopy copy = copy_between(&view, &view).sorted();
        if (!wants_copy_kernel(copy)) {
            for (std::size_t index = 0, count = copy.runs(); index < count; ++index)
                native.fill(memory, copy.run_at(index).to, copy.run, pattern, sync_of_step(sync, index, count));
            return;
        }
        const Staged one_run(Access::state(queue), copy.run);
        native.fill(one_run.memory(), 0, copy.run, pattern, sync_of_step(sync, 0, 2));
        copy.from = 0;
        for (StridedCopy::Axis &axis : copy.axes)
            axis.from = 0;
        copy_on_device(Access::state(queue), memory, one_run.memory(), copy, sync_of_step(sync, 1, 2));
    });
    note_use(Access::state(queue), view);
}

} // namespace hotkern::runtime
