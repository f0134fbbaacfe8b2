#pragma once

#include "backend/opencl/api.hpp"

#include <memory>

namespace hotkern::backend::opencl {

/// False in a forked child, and once exit handlers may have torn the driver down. Handles are then left alone.
bool may_release() noexcept;

/// Call after the driver has loaded code of its own, so that `may_release` turns false before that code's exit
/// handlers run.
void abandon_driver_at_exit();

struct Release {
    void operator()(cl_context handle) const { run(cl.ReleaseContext, handle); }
    void operator()(cl_command_queue handle) const { run(cl.ReleaseCommandQueue, handle); }
    void operator()(cl_event handle) const { run(cl.ReleaseEvent, handle); }
    void operator()(cl_kernel handle) const { run(cl.ReleaseKernel, handle); }
    void operator()(cl_mem handle) const { run(cl.ReleaseMemObject, handle); }
    void operator()(cl_program handle) const { run(cl.ReleaseProgram, handle); }

private:
    template <class Call, class Handle>
    static void run(Call call, Handle handle) {
        if (may_release())
            call(handle);
    }
};

/// One reference to a driver's object. The driver keeps alive whatever that object depends on.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// For a queue's events. A reference of their own would cost each a lock, and a flush when it is released.
using SharedQueue = std::shared_ptr<std::remove_pointer_t<cl_command_queue>>;

/// Calls a clCreate... function, whose last argument takes the status.
template <class Creator, class... Arguments>
auto create(std::string_view action, Creator creator, Arguments... arguments) {
    cl_int status = CL_SUCCESS;
    const auto handle = creator(arguments..., &status);
    check(status, action);
    return Owned<std::remove_const_t<decltype(handle)>>(handle);
}

/// Takes a further reference with a clRetain... function.
template <class Retainer, class Handle>
Owned<Handle> retain(Retainer retainer, Handle handle) {
    check(retainer(handle), "retain an OpenCL handle");
    return Owned<Handle>(handle);
}

} // namespace hotkern::backend::opencl
