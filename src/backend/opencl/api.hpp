#pragma once

#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include "backend/device.hpp"

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// The entry points that the back end cannot do without. All belong to OpenCL 1.2.
#define HOTKERN_OPENCL_ENTRY_POINTS(X)                                                                                 \
    X(BuildProgram)                                                                                                    \
    X(CompileProgram)                                                                                                  \
    X(CreateBuffer)                                                                                                    \
    X(CreateCommandQueue)                                                                                              \
    X(CreateContext)                                                                                                   \
    X(CreateKernel)                                                                                                    \
    X(CreateKernelsInProgram)                                                                                          \
    X(CreateProgramWithBinary)                                                                                         \
    X(CreateProgramWithSource)                                                                                         \
    X(CreateSubBuffer)                                                                                                 \
    X(EnqueueCopyBuffer)                                                                                               \
    X(EnqueueFillBuffer)                                                                                               \
    X(EnqueueMapBuffer)                                                                                                \
    X(EnqueueMarkerWithWaitList)                                                                                       \
    X(EnqueueNDRangeKernel)                                                                                            \
    X(EnqueueReadBuffer)                                                                                               \
    X(EnqueueUnmapMemObject)                                                                                           \
    X(EnqueueWriteBuffer)                                                                                              \
    X(Finish)                                                                                                          \
    X(Flush)                                                                                                           \
    X(GetCommandQueueInfo)                                                                                             \
    X(GetContextInfo)                                                                                                  \
    X(GetDeviceIDs)                                                                                                    \
    X(GetDeviceInfo)                                                                                                   \
    X(GetEventInfo)                                                                                                    \
    X(GetEventProfilingInfo)                                                                                           \
    X(GetKernelArgInfo)                                                                                                \
    X(GetKernelInfo)                                                                                                   \
    X(GetKernelWorkGroupInfo)                                                                                          \
    X(GetMemObjectInfo)                                                                                                \
    X(GetPlatformIDs)                                                                                                  \
    X(GetPlatformInfo)                                                                                                 \
    X(GetProgramBuildInfo)                                                                                             \
    X(GetProgramInfo)                                                                                                  \
    X(LinkProgram)                                                                                                     \
    X(ReleaseCommandQueue)                                                                                             \
    X(ReleaseContext)                                                                                                  \
    X(ReleaseEvent)                                                                                                    \
    X(ReleaseKernel)                                                                                                   \
    X(ReleaseMemObject)                                                                                                \
    X(ReleaseProgram)                                                                                                  \
    X(RetainCommandQueue)                                                                                              \
    X(RetainContext)                                                                                                   \
    X(RetainDevice)                                                                                                    \
    X(RetainEvent)                                                                                                     \
    X(RetainProgram)                                                                                                   \
    X(RetainMemObject)                                                                                                 \
    X(SetKernelArg)                                                                                                    \
    X(WaitForEvents)

// Those for shared virtual memory, from OpenCL 2.0. They are null if the loader lacks them.
#define HOTKERN_OPENCL_SVM_ENTRY_POINTS(X)                                                                             \
    X(EnqueueSVMMap)                                                                                                   \
    X(EnqueueSVMMemcpy)                                                                                                \
    X(EnqueueSVMMemFill)                                                                                               \
    X(EnqueueSVMUnmap)                                                                                                 \
    X(SetKernelArgSVMPointer)

namespace hotkern::backend::opencl {

struct EntryPoints {
#define HOTKERN_DECLARE(name) decltype(&::cl##name) name = nullptr;
    HOTKERN_OPENCL_ENTRY_POINTS(HOTKERN_DECLARE)
    HOTKERN_OPENCL_SVM_ENTRY_POINTS(HOTKERN_DECLARE)
#undef HOTKERN_DECLARE
};

/// Filled by `load_entry_points`, which comes before any object of the back end.
extern EntryPoints cl;

/// Throws Error, with what to install, if there is no usable loader.
void load_entry_points();

/// Such as "CL_INVALID_VALUE (-30)".
std::string status_name(cl_int status);

/// Throws DeviceError: "cannot <action>: <status>".
[[noreturn]] void fail(std::string_view action, cl_int status);

inline void check(cl_int status, std::string_view action) {
    if (status != CL_SUCCESS)
        fail(action, status);
}

template <class Handle>
Native to_native(Handle handle) {
    return reinterpret_cast<std::uintptr_t>(handle);
}

template <class Handle>
Handle from_native(Native native) {
    return reinterpret_cast<Handle>(static_cast<std::uintptr_t>(native));
}

/// The pointer that a Native with the `svm_mark` stands for.
inline void *svm_address(Native marked) {
    return from_native<void *>(marked & ~svm_mark);
}

// Each of these calls a clGet...Info function, whose leading arguments end with the property's name.

template <class Value, class Getter, class... Arguments>
Value query(Getter getter, Arguments... arguments) {
    Value value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers
    check(getter(arguments..., sizeof(Value), &value, nullptr), "read a property of an OpenCL object");
    return value;
}

template <class Item, class Getter, class... Arguments>
std::vector<Item> query_list(Getter getter, Arguments... arguments) {
    std::size_t bytes = 0;
    check(getter(arguments..., 0, nullptr, &bytes), "read a property of an OpenCL object");
    std::vector<Item> items(bytes / sizeof(Item)); // NOLINT(bugprone-sizeof-expression)
    if (!items.empty())
        check(getter(arguments..., bytes, items.data(), nullptr), "read a property of an OpenCL object");
    return items;
}

template <class Getter, class... Arguments>
std::string query_text(Getter getter, Arguments... arguments) {
    std::vector<char> text = query_list<char>(getter, arguments...);
    text.push_back('\0');
    return text.data();
}

} // namespace hotkern::backend::opencl
