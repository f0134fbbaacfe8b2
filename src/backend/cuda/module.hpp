#pragma once

#include "backend/cuda/context.hpp"

#include <atomic>

namespace hotkern::backend::cuda {

class Gpu;

/// A launch's sizes and attributes as the driver takes them.
struct LaunchShape {
    explicit LaunchShape(const Grid &grid);

    unsigned groups[3];
    unsigned local[3];
    unsigned shared_bytes;
    unsigned attribute_count = 0;
    LaunchAttribute attributes[2];
};

/// A kernel of a loaded module, which it keeps alive. Its methods need the module's context to be current.
class LoadedKernel {
public:
    LoadedKernel(std::shared_ptr<Module> module, const Gpu &gpu, const KernelEntry &entry);

    /// Asks for the shared memory and the cluster size that a kernel does not get by default.
    void allow(const Grid &grid);

    /// Whether the launch needs no attribute and no opt-in.
    bool is_plain(const Grid &grid) const {
        return !grid.cooperative && grid.cluster[0] == 0 &&
               grid.local_bytes <= allowed_shared_bytes_.load(std::memory_order_acquire);
    }

    void enqueue_plain(const Grid &grid, void **values, CUstream_st *stream,
                       std::span<LaunchAttribute> attributes = {}) const;
    void enqueue(const Grid &grid, void **values, CUstream_st *stream);

    [[noreturn]] void fail_to_launch(Result result, const Grid &grid) const;

    CUfunc_st *function = nullptr;
    KernelLimits limits;
    std::vector<std::uint32_t> value_sizes;

private:
    std::atomic<std::size_t> allowed_shared_bytes_;
    std::shared_ptr<Module> module_;
    const Gpu &gpu_;
    std::string name_;
};

/// `function` is a CUDA module's.
const std::shared_ptr<LoadedKernel> &loaded_kernel_of(const Function &function);

std::shared_ptr<Module> load_module(Native context, const Gpu &gpu, const Artifact &artifact);

} // namespace hotkern::backend::cuda
