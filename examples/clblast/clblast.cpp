// hotkern as a guest. The application owns an OpenCL context of two devices, with its queues, buffers and events.
// CLBlast works on the first device and a hotkern kernel on the second, in turn, with no wait on the host between them.

#include <hotkern/hotkern.hpp>

#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace hk = hotkern;

namespace {

constexpr std::size_t n = 1024;
constexpr std::size_t bytes = n * sizeof(float);

void check(int status, const char *what) {
    if (status != CL_SUCCESS)
        throw std::runtime_error(std::string(what) + " failed with " + std::to_string(status));
}

std::optional<std::array<cl_device_id, 2>> two_devices_of_one_platform() {
    cl_uint count = 0;
    clGetPlatformIDs(0, nullptr, &count);
    std::vector<cl_platform_id> platforms(count);
    clGetPlatformIDs(count, platforms.data(), nullptr);
    for (cl_platform_id platform : platforms) {
        std::array<cl_device_id, 2> devices{};
        if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices.data(), &count) == CL_SUCCESS && count >= 2)
            return devices;
    }
    return std::nullopt;
}

/// All that touches hotkern. Returns an event that the caller owns.
cl_event square_with_hotkern(cl_context own_context, cl_command_queue own_queue, cl_mem own_values, cl_event ready) {
    const auto context = hk::Context::adopt(hk::Api::opencl, own_context);
    const auto queue = hk::Queue::adopt(context, own_queue);
    hk::Array<float> values{hk::Buffer::adopt(queue, own_values, bytes)};

    const auto square = hk::Program{context, hk::Source::file("square.cl")}.kernel<void(float *)>("square");
    hk::Event squared;
    square(queue, {.global = n, .wait_for = hk::Event::adopt(context, ready), .signal = &squared}, values);
    queue.flush(); // as OpenCL demands before another queue waits for the event

    cl_event lent = squared.native().as<cl_event>();
    check(clRetainEvent(lent), "clRetainEvent");
    return lent;
}

} // namespace

int main() try {
    ::setenv("POCL_DEVICES", "pthread pthread", 0); // PoCL then offers the CPU twice
    const auto devices = two_devices_of_one_platform();
    if (!devices) {
        std::puts("skipped: no OpenCL platform has two devices");
        return 77;
    }

    cl_int status = CL_SUCCESS;
    cl_context context = clCreateContext(nullptr, 2, devices->data(), nullptr, nullptr, &status);
    check(status, "clCreateContext");
    cl_command_queue first = clCreateCommandQueue(context, (*devices)[0], 0, &status);
    check(status, "clCreateCommandQueue");
    cl_command_queue second = clCreateCommandQueue(context, (*devices)[1], 0, &status);
    check(status, "clCreateCommandQueue");

    std::vector<float> host_x(n), host_y(n, 1.0F);
    for (std::size_t i = 0; i < n; ++i)
        host_x[i] = static_cast<float>(i % 7);
    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, host_x.data(), &status);
    check(status, "clCreateBuffer");
    cl_mem y = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, host_y.data(), &status);
    check(status, "clCreateBuffer");

    // Twice y = (y + 2 x)^2. Each round makes and destroys all of its hotkern objects.
    constexpr int rounds = 2;
    for (int round = 0; round < rounds; ++round) {
        cl_event added = nullptr;
        check(CLBlastSaxpy(n, 2.0F, x, 0, 1, y, 0, 1, &first, &added), "CLBlastSaxpy");
        check(clFlush(first), "clFlush");
        cl_event squared = square_with_hotkern(context, second, y, added);
        check(clEnqueueBarrierWithWaitList(first, 1, &squared, nullptr), "clEnqueueBarrierWithWaitList");
        check(clReleaseEvent(added), "clReleaseEvent");
        check(clReleaseEvent(squared), "clReleaseEvent");
    }

    // hotkern's objects are gone, and every handle is as good as before.
    check(clFinish(first), "clFinish");
    check(CLBlastSaxpy(n, -1.0F, x, 0, 1, y, 0, 1, &second, nullptr), "CLBlastSaxpy");
    std::vector<float> result(n);
    check(clEnqueueReadBuffer(second, y, CL_TRUE, 0, bytes, result.data(), 0, nullptr, nullptr), "clEnqueueReadBuffer");
    for (cl_mem buffer : {x, y})
        check(clReleaseMemObject(buffer), "clReleaseMemObject");
    for (cl_command_queue queue : {first, second})
        check(clReleaseCommandQueue(queue), "clReleaseCommandQueue");
    check(CLBlastClearCache(), "CLBlastClearCache");
    check(clReleaseContext(context), "clReleaseContext");

    int wrong = 0;
    for (std::size_t i = 0; i < n; ++i) {
        float expected = host_y[i];
        for (int round = 0; round < rounds; ++round)
            expected = (expected + 2 * host_x[i]) * (expected + 2 * host_x[i]);
        wrong += result[i] != expected - host_x[i];
    }
    std::printf("CLBlast and hotkern in turn on two devices: y[6] = %g, %d wrong\n", result[6], wrong);
    return wrong == 0 ? 0 : 1;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
