#include "host.hpp"

#include <gtest/gtest.h>

#include <dlfcn.h>
#include <functional>
#include <map>
#include <stdexcept>

namespace hotkern::test {

namespace {

/// Undoes things in reverse order.
class Releases {
public:
    Releases() = default;
    Releases(const Releases &) = delete;

    ~Releases() {
        for (; !steps_.empty(); steps_.pop_back())
            EXPECT_NO_THROW(steps_.back()());
    }

    void add(std::function<void()> step) { steps_.push_back(std::move(step)); }

private:
    std::vector<std::function<void()>> steps_;
};

#define CALL_OPENCL(function, ...) require_success(OPENCL(function)(__VA_ARGS__), #function)

class OpenclHost : public Host {
public:
    OpenclHost(const Device &device, NativeHandle lent_context, NativeHandle lent_queue)
        : device_(device.native().as<cl_device_id>()) {
        context = lent_context != nullptr
                      ? lent_context
                      : own(OPENCL(clCreateContext)(nullptr, 1, &device_, nullptr, nullptr, nullptr),
                            OPENCL(clReleaseContext));
        queue = lent_queue != nullptr ? lent_queue
                                      : own(OPENCL(clCreateCommandQueue)(context.as<cl_context>(), device_, 0, nullptr),
                                            OPENCL(clReleaseCommandQueue));
    }

    NativeHandle allocate(std::size_t count) override {
        return own(OPENCL(clCreateBuffer)(context.as<cl_context>(), CL_MEM_READ_WRITE, count * sizeof(int), {}, {}),
                   OPENCL(clReleaseMemObject));
    }

    void fill(NativeHandle memory, std::size_t count, int value) override {
        CALL_OPENCL(clEnqueueFillBuffer, commands(), memory.as<cl_mem>(), &value, sizeof value, 0, count * sizeof value,
                    0, nullptr, nullptr);
    }

    std::vector<int> read(NativeHandle memory, std::size_t count) override {
        std::vector<int> numbers(count);
        CALL_OPENCL(clEnqueueReadBuffer, commands(), memory.as<cl_mem>(), CL_TRUE, 0, count * sizeof(int),
                    numbers.data(), 0, nullptr, nullptr);
        return numbers;
    }

    NativeHandle mark() override {
        cl_event event = nullptr;
        CALL_OPENCL(clEnqueueMarkerWithWaitList, commands(), 0, nullptr, &event);
        CALL_OPENCL(clFlush, commands());
        return own(event, OPENCL(clReleaseEvent));
    }

    void wait_for(NativeHandle event) override {
        cl_event awaited = event.as<cl_event>();
        CALL_OPENCL(clEnqueueBarrierWithWaitList, commands(), 1, &awaited, nullptr);
    }

    NativeHandle load(std::string_view binary) override {
        const std::size_t size = binary.size();
        const auto *bytes = reinterpret_cast<const unsigned char *>(binary.data());
        const NativeHandle program =
            own(OPENCL(clCreateProgramWithBinary)(context.as<cl_context>(), 1, &device_, &size, &bytes, {}, {}),
                OPENCL(clReleaseProgram));
        CALL_OPENCL(clBuildProgram, program.as<cl_program>(), 1, &device_, nullptr, nullptr, nullptr);
        return program;
    }

    NativeHandle function(NativeHandle program, const std::string &symbol) override {
        return own(OPENCL(clCreateKernel)(program.as<cl_program>(), symbol.c_str(), nullptr), OPENCL(clReleaseKernel));
    }

    void launch(NativeHandle function, std::size_t count, NativeHandle memory, int value) override {
        cl_kernel kernel = function.as<cl_kernel>();
        cl_mem buffer = memory.as<cl_mem>();
        const std::size_t local = 1;
        CALL_OPENCL(clSetKernelArg, kernel, 0, sizeof(cl_mem), &buffer);
        CALL_OPENCL(clSetKernelArg, kernel, 1, sizeof value, &value);
        CALL_OPENCL(clEnqueueNDRangeKernel, commands(), kernel, 1, nullptr, &count, &local, 0, nullptr, nullptr);
    }

private:
    cl_command_queue commands() const { return queue.as<cl_command_queue>(); }

    template <class Object>
    NativeHandle own(Object object, cl_int (*release)(Object)) {
        if (object == nullptr)
            throw std::runtime_error("the host cannot make an OpenCL object");
        releases_.add([=] { require_success(release(object), "releasing an OpenCL object"); });
        return object;
    }

