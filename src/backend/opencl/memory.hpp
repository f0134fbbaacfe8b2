#pragma once

#include "backend/opencl/owned.hpp"

namespace hotkern::backend::opencl {

class ClMemory final : public Memory {
public:
    /// Sub-buffers may start at multiples of `alignment`.
    ClMemory(Owned<cl_mem> buffer, cl_context context, std::size_t alignment);

    static std::shared_ptr<Memory> adopt(cl_mem buffer, std::size_t bytes, cl_context context, std::size_t alignment);

    std::shared_ptr<Memory> part(std::size_t offset, std::size_t bytes) override;

private:
    Owned<cl_mem> buffer_;
    std::size_t alignment_;
};

/// The host's shared virtual memory. Its `native` has the `svm_mark`.
class SvmMemory final : public Memory {
public:
    SvmMemory(Native marked, Native context) {
        native = marked;
        domain = context;
        api = Api::opencl;
    }

    std::shared_ptr<Memory> part(std::size_t offset, std::size_t) override {
        return std::make_shared<SvmMemory>(native + offset, domain);
    }
};

Owned<cl_mem> make_buffer(cl_context context, cl_mem_flags flags, std::size_t bytes, void *content = nullptr);

/// Throws ArgumentError unless the memory is a buffer of the context with at least `bytes`. Sets `is_read_only`.
void inspect_buffer(Memory &memory, std::size_t bytes, cl_context context);

inline cl_mem handle_of(const Memory &memory) {
    return from_native<cl_mem>(memory.native);
}

} // namespace hotkern::backend::opencl
