#include "backend/opencl/memory.hpp"

#include <fmt/core.h>

namespace hotkern::backend::opencl {

Owned<cl_mem> make_buffer(cl_context context, cl_mem_flags flags, std::size_t bytes, void *content) {
    cl_int status = CL_SUCCESS;
    cl_mem buffer = cl.CreateBuffer(context, flags, bytes, content, &status);
    if (status != CL_SUCCESS)
        fail(fmt::format("allocate a buffer of {} bytes", bytes), status);
    return Owned<cl_mem>(buffer);
}

ClMemory::ClMemory(Owned<cl_mem> buffer, cl_context context, std::size_t alignment)
    : buffer_(std::move(buffer)), alignment_(alignment) {
    native = to_native(buffer_.get());
    domain = to_native(context);
}

void inspect_buffer(Memory &memory, std::size_t bytes, cl_context context) {
    cl_mem buffer = handle_of(memory);
    if (query<cl_context>(cl.GetMemObjectInfo, buffer, CL_MEM_CONTEXT) != context)
        throw ArgumentError("cannot adopt a cl_mem: it belongs to another context. Adopt that cl_context first");
    if (query<cl_mem_object_type>(cl.GetMemObjectInfo, buffer, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER)
        throw ArgumentError("cannot adopt a cl_mem: it is not a buffer. Pass an image to a kernel as a native handle");
    if (const auto size = query<std::size_t>(cl.GetMemObjectInfo, buffer, CL_MEM_SIZE); size < bytes)
        throw ArgumentError(fmt::format("cannot adopt {} bytes of a cl_mem: it has only {}", bytes, size));
    memory.is_read_only = (query<cl_mem_flags>(cl.GetMemObjectInfo, buffer, CL_MEM_FLAGS) & CL_MEM_READ_ONLY) != 0;
}

std::shared_ptr<Memory> ClMemory::adopt(cl_mem buffer, std::size_t bytes, cl_context context, std::size_t alignment) {
    if (buffer == nullptr)
        throw ArgumentError("cannot adopt a cl_mem: it is null");
    auto memory = std::make_shared<ClMemory>(retain(cl.RetainMemObject, buffer), context, alignment);
    inspect_buffer(*memory, bytes, context);
    return memory;
}

std::shared_ptr<Memory> ClMemory::part(std::size_t offset, std::size_t bytes) {
    // Sub-buffers do not nest, so a part of one is cut from its parent.
    cl_mem whole = buffer_.get();
    if (cl_mem parent = query<cl_mem>(cl.GetMemObjectInfo, whole, CL_MEM_ASSOCIATED_MEMOBJECT)) {
        offset += query<std::size_t>(cl.GetMemObjectInfo, whole, CL_MEM_OFFSET);
        whole = parent;
    }
    if (offset % alignment_ != 0)
        return nullptr;
    const cl_buffer_region region{offset, bytes};
    const cl_mem_flags flags = is_read_only ? CL_MEM_READ_ONLY : 0;
    auto memory = std::make_shared<ClMemory>(
        create("make a sub-buffer", cl.CreateSubBuffer, whole, flags, CL_BUFFER_CREATE_TYPE_REGION, &region),
        from_native<cl_context>(domain), alignment_);
    memory->is_read_only = is_read_only;
    return memory;
}

} // namespace hotkern::backend::opencl
