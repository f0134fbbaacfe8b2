#pragma once

#include "backend/opencl/owned.hpp"

#include <map>
#include <mutex>
#include <span>

namespace hotkern::backend::opencl {

/// A cl_context with its pinned memory.
class ClContext : public std::enable_shared_from_this<ClContext> {
public:
    explicit ClContext(Owned<cl_context> context) : context_(std::move(context)) {}

    cl_context handle() const { return context_.get(); }

    std::shared_ptr<void> allocate_pinned(cl_device_id device, std::size_t bytes);

    bool is_pinned(const void *address);

    /// Keeps the pinned memory at `address` mapped until `copy`, a command of `queue`, is done.
    void note_pinned_copy(const void *address, cl_command_queue queue, cl_event copy);

private:
    struct PinnedBlock {
        Owned<cl_mem> buffer;
        std::size_t bytes = 0;
        std::map<cl_command_queue, Owned<cl_event>> last_copies;
    };

    PinnedBlock *find_pinned(const void *address);
    void free_pinned(void *address) noexcept;

    Owned<cl_context> context_;
    std::mutex mutex_;
    Owned<cl_command_queue> mapping_queue_;
    std::map<std::uintptr_t, PinnedBlock> pinned_;
};

Owned<cl_context> make_context(cl_platform_id platform, std::span<const cl_device_id> devices);

/// What to try when a platform does not start, to append to the message. May be empty.
std::string start_advice(cl_platform_id platform);

} // namespace hotkern::backend::opencl
