#pragma once

#include "measure.hpp"

#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>

namespace bench {

inline void check(int status) {
    if (status != 0)
        throw std::runtime_error("CUDA or NVRTC error " + std::to_string(status));
}

/// NVRTC is loaded at its first use, as hotkern loads it, so that a warm start pays for neither its time nor its
/// memory.
inline void *nvrtc_symbol(const char *name) {
    static void *const library = [] {
        const char *path = std::getenv("BENCH_NVRTC");
        void *loaded = dlopen(path != nullptr ? path : "libnvrtc.so", RTLD_NOW);
        require(loaded != nullptr, "cannot load NVRTC; set BENCH_NVRTC to its path");
        return loaded;
    }();
    return dlsym(library, name);
}

#define BENCH_NVRTC(function, ...)                                                                                     \
    ::bench::check(reinterpret_cast<decltype(&function)>(::bench::nvrtc_symbol(#function))(__VA_ARGS__))

class Bare {
public:
    static constexpr const char *api = "cuda";
    using Module = CUmodule;
    using Kernel = CUfunction;
    using Memory = CUdeviceptr;
    using Context = CUcontext;
    using Queue = CUstream;

    Bare() {
        CUdevice device = 0;
        int major = 0;
        int minor = 0;
        check(cuInit(0));
        check(cuDeviceGet(&device, 0));
        check(cuDevicePrimaryCtxRetain(&context, device));
        check(cuCtxSetCurrent(context));
        check(cuStreamCreate(&queue, CU_STREAM_NON_BLOCKING));
        check(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
        check(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
        architecture_ = "-arch=sm_" + std::to_string(10 * major + minor);
    }

    Memory zeros() const {
        const float host[items] = {};
        Memory memory = 0;
        check(cuMemAlloc(&memory, sizeof host));
        check(cuMemcpyHtoDAsync(memory, host, sizeof host, queue));
        finish();
        return memory;
    }

    /// Safe on any thread.
    std::string cubin_of(const std::string &text, std::vector<const char *> options = {},
                         const char *instance = nullptr) const {
        nvrtcProgram program = nullptr;
        BENCH_NVRTC(nvrtcCreateProgram, &program, text.c_str(), "kernel.cu", 0, nullptr, nullptr);
        if (instance != nullptr)
            BENCH_NVRTC(nvrtcAddNameExpression, program, instance);
        options.push_back(architecture_.c_str());
        BENCH_NVRTC(nvrtcCompileProgram, program, static_cast<int>(options.size()), options.data());
        std::size_t size = 0;
        BENCH_NVRTC(nvrtcGetCUBINSize, program, &size);
        std::string cubin(size, '\0');
        BENCH_NVRTC(nvrtcGetCUBIN, program, cubin.data());
        BENCH_NVRTC(nvrtcDestroyProgram, &program);
        return cubin;
    }

    Module compile(const std::string &text) { return load(last_cubin_ = cubin_of(text)); }

    static Module load(const std::string &binary) {
        Module module = nullptr;
        check(cuModuleLoadData(&module, binary.data()));
        return module;
    }

    /// Of the module that was compiled last.
    std::string binary(Module) const { return last_cubin_; }

    static Kernel kernel(Module module, const char *name) {
        Kernel function = nullptr;
        check(cuModuleGetFunction(&function, module, name));
        return function;
    }

    template <class... Arguments>
    void launch(Kernel function, Arguments... arguments) const {
        void *values[] = {&arguments...};
        check(cuLaunchKernel(function, 1, 1, 1, items, 1, 1, 0, queue, values, nullptr));
    }

    float first_of(Memory memory) const {
        float value = 0;
        check(cuMemcpyDtoHAsync(&value, memory, sizeof value, queue));
        finish();
        return value;
    }

    void finish() const { check(cuStreamSynchronize(queue)); }

    Context context = nullptr;
    Queue queue = nullptr;

private:
    std::string architecture_;
    std::string last_cubin_;
};

} // namespace bench
