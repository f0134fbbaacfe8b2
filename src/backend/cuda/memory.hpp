#pragma once

#include "backend/cuda/context.hpp"

namespace hotkern::backend::cuda {

class CudaMemory final : public Memory {
public:
    /// `owner` keeps the memory alive, and is null for the host's own.
    CudaMemory(Native context, Address address, std::shared_ptr<const void> owner);

    std::shared_ptr<Memory> part(std::size_t offset, std::size_t bytes) override;

    const std::shared_ptr<const void> &owner() const { return owner_; }

private:
    std::shared_ptr<const void> owner_;
};

std::shared_ptr<Memory> allocate_on_device(Native context, std::size_t bytes);
std::shared_ptr<Memory> borrow_memory(Native context, Address address, std::size_t bytes);
/// 0 for a number that is no address of CUDA's.
std::size_t bytes_to_end_of_allocation(Native context, Address address);

std::shared_ptr<void> allocate_on_host(Native context, std::size_t bytes);

/// The host and all devices share one address space, so the driver can tell where each end lies.
struct Copy {
    Address to = 0;
    Address from = 0;
    std::size_t bytes = 0;
};

Copy copy_of(const Transfer &transfer);

// These need the stream's context to be current.
void enqueue(const Copy &copy, CUstream_st *stream);
void enqueue_fill(Address start, std::size_t bytes, std::string_view pattern, CUstream_st *stream, bool captured);

} // namespace hotkern::backend::cuda
