#pragma once

#include "backend/opencl/api.hpp"

#include <string_view>

// Copies and fills, in buffers and in shared virtual memory alike. Each returns the driver's status.

namespace hotkern::backend::opencl {

/// The events around one command, as the driver takes them.
struct CommandEvents {
    cl_uint wait_count = 0;
    const cl_event *waits = nullptr;
    cl_event *signal = nullptr;
};

/// A blocking copy is done when this returns, and so are the queue's earlier commands.
cl_int enqueue_copy(cl_command_queue queue, const Transfer &transfer, bool blocking, const CommandEvents &events);

/// The pattern may have any size that divides `bytes`.
cl_int enqueue_fill(cl_command_queue queue, Memory &memory, std::size_t offset, std::size_t bytes,
                    std::string_view pattern, const CommandEvents &events);

} // namespace hotkern::backend::opencl
