#pragma once

#include "backend/cuda/context.hpp"

#include <atomic>

namespace hotkern::backend::cuda {

class Gpu;

/// A launch's attributes as the driver takes them.
struct LaunchAttributes {
    explicit LaunchAttributes(const Grid &grid);

    std::span<LaunchAttribute> all() { return {list, count}; }

    std::size_t count = 0;
    LaunchAttribute list[3];
};

inline LaunchConfig config_of(const Grid &grid, CUstream_st *stream, std::span<LaunchAttribute> attributes) {
    const auto narrow = [](std::size_t size) { return static_cast<unsigned>(size); };
    return {{narrow(grid.groups[0]), narrow(grid.groups[1]), narrow(grid.groups[2])},
            {narrow(grid.local[0]), narrow(grid.local[1]), narrow(grid.local[2])},
            narrow(grid.local_bytes),
            stream,
            attributes.data(),
            narrow(attributes.size())};
}

/// A kernel of a loaded module, which it keeps alive. Its methods need the module's context to be current.
class LoadedKernel {
public:
    LoadedKernel(std::shared_ptr<Module> module, const Gpu &gpu, const KernelEntry &entry);

    /// Asks for the shared memory and the cluster size that a kernel does not get by default.
    void allow(const Grid &grid);

    /// Whether the launch needs no attribute and no opt-in.
    bool is_plain(const Grid &grid) const {
        return !grid.cooperative && !grid.dependent && grid.cluster[0] == 0 &&
               grid.local_bytes <= allowed_shared_bytes_.load(std::memory_order_acquire);
    }

    void enqueue_plain(const Grid &grid, void **values, CUstream_st *stream,
                       std::span<LaunchAttribute> extras = {}) const;
    void enqueue(const Grid &grid, void **values, CUstream_st *stream);

    [[noreturn]] void fail_to_launch(Result result, const Grid &grid) const;

    // As Function's
    std::size_t best_local_size(std::size_t local_bytes);
    Occupancy occupancy(const Grid &grid);
    KernelAttributes attributes() const;
    void prefer(const KernelPreferences &preferences) const;

    Native context() const { return module_->domain; }

    CUfunc_st *function = nullptr;
    KernelLimits limits;
    std::vector<std::uint32_t> value_sizes;

private:
    int attribute(int which) const;

    std::atomic<std::size_t> allowed_shared_bytes_;
    std::shared_ptr<Module> module_;
    const Gpu &gpu_;
    std::string name_;
};

/// `function` is a CUDA module's.
const std::shared_ptr<LoadedKernel> &loaded_kernel_of(const Function &function);

std::shared_ptr<Module> load_module(Native context, const Gpu &gpu, const Artifact &artifact);

} // namespace hotkern::backend::cuda
