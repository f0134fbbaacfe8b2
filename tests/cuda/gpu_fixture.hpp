#pragma once

#include "fixtures.hpp"

#include "backend/cuda/api.hpp"
#include "support/library.hpp"

#include <cstring>

namespace hotkern::backend::cuda {

/// Calls the driver as a host program would.
template <class... Arguments>
Result host_calls(const char *name, Arguments... arguments) {
    static const support::Library library("libcuda.so.1");
    return reinterpret_cast<Result (*)(Arguments...)>(library.symbol(name))(arguments...);
}

inline Grid grid_of(std::size_t groups, std::size_t local) {
    return {.groups = {groups, 1, 1}, .local = {local, 1, 1}};
}

class WithGpu : public testing::Test {
protected:
    static constexpr const char *kernels = R"(
        __constant__ int offset;
        namespace table { __device__ int entries[4] = {1, 2, 3, 4}; }
        struct alignas(64) Wide { int first, rest[30], last; };
        extern "C" __global__ void add(int *y, int a) { y[blockIdx.x * blockDim.x + threadIdx.x] += a + offset; }
        __global__ void wide(int *y, char c, const __grid_constant__ Wide w) { *y = c + w.first + w.last; }
        __global__ void slow(int *y) { for (long long t = clock64(); clock64() - t < 40000000;) {} *y = 7; }
        __global__ void fault() { *(volatile int *)8 = 1; }
        __global__ void __launch_bounds__(128) stage(int *y, int last) {
            __shared__ volatile int fixed[256];
            extern __shared__ volatile int dynamic[];
            fixed[last % 256] = 2;
            dynamic[last] = 40;
            *y = fixed[last % 256] + dynamic[last];
        }
        __global__ void cluster_size(int *y) {
        #if __CUDA_ARCH__ >= 900
            asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(*y));
        #endif
        }
    )";

    void SetUp() override {
        const Inventory &inventory = cuda_backend().inventory();
        if (inventory.hardware.empty())
            GTEST_SKIP() << inventory.problem;
        gpu = inventory.hardware[0];
        if (!gpu->compiler("").traits().why_absent.empty())
            GTEST_SKIP() << gpu->compiler("").traits().why_absent;
        device = cuda_backend().open({&gpu, 1})[0];
        queue = device->make_queue(false);
        module = device->load(artifact());
    }

    const Artifact &artifact() const {
        static const Artifact compiled = gpu->compiler("").compile(request_for(kernels));
        return compiled;
    }

    std::unique_ptr<Function> function(const char *name) const {
        return module->function(kernel_named(artifact(), name));
    }

    std::shared_ptr<Memory> zeros(std::size_t count) const {
        std::shared_ptr<Memory> memory = device->allocate(count * sizeof(int));
        queue->fill(*memory, 0, count * sizeof(int), std::string(1, '\0'), {});
        queue->finish();
        return memory;
    }

    template <class T = int>
    std::vector<T> read(Memory &memory, std::size_t count) const {
        std::vector<T> values(count);
        queue->transfer({.from = &memory, .host = values.data(), .bytes = count * sizeof(T)}, true, {});
        return values;
    }

    static void launch(Function &kernel, Queue &on, const Grid &grid, Memory &y, int a = 0, const Sync &sync = {}) {
        void *values[] = {&y.native, &a};
        kernel.launch(on, grid, values, sync);
    }

    static Native current_context() {
        CUctx_st *context = nullptr;
        driver.current_context(&context);
        return native_of(context);
    }

    Hardware *gpu = nullptr;
    std::shared_ptr<Device> device;
    std::shared_ptr<Queue> queue;
    std::shared_ptr<Module> module;
};

} // namespace hotkern::backend::cuda
