#include "backend/opencl/copy.hpp"

#include "backend/opencl/memory.hpp"

#include <algorithm>
#include <bit>
#include <string>

namespace hotkern::backend::opencl {

namespace {

constexpr std::size_t largest_fill_pattern = 128;

/// NVIDIA's fill of this many bytes never returns, so no driver's is trusted that far into a buffer.
constexpr std::size_t fill_reach = std::size_t{1} << 31U;

/// The shortest prefix that the driver's own fill could repeat to give `pattern`; else `pattern` itself.
std::string_view shortest_period(std::string_view pattern) {
    for (std::size_t size = 1; size <= largest_fill_pattern && pattern.size() % size == 0; size *= 2)
        if (pattern.substr(size) == pattern.substr(0, pattern.size() - size))
            return pattern.substr(0, size);
    return pattern;
}

/// One end of a copy: a place in a buffer, or else an address of the host's or in shared virtual memory.
struct CopyEnd {
    CopyEnd(const Memory *memory, std::size_t start, void *host) : offset(start) {
        if (memory == nullptr)
            address = host;
        else if (is_svm(memory->native))
            address = svm_address(memory->native + start);
        else
            buffer = handle_of(*memory);
    }

    cl_mem buffer = nullptr;
    std::size_t offset;
    void *address = nullptr;
};

/// At least one end is a buffer.
cl_int copy_with_buffer(cl_command_queue queue, const CopyEnd &to, const CopyEnd &from, std::size_t bytes,
                        cl_bool blocks, const CommandEvents &events) {
    const auto [count, waits, signal] = events;
    if (to.buffer == nullptr)
        return cl.EnqueueReadBuffer(queue, from.buffer, blocks, from.offset, bytes, to.address, count, waits, signal);
    if (from.buffer == nullptr)
        return cl.EnqueueWriteBuffer(queue, to.buffer, blocks, to.offset, bytes, from.address, count, waits, signal);
    return cl.EnqueueCopyBuffer(queue, from.buffer, to.buffer, from.offset, to.offset, bytes, count, waits, signal);
}

/// OpenCL has no copy between a buffer and shared virtual memory, so that is mapped and stands in for the host's.
cl_int copy_through_map(cl_command_queue queue, const CopyEnd &to, const CopyEnd &from, std::size_t bytes,
                        const CommandEvents &events) {
    void *const shared = to.buffer == nullptr ? to.address : from.address;
    const cl_map_flags access = to.buffer == nullptr ? CL_MAP_WRITE : CL_MAP_READ;
    if (const cl_int status =
            cl.EnqueueSVMMap(queue, CL_FALSE, access, shared, bytes, events.wait_count, events.waits, nullptr);
        status != CL_SUCCESS)
        return status;
    const cl_int copied = copy_with_buffer(queue, to, from, bytes, CL_FALSE, {});
    const cl_int unmapped = cl.EnqueueSVMUnmap(queue, shared, 0, nullptr, events.signal);
    return copied != CL_SUCCESS ? copied : unmapped;
}

/// Copies in one tile of the pattern, then doubles the filled range until it is whole.
cl_int fill_by_copies(cl_command_queue queue, Memory &memory, std::size_t offset, std::size_t bytes,
                      std::string_view pattern, const CommandEvents &events) {
    std::string tile;
    while (tile.size() < std::min<std::size_t>(bytes, 64 << 10))
        tile += pattern;
    auto context = from_native<cl_context>(memory.domain);
    ClMemory seed(make_buffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, tile.size(), tile.data()), context, 1);
    cl_int status = enqueue_copy(queue, {&memory, offset, &seed, 0, nullptr, tile.size()}, false,
                                 {events.wait_count, events.waits, tile.size() == bytes ? events.signal : nullptr});
    for (std::size_t filled = tile.size(); filled < bytes && status == CL_SUCCESS;) {
        const std::size_t step = std::min(filled, bytes - filled);
        status = enqueue_copy(queue, {&memory, offset + filled, &memory, offset, nullptr, step}, false,
                              {0, nullptr, filled + step == bytes ? events.signal : nullptr});
        filled += step;
    }
    return status;
}

} // namespace

cl_int enqueue_copy(cl_command_queue queue, const Transfer &transfer, bool blocking, const CommandEvents &events) {
    const CopyEnd to(transfer.to, transfer.to_offset, transfer.host);
    const CopyEnd from(transfer.from, transfer.from_offset, transfer.host);
    const cl_bool blocks = blocking ? CL_TRUE : CL_FALSE;
    const int buffers = (to.buffer != nullptr ? 1 : 0) + (from.buffer != nullptr ? 1 : 0);
    cl_int status = CL_SUCCESS;
    if (buffers == 0)
        status = cl.EnqueueSVMMemcpy(queue, blocks, to.address, from.address, transfer.bytes, events.wait_count,
                                     events.waits, events.signal);
    else if (buffers == 1 && transfer.to != nullptr && transfer.from != nullptr)
        status = copy_through_map(queue, to, from, transfer.bytes, events);
    else
        status = copy_with_buffer(queue, to, from, transfer.bytes, blocks, events);
    // Of a blocking write, OpenCL 1.2 promises only that the host's bytes were taken, and another queue may be next.
    return blocking && transfer.to != nullptr && status == CL_SUCCESS ? cl.Finish(queue) : status;
}

cl_int enqueue_fill(cl_command_queue queue, Memory &memory, std::size_t offset, std::size_t bytes,
                    std::string_view pattern, const CommandEvents &events) {
    pattern = shortest_period(pattern);
    const CopyEnd start(&memory, offset, nullptr);
    const Native position = start.buffer != nullptr ? offset : to_native(start.address);
    if (!std::has_single_bit(pattern.size()) || pattern.size() > largest_fill_pattern ||
        position % pattern.size() != 0 || offset + bytes >= fill_reach)
        return fill_by_copies(queue, memory, offset, bytes, pattern, events);
    const auto [count, waits, signal] = events;
    if (start.buffer == nullptr)
        return cl.EnqueueSVMMemFill(queue, start.address, pattern.data(), pattern.size(), bytes, count, waits, signal);
    return cl.EnqueueFillBuffer(queue, start.buffer, pattern.data(), pattern.size(), offset, bytes, count, waits,
                                signal);
}

} // namespace hotkern::backend::opencl
