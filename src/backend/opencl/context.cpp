#include "backend/opencl/context.hpp"

#include "backend/opencl/event.hpp"
#include "backend/opencl/hardware.hpp"
#include "backend/opencl/memory.hpp"
#include "support/environment.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::backend::opencl {

std::string start_advice(cl_platform_id platform) {
    if (!is_pocl_platform(platform))
        return {};
    const std::string folder = support::environment("POCL_CACHE_DIR");
    const std::string devices = support::environment("POCL_DEVICES");
    return fmt::format(". PoCL needs a cache folder that it can write: set POCL_CACHE_DIR to one (it is {}){}",
                       folder.empty() ? "unset, which means ~/.cache/pocl" : folder,
                       devices.empty() ? "" : fmt::format(", and check POCL_DEVICES (it is \"{}\")", devices));
}

Owned<cl_context> make_context(cl_platform_id platform, std::span<const cl_device_id> devices) {
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform),
                                                0};
    cl_int status = CL_SUCCESS;
    cl_context context =
        cl.CreateContext(properties, static_cast<cl_uint>(devices.size()), devices.data(), nullptr, nullptr, &status);
    if (status != CL_SUCCESS)
        throw DeviceError(
            fmt::format("cannot make an OpenCL context: {}{}", status_name(status), start_advice(platform)), status);
    return Owned<cl_context>(context);
}

std::shared_ptr<void> ClContext::allocate_pinned(cl_device_id device, std::size_t bytes) {
    bytes = std::max<std::size_t>(bytes, 1);
    Owned<cl_mem> buffer = make_buffer(handle(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes);
    void *address = nullptr;
    {
        const std::lock_guard lock(mutex_);
        if (!mapping_queue_)
            mapping_queue_ = create("make an OpenCL queue", cl.CreateCommandQueue, handle(), device, 0);
        cl_int status = CL_SUCCESS;
        address = cl.EnqueueMapBuffer(mapping_queue_.get(), buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                      0, nullptr, nullptr, &status);
        if (status != CL_SUCCESS)
            fail(fmt::format("pin {} bytes of host memory", bytes), status);
        pinned_[to_native(address)] = {std::move(buffer), bytes, {}};
    }
    return {address, [self = shared_from_this()](void *freed) { self->free_pinned(freed); }};
}

ClContext::PinnedBlock *ClContext::find_pinned(const void *address) {
    auto block = pinned_.upper_bound(to_native(address));
    if (block == pinned_.begin())
        return nullptr;
    --block;
    return to_native(address) - block->first < block->second.bytes ? &block->second : nullptr;
}

bool ClContext::is_pinned(const void *address) {
    const std::lock_guard lock(mutex_);
    return find_pinned(address) != nullptr;
}

void ClContext::note_pinned_copy(const void *address, cl_command_queue queue, cl_event copy) {
    const std::lock_guard lock(mutex_);
    if (PinnedBlock *const block = find_pinned(address)) {
        std::erase_if(block->last_copies, [](const auto &last) { return status_of(last.second.get()) <= CL_COMPLETE; });
        block->last_copies[queue] = retain(cl.RetainEvent, copy);
    }
}

void ClContext::free_pinned(void *address) noexcept {
    if (!may_release())
        return;
    std::unique_lock lock(mutex_);
    const auto node = pinned_.extract(to_native(address));
    lock.unlock();
    for (const auto &last : node.mapped().last_copies) {
        cl_event copy = last.second.get();
        cl.WaitForEvents(1, &copy);
    }
    cl.EnqueueUnmapMemObject(mapping_queue_.get(), node.mapped().buffer.get(), address, 0, nullptr, nullptr);
    cl.Finish(mapping_queue_.get());
}

} // namespace hotkern::backend::opencl
