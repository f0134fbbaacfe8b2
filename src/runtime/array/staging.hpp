#pragma once

#include "runtime/device/state.hpp"

#include <mutex>

namespace hotkern::runtime {

/// Device memory for the steps of one command to pass data through. It is the queue's own, whose order keeps commands
/// apart, and is kept for the next, since freeing memory makes the host wait on CUDA.
class Staged {
public:
    /// The most that a queue keeps. More is allocated for the one command.
    static constexpr std::size_t kept_bytes = 32 << 20;

    /// Other threads wait here until this object is gone.
    Staged(detail::QueueState &queue, std::size_t bytes);

    backend::Memory &memory() const { return *memory_; }

private:
    std::lock_guard<std::mutex> lock_;
    std::shared_ptr<backend::Memory> memory_;
};

} // namespace hotkern::runtime
