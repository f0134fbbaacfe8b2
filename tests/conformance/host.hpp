#pragma once

#include <hotkern/hotkern.hpp>

#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <memory>
#include <vector>

// The drivers, as an application that does without hotkern calls them. They are loaded at first use.

/// An OpenCL function: `OPENCL(clFinish)(queue)`.
#define OPENCL(function) (reinterpret_cast<decltype(&function)>(::hotkern::test::driver_entry(Api::opencl, #function)))

namespace hotkern::test {

void *driver_entry(Api api, const char *name);

/// Throws unless a driver's result is 0.
void require_success(int result, const char *operation);

/// Calls a function of the CUDA driver. Each argument must have its parameter's width.
template <class... Arguments>
void cuda(const char *name, Arguments... arguments) {
    require_success(reinterpret_cast<int (*)(Arguments...)>(driver_entry(Api::cuda, name))(arguments...), name);
}

/// Makes a CUDA context current while it lives.
class CurrentContext {
public:
    explicit CurrentContext(NativeHandle context) { cuda("cuCtxPushCurrent_v2", context.as<void *>()); }
    CurrentContext(const CurrentContext &) = delete;
    ~CurrentContext();
};

/// An application with native objects of its own, which it releases at its end. A bad handle fails the test.
class Host {
public:
    static std::unique_ptr<Host> with_own_context(const Device &device);

    /// With a queue and memory of its own. A GPU takes seconds to make a context, so these share one for each device.
    static std::unique_ptr<Host> with_own_queue(const Device &device);

    /// Works in hotkern's context and on its queue.
    static std::unique_ptr<Host> borrowing(const Queue &queue);

    virtual ~Host() = default;

    /// Memory for `count` ints.
    virtual NativeHandle allocate(std::size_t count) = 0;

    // On `queue`. Only `read` waits.
    virtual void fill(NativeHandle memory, std::size_t count, int value) = 0;
    virtual std::vector<int> read(NativeHandle memory, std::size_t count) = 0;
    virtual NativeHandle mark() = 0;
    virtual void wait_for(NativeHandle event) = 0;

    /// Gives a `cl_program` or a `CUmodule`.
    virtual NativeHandle load(std::string_view binary) = 0;
    virtual NativeHandle function(NativeHandle program, const std::string &symbol) = 0;

    /// Launches `count` groups of one work-item, of a kernel that takes a pointer and an int.
    virtual void launch(NativeHandle function, std::size_t count, NativeHandle memory, int value) = 0;

    NativeHandle context;
    NativeHandle queue;
};

} // namespace hotkern::test
