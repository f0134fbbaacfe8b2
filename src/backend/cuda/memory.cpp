#include "backend/cuda/memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace hotkern::backend::cuda {

namespace {

/// Longer patterns are quicker to copy than to set word by word.
constexpr std::size_t longest_set_pattern = 32;

/// The widest unit that the driver can set, among those that divide the address and the size.
std::size_t unit_for(Address address, std::size_t size) {
    const Address both = address | size;
    return both % 4 == 0 ? 4 : both % 2 == 0 ? 2 : 1;
}

void set_units(Address start, std::string_view unit, std::size_t count, CUstream_st *stream) {
    unsigned value = 0;
    std::memcpy(&value, unit.data(), unit.size());
    check(unit.size() == 4   ? driver.set_32(start, value, count, stream)
          : unit.size() == 2 ? driver.set_16(start, static_cast<unsigned short>(value), count, stream)
                             : driver.set_8(start, static_cast<unsigned char>(value), count, stream),
          "fill memory");
}

bool repeats_every(std::string_view pattern, std::size_t period) {
    return pattern.size() % period == 0 && pattern.substr(period) == pattern.substr(0, pattern.size() - period);
}

} // namespace

CudaMemory::CudaMemory(Native context, Address address, std::shared_ptr<const void> owner) : owner_(std::move(owner)) {
    set_handles(*this, address, context);
}

std::shared_ptr<Memory> CudaMemory::part(std::size_t offset, std::size_t) {
    auto memory = std::make_shared<CudaMemory>(domain, native + offset, owner_);
    memory->is_read_only = is_read_only;
    return memory;
}

std::shared_ptr<Memory> allocate_on_device(Native context, std::size_t bytes) {
    run_due_releases();
    const BesideCapture scope(context);
    Address address = 0;
    if (const Result result = driver.allocate(&address, bytes); result != success)
        fail(result, fmt::format("allocate {} bytes on the GPU", bytes));
    // Freeing waits for the work that is in flight.
    std::shared_ptr<const void> owner(handle_of<void>(address), [context, address](const void *) {
        release_after_capture(context, [address] { driver.free(address); });
    });
    return std::make_shared<CudaMemory>(context, address, std::move(owner));
}

std::shared_ptr<Memory> borrow_memory(Native context, Address address, std::size_t bytes) {
    const BesideCapture scope(context);
    unsigned type = 0;
    Address start = 0;
    std::size_t size = 0;
    int attributes[] = {pointer_memory_type, pointer_range_start, pointer_range_size};
    void *answers[] = {&type, &start, &size};
    check(driver.pointer_attributes(3, attributes, answers, address), "look up a device pointer");
    if (type == 0)
        throw ArgumentError(fmt::format("cannot adopt the pointer {:#x}: CUDA knows no memory there. Pass device, "
                                        "managed or pinned memory",
                                        address));
    if (Address reachable = 0; driver.pointer_attribute(&reachable, pointer_on_device, address) != success)
        throw ArgumentError(fmt::format("cannot adopt the pointer {:#x}: it is another context's memory, which this "
                                        "one cannot reach. Adopt it on its own device, or enable peer access",
                                        address));
    if (size != 0 && address >= start && bytes > size - (address - start))
        throw ArgumentError(fmt::format("cannot adopt {} bytes at {:#x}: the allocation ends after {}", bytes, address,
                                        size - (address - start)));
    return std::make_shared<CudaMemory>(context, address, nullptr);
}

std::size_t bytes_to_end_of_allocation(Native context, Address address) {
    const BesideCapture scope(context);
    Address start = 0;
    std::size_t size = 0;
    int attributes[] = {pointer_range_start, pointer_range_size};
    void *answers[] = {&start, &size};
    const bool is_known = driver.pointer_attributes(2, attributes, answers, address) == success;
    return is_known && address >= start && address - start < size ? size - (address - start) : 0;
}

std::shared_ptr<void> allocate_on_host(Native context, std::size_t bytes) {
    run_due_releases();
    const BesideCapture scope(context);
    void *start = nullptr;
    if (const Result result = driver.allocate_pinned(&start, bytes, pinned_portable); result != success)
        fail(result, fmt::format("allocate {} bytes of pinned memory", bytes));
    return {start,
            [context](void *pinned) { release_after_capture(context, [pinned] { driver.free_pinned(pinned); }); }};
}

Copy copy_of(const Transfer &transfer) {
    const auto end = [&](const Memory *memory, std::size_t offset) -> Address {
        return memory != nullptr ? memory->native + offset : native_of(transfer.host);
    };
    return {end(transfer.to, transfer.to_offset), end(transfer.from, transfer.from_offset), transfer.bytes};
}

void enqueue(const Copy &copy, CUstream_st *stream) {
    check(driver.copy(copy.to, copy.from, copy.bytes, stream), "copy memory");
}

void enqueue_fill(Address start, std::size_t bytes, std::string_view pattern, CUstream_st *stream, bool captured) {
    const std::size_t unit = unit_for(start, pattern.size());
    for (std::size_t period = unit; period >= 1; period /= 2)
        if (repeats_every(pattern, period))
            return set_units(start, pattern.substr(0, period), bytes / period, stream);

    // The driver sets only units of up to four bytes: write the pattern once, then double what is filled.
    if (captured || pattern.size() <= longest_set_pattern) {
        for (std::size_t done = 0; done < pattern.size(); done += unit)
            set_units(start + done, pattern.substr(done, unit), 1, stream);
    } else {
        const std::string pageable(pattern); // the driver has read pageable memory by the time it returns
        enqueue({start, native_of(pageable.data()), pageable.size()}, stream);
    }
    for (std::size_t done = pattern.size(); done < bytes; done *= 2)
        enqueue({start + done, start, std::min(done, bytes - done)}, stream);
}

} // namespace hotkern::backend::cuda