    cl_device_id device_;
    Releases releases_;
};

/// Its context is current only within a call, so hotkern cannot lean on that.
class CudaHost : public Host {
public:
    CudaHost(const Device &device, NativeHandle lent_context, NativeHandle lent_queue) {
        constexpr unsigned non_blocking = 1;
        context = lent_context != nullptr ? lent_context : make_context(device);
        queue = lent_queue != nullptr ? lent_queue : make("cuStreamCreate", "cuStreamDestroy_v2", non_blocking);
    }

    NativeHandle allocate(std::size_t count) override {
        return make("cuMemAlloc_v2", "cuMemFree_v2", count * sizeof(int));
    }

    void fill(NativeHandle memory, std::size_t count, int value) override {
        call("cuMemsetD32Async", memory.as<void *>(), value, count, stream());
    }

    std::vector<int> read(NativeHandle memory, std::size_t count) override {
        std::vector<int> numbers(count);
        call("cuMemcpyDtoHAsync_v2", numbers.data(), memory.as<void *>(), count * sizeof(int), stream());
        call("cuStreamSynchronize", stream());
        return numbers;
    }

    NativeHandle mark() override {
        const NativeHandle event = make("cuEventCreate", "cuEventDestroy_v2", 0U);
        call("cuEventRecord", event.as<void *>(), stream());
        return event;
    }

    void wait_for(NativeHandle event) override { call("cuStreamWaitEvent", stream(), event.as<void *>(), 0U); }

    NativeHandle load(std::string_view binary) override {
        return make("cuModuleLoadData", "cuModuleUnload", binary.data());
    }

    NativeHandle function(NativeHandle program, const std::string &symbol) override {
        void *found = nullptr;
        call("cuModuleGetFunction", &found, program.as<void *>(), symbol.c_str());
        return found;
    }

    void launch(NativeHandle function, std::size_t count, NativeHandle memory, int value) override {
        void *address = memory.as<void *>();
        void *parameters[] = {&address, &value};
        call("cuLaunchKernel", function.as<void *>(), static_cast<unsigned>(count), 1U, 1U, 1U, 1U, 1U, 0U, stream(),
             parameters, static_cast<void **>(nullptr));
    }

private:
    void *stream() const { return queue.as<void *>(); }

    NativeHandle make_context(const Device &device) {
        void *made = nullptr;
        cuda("cuCtxCreate_v2", &made, 0U, static_cast<int>(device.native().as<std::uint64_t>()));
        cuda("cuCtxPopCurrent_v2", &made);
        releases_.add([made] { cuda("cuCtxDestroy_v2", made); });
        return made;
    }

    template <class... Arguments>
    void call(const char *name, Arguments... arguments) const {
        const CurrentContext current(context);
        cuda(name, arguments...);
    }

    template <class Argument>
    NativeHandle make(const char *create, const char *destroy, Argument argument) {
        void *object = nullptr;
        call(create, &object, argument);
        releases_.add([this, destroy, object] { call(destroy, object); });
        return object;
    }

    Releases releases_;
};

std::unique_ptr<Host> make_host(const Device &device, NativeHandle lent_context = {}, NativeHandle lent_queue = {}) {
    if (device.info().api == Api::cuda)
        return std::make_unique<CudaHost>(device, lent_context, lent_queue);
    return std::make_unique<OpenclHost>(device, lent_context, lent_queue);
}

} // namespace

void *driver_entry(Api api, const char *name) {
    void *const library = ::dlopen(api == Api::cuda ? "libcuda.so.1" : "libOpenCL.so.1", RTLD_NOW);
    void *const entry = library != nullptr ? ::dlsym(library, name) : nullptr;
    if (entry == nullptr)
        throw std::runtime_error(std::string("no driver has ") + name);
    return entry;
}

void require_success(int result, const char *operation) {
    if (result != 0)
        throw std::runtime_error(std::string(operation) + " gave " + std::to_string(result));
}

CurrentContext::~CurrentContext() {
    void *popped = nullptr;
    EXPECT_NO_THROW(cuda("cuCtxPopCurrent_v2", &popped));
}

std::unique_ptr<Host> Host::with_own_context(const Device &device) {
    return make_host(device);
}

std::unique_ptr<Host> Host::with_own_queue(const Device &device) {
    static auto &owners = *new std::map<std::string, std::unique_ptr<Host>>; // the drivers may be gone at exit
    std::unique_ptr<Host> &owner = owners[device.info().id];
    if (!owner)
        owner = make_host(device);
    return make_host(device, owner->context);
}

std::unique_ptr<Host> Host::borrowing(const Queue &queue) {
    return make_host(queue.device(), queue.context().native(), queue.native());
}

} // namespace hotkern::test
