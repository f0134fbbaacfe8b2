// Stands in for a loader that has no layers, such as the one in the CUDA toolkit. Through LD_PRELOAD it takes the calls
// that the layer intercepts, and it loads the layer at the first of them. Every child process gets this library, so it
// needs nothing but the C library.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

#include <climits>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <pthread.h>
#include <tuple>
#include <type_traits>

namespace {

using Table = cl_icd_dispatch;

/// By cl_khr_icd, a handle begins with the address of its driver's table.
const Table *table_of(const void *handle) {
    return handle != nullptr ? *static_cast<const Table *const *>(handle) : nullptr;
}

template <class Handle>
constexpr cl_int invalid_handle = std::is_same_v<Handle, cl_program>   ? CL_INVALID_PROGRAM
                                  : std::is_same_v<Handle, cl_kernel>  ? CL_INVALID_KERNEL
                                  : std::is_same_v<Handle, cl_context> ? CL_INVALID_CONTEXT
                                                                       : CL_INVALID_DEVICE;

/// Does what a loader does with a call whose first argument is a handle.
template <auto entry, class Result, class Handle, class... Arguments>
Result CL_API_CALL dispatch(Handle handle, Arguments... arguments) {
    if (const Table *const table = table_of(handle))
        return (table->*entry)(handle, arguments...);
    if constexpr (std::is_same_v<Result, cl_int>) {
        return invalid_handle<Handle>;
    } else {
        if (cl_int *const status = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...)))
            *status = invalid_handle<Handle>;
        return nullptr;
    }
}

template <auto... entries>
void add_dispatchers(Table &table) {
    ((table.*entries = dispatch<entries>), ...);
}

Table drivers_table() {
    using T = Table;
    Table table{};
    add_dispatchers<
        &T::clBuildProgram, &T::clCloneKernel, &T::clCompileProgram, &T::clCreateBuffer, &T::clCreateCommandQueue,
        &T::clCreateKernel, &T::clCreateKernelsInProgram, &T::clCreateProgramWithBinary, &T::clCreateProgramWithSource,
        &T::clCreateSubBuffer, &T::clEnqueueCopyBuffer, &T::clEnqueueFillBuffer, &T::clEnqueueMapBuffer,
        &T::clEnqueueMarkerWithWaitList, &T::clEnqueueNDRangeKernel, &T::clEnqueueReadBuffer,
        &T::clEnqueueUnmapMemObject, &T::clEnqueueWriteBuffer, &T::clFinish, &T::clFlush, &T::clGetCommandQueueInfo,
        &T::clGetContextInfo, &T::clGetDeviceIDs, &T::clGetDeviceInfo, &T::clGetEventInfo, &T::clGetEventProfilingInfo,
        &T::clGetKernelArgInfo, &T::clGetKernelInfo, &T::clGetKernelWorkGroupInfo, &T::clGetMemObjectInfo,
        &T::clGetPlatformInfo, &T::clGetProgramBuildInfo, &T::clGetProgramInfo, &T::clLinkProgram,
        &T::clReleaseCommandQueue, &T::clReleaseContext, &T::clReleaseEvent, &T::clReleaseKernel,
        &T::clReleaseMemObject, &T::clReleaseProgram, &T::clRetainCommandQueue, &T::clRetainContext, &T::clRetainDevice,
        &T::clRetainEvent, &T::clRetainKernel, &T::clRetainMemObject, &T::clRetainProgram, &T::clSetKernelArg>(table);
    // Only the library calls these two, and with valid handles.
    table.clCreateContext = [](const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                               auto... rest) {
        return table_of(devices[0])->clCreateContext(properties, count, devices, rest...);
    };
    table.clWaitForEvents = [](cl_uint count, const cl_event *events) {
        return table_of(events[0])->clWaitForEvents(count, events);
    };
    return table;
}

Table calls;

void load_layer() {
    using Initialise = cl_int (*)(cl_uint, const Table *, cl_uint *, const Table **);
    calls = drivers_table();
    Dl_info own{};
    ::dladdr(&calls, &own);
    const char *const slash = std::strrchr(own.dli_fname, '/');
    char path[PATH_MAX];
    std::snprintf(path, sizeof path, "%.*s%s", slash != nullptr ? static_cast<int>(slash + 1 - own.dli_fname) : 0,
                  own.dli_fname, HOTKERN_LAYER_NAME);
    void *const library = ::dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        std::fprintf(stderr, "hotkern: warning: cannot load the OpenCL layer: %s\n", ::dlerror());
        return;
    }
    const auto initialise = reinterpret_cast<Initialise>(::dlsym(library, "clInitLayer"));
    cl_uint entries = 0;
    const Table *layer = nullptr;
    if (initialise(sizeof calls / sizeof(void *), &calls, &entries, &layer) == CL_SUCCESS)
        calls = *layer;
}

const Table &layer_table() {
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    ::pthread_once(&loaded, load_layer);
    return calls;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): OpenCL's names
#pragma GCC visibility push(default)
extern "C" {

using Notify = void(CL_CALLBACK *)(cl_program, void *);

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings, const size_t *lengths,
                                     cl_int *status) {
    return layer_table().clCreateProgramWithSource(context, count, strings, lengths, status);
}

cl_int clRetainProgram(cl_program program) {
    return layer_table().clRetainProgram(program);
}

cl_int clReleaseProgram(cl_program program) {
    return layer_table().clReleaseProgram(program);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      Notify notify, void *user_data) {
    return layer_table().clBuildProgram(program, count, devices, options, notify, user_data);
}

cl_int clCompileProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                        cl_uint header_count, const cl_program *headers, const char **names, Notify notify,
                        void *user_data) {
    return layer_table().clCompileProgram(program, count, devices, options, header_count, headers, names, notify,
                                          user_data);
}

cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id *devices, const char *options,
                         cl_uint input_count, const cl_program *inputs, Notify notify, void *user_data,
                         cl_int *status) {
    return layer_table().clLinkProgram(context, count, devices, options, input_count, inputs, notify, user_data,
                                       status);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status) {
    return layer_table().clCreateKernel(program, name, status);
}

cl_kernel clCloneKernel(cl_kernel kernel, cl_int *status) {
    return layer_table().clCloneKernel(kernel, status);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count) {
    return layer_table().clCreateKernelsInProgram(program, room, kernels, count);
}

cl_int clRetainKernel(cl_kernel kernel) {
    return layer_table().clRetainKernel(kernel);
}

cl_int clReleaseKernel(cl_kernel kernel) {
    return layer_table().clReleaseKernel(kernel);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t room, void *place, size_t *size) {
    return layer_table().clGetProgramInfo(program, name, room, place, size);
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name, size_t room,
                             void *place, size_t *size) {
    return layer_table().clGetProgramBuildInfo(program, device, name, room, place, size);
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t room, void *place, size_t *size) {
    return layer_table().clGetKernelInfo(kernel, name, room, place, size);
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t room, void *place,
                          size_t *size) {
    return layer_table().clGetKernelArgInfo(kernel, index, name, room, place, size);
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t room, void *place, size_t *size) {
    return layer_table().clGetContextInfo(context, name, room, place, size);
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
