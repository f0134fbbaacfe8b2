#pragma once

#include "measure.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

namespace bench {

inline void check(cl_int status) {
    if (status != CL_SUCCESS)
        throw std::runtime_error("OpenCL error " + std::to_string(status));
}

class Bare {
public:
    static constexpr const char *api = "opencl";
    using Module = cl_program;
    using Kernel = cl_kernel;
    using Memory = cl_mem;
    using Context = cl_context;
    using Queue = cl_command_queue;

    /// On the first platform's first device.
    Bare() {
        cl_platform_id platform = nullptr;
        check(clGetPlatformIDs(1, &platform, nullptr));
        check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device_, nullptr));
        context = clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &status_);
        check(status_);
        queue = clCreateCommandQueue(context, device_, 0, &status_);
        check(status_);
    }

    Memory zeros() {
        float host[items] = {};
        Memory memory = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof host, nullptr, &status_);
        check(clEnqueueWriteBuffer(queue, memory, CL_TRUE, 0, sizeof host, host, 0, nullptr, nullptr));
        return memory;
    }

    Module compile(const std::string &text) {
        const char *start = text.c_str();
        return built(clCreateProgramWithSource(context, 1, &start, nullptr, &status_));
    }

    Module load(const std::string &binary) {
        const std::size_t size = binary.size();
        const auto *start = reinterpret_cast<const unsigned char *>(binary.data());
        return built(clCreateProgramWithBinary(context, 1, &device_, &size, &start, nullptr, &status_));
    }

    /// Of the module that was compiled last.
    std::string binary(Module module) const {
        std::size_t size = 0;
        check(clGetProgramInfo(module, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
        std::string bytes(size, '\0');
        char *start = bytes.data();
        check(clGetProgramInfo(module, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr));
        return bytes;
    }

    Kernel kernel(Module module, const char *name) {
        Kernel made = clCreateKernel(module, name, &status_);
        check(status_);
        return made;
    }

    template <class... Arguments>
    void launch(Kernel function, Arguments... arguments) const {
        cl_uint index = 0;
        // NOLINTNEXTLINE(bugprone-sizeof-expression): a cl_mem is passed as the pointer that it is
        (check(clSetKernelArg(function, index++, sizeof arguments, &arguments)), ...);
        const std::size_t size = items;
        check(clEnqueueNDRangeKernel(queue, function, 1, nullptr, &size, &size, 0, nullptr, nullptr));
    }

    float first_of(Memory memory) const {
        float value = 0;
        check(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr));
        return value;
    }

    void finish() const { check(clFinish(queue)); }

    Context context = nullptr;
    Queue queue = nullptr;

private:
    Module built(Module module) const {
        check(status_);
        check(clBuildProgram(module, 1, &device_, nullptr, nullptr, nullptr));
        return module;
    }

    cl_device_id device_ = nullptr;
    cl_int status_ = CL_SUCCESS;
};

} // namespace bench
