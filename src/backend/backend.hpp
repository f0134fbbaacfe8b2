#pragma once

#include "backend/compiler.hpp"
#include "backend/device.hpp"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace hotkern::backend {

struct Inventory {
    std::vector<Hardware *> hardware;
    std::string problem; ///< If there is none: why, and what to install or set
};

/// A compiler that is apart from the driver.
struct CompilerStatus {
    std::string description; ///< Its version and place
    std::string problem;
};

/// One API. Nothing is loaded before it is needed. Lasts for ever, and is safe on any thread.
class Backend {
public:
    virtual ~Backend() = default;

    /// Loads the driver, once.
    virtual const Inventory &inventory() = 0;

    virtual CompilerStatus compiler_status() = 0;

    /// One Device for each of `hardware`, which may repeat. They share native contexts where the API allows.
    virtual std::vector<std::shared_ptr<Device>> open(std::span<Hardware *const> hardware) = 0;

    /// The devices of the host's own context.
    virtual std::vector<std::shared_ptr<Device>> adopt(Native context) = 0;

    /// The context of the host's own queue. For a default stream it is the thread's current one, or 0.
    virtual Native context_of_queue(Native queue) = 0;

    /// From a CompilerTraits::recipe. On CUDA a target's name, such as "sm_90", is one too, and no driver is loaded.
    virtual Compiler &compiler(const std::string &recipe) = 0;
};

Backend &opencl_backend();
Backend &cuda_backend();

inline Backend &backend_of(Api api) {
    return api == Api::cuda ? cuda_backend() : opencl_backend();
}

} // namespace hotkern::backend
