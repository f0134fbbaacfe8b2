#include "runtime/transfer.hpp"

#include "runtime/ordering.hpp"

#include <fmt/core.h>

namespace hotkern::runtime {

namespace {

using detail::View;

bool within_reach(const Queue &queue, const View &view) {
    return view.size == 0 || Access::state(queue).queue->reaches(*view.storage->memory);
}

/// The bytes from a view's start to the element with this row-major index.
std::ptrdiff_t distance_to(const View &view, std::size_t index) {
    std::ptrdiff_t elements = 0;
    for (std::size_t dimension = view.shape.rank(); dimension-- > 0; index /= view.shape[dimension])
        elements += static_cast<std::ptrdiff_t>(index % view.shape[dimension]) * view.strides[dimension];
    return elements * static_cast<std::ptrdiff_t>(view.element_size());
}

/// How many elements follow each other with no gap.
std::size_t run_length(const View &view) {
    std::size_t length = 1;
    for (std::size_t dimension = view.shape.rank(); dimension-- > 0; length *= view.shape[dimension])
        if (view.shape[dimension] != 1 && view.strides[dimension] != static_cast<std::ptrdiff_t>(length))
            break;
    return length;
}

/// Calls `command(queue, first element, is_last, sync)` for each run. The first waits, and the last signals.
template <class Command>
void for_each_run(const char *operation, Ordering &ordering, std::size_t size, std::size_t run, Command command) {
    if (size == 0)
        return ordering.pass(operation);
    ordering.enqueue(operation, [&](backend::Queue &queue, const backend::Sync &sync) {
        for (std::size_t first = 0; first < size; first += run) {
            const bool is_last = first + run == size;
            command(queue, first, is_last,
                    backend::Sync{first == 0 ? sync.wait : sync.wait.first(0), is_last ? sync.signal : nullptr});
        }
    });
}

/// A queue that can copy this view: `queue` itself, or a new one beside the memory.
Queue queue_for(const Queue &queue, const View &view) {
    if (within_reach(queue, view))
        return queue;
    const auto &opened = Access::state(view.storage->context).opened;
    std::size_t index = 0;
    while (opened[index].get() != view.storage->device)
        ++index;
    return Queue(view.storage->context, {.device = index});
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
    if (to.storage == from.storage && to.contiguous && from.contiguous &&
        to.byte_offset < from.byte_offset + from.bytes() && from.byte_offset < to.byte_offset + to.bytes())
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

    const std::size_t run = run_length(view);
    Ordering ordering(queue, order);
    for_each_run(operation, ordering.uses(view), view.size, run,
                 [&](backend::Queue &native, std::size_t first, bool is_last, const backend::Sync &sync) {
                     backend::Transfer transfer =
                         whole_transfer(writes ? &view : nullptr, writes ? nullptr : &view,
                                        static_cast<const char *>(host) + first * view.element_size());
                     (writes ? transfer.to_offset : transfer.from_offset) += distance_to(view, first);
                     transfer.bytes = run * view.element_size();
                     native.transfer(transfer, blocking && is_last, sync);
                 });
}

void copy_between(const Queue &queue, const View &to, const View &from, const Order &order) {
    if (!within_reach(queue, to) || !within_reach(queue, from)) {
        if (!within_reach(queue, to) && !within_reach(queue, from))
            require_access("copy", queue, to, true);
        std::vector<char> staged(from.bytes());
        queue.finish();
        copy_with_host(queue_for(queue, from), from, Direction::to_host, staged.data(), true, {order.wait_for});
        copy_with_host(queue_for(queue, to), to, Direction::to_device, staged.data(), true, {});
        return Ordering(queue, {}, order.signal).pass("copy");
    }
    require_access("copy", queue, to, true);
    require_apart(to, from);

    const std::size_t run = std::min(run_length(to), run_length(from));
    Ordering ordering(queue, order);
    for_each_run("copy", ordering.uses(to).uses(from), to.size, run,
                 [&](backend::Queue &native, std::size_t first, bool, const backend::Sync &sync) {
                     backend::Transfer transfer = whole_transfer(&to, &from, nullptr);
                     transfer.to_offset += distance_to(to, first);
                     transfer.from_offset += distance_to(from, first);
                     transfer.bytes = run * to.element_size();
                     native.transfer(transfer, false, sync);
                 });
}

void fill_view(const Queue &queue, const View &view, std::string_view pattern, const Order &order) {
    require_access("fill", queue, view, true);
    const std::size_t run = run_length(view);
    Ordering ordering(queue, order);
    for_each_run("fill", ordering.uses(view), view.size, run,
                 [&](backend::Queue &native, std::size_t first, bool, const backend::Sync &sync) {
                     native.fill(*view.storage->memory, view.byte_offset + distance_to(view, first),
                                 run * view.element_size(), pattern, sync);
                 });
}

} // namespace hotkern::runtime
