#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// The part of the driver's API that hotkern uses, as CUDA 12.0 and later export it. It is declared here so that
// building needs no toolkit; tests/cuda/api_test.cpp holds it against cuda.h.

struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraph_st;
struct CUgraphExec_st;
struct CUgraphNode_st;
struct CUmod_st;
struct CUstream_st;
struct CUuserObject_st;

namespace hotkern {
struct TensorMapBytes;
}

namespace hotkern::backend::cuda {

using Result = int;
using Address = unsigned long long;

// X(our name, cuda.h's name, value)
#define HOTKERN_CUDA_CONSTANTS(X)                                                                                      \
    X(success, CUDA_SUCCESS, 0)                                                                                        \
    X(error_invalid_value, CUDA_ERROR_INVALID_VALUE, 1)                                                                \
    X(error_stub_library, CUDA_ERROR_STUB_LIBRARY, 34)                                                                 \
    X(error_no_device, CUDA_ERROR_NO_DEVICE, 100)                                                                      \
    X(error_invalid_image, CUDA_ERROR_INVALID_IMAGE, 200)                                                              \
    X(error_no_binary_for_gpu, CUDA_ERROR_NO_BINARY_FOR_GPU, 209)                                                      \
    X(error_invalid_ptx, CUDA_ERROR_INVALID_PTX, 218)                                                                  \
    X(error_unsupported_ptx, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                                                  \
    X(error_invalid_source, CUDA_ERROR_INVALID_SOURCE, 300)                                                            \
    X(error_invalid_handle, CUDA_ERROR_INVALID_HANDLE, 400)                                                            \
    X(error_not_found, CUDA_ERROR_NOT_FOUND, 500)                                                                      \
    X(error_not_ready, CUDA_ERROR_NOT_READY, 600)                                                                      \
    X(error_out_of_resources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701)                                                 \
    X(error_cooperative_too_large, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, 720)                                       \
    X(error_driver_mismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803)                                                   \
    X(error_capture_unsupported, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, 900)                                           \
    X(error_captured_event, CUDA_ERROR_CAPTURED_EVENT, 907)                                                            \
    X(error_invalid_cluster_size, CUDA_ERROR_INVALID_CLUSTER_SIZE, 912)                                                \
    X(device_max_threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                                                \
    X(device_max_block_x, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2)                                                      \
    X(device_max_grid_x, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                                                        \
    X(device_default_shared, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8)                                       \
    X(device_constant_memory, CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 9)                                            \
    X(device_warp_size, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10)                                                             \
    X(device_multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                            \
    X(device_threads_per_unit, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39)                                 \
    X(device_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                                  \
    X(device_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                                  \
    X(device_cooperative, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 95)                                                  \
    X(device_max_shared, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                                    \
    X(device_clusters, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 120)                                                        \
    X(function_max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                                                \
    X(function_shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                                                   \
    X(function_constant_bytes, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, 2)                                                  \
    X(function_local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3)                                                     \
    X(function_registers, CU_FUNC_ATTRIBUTE_NUM_REGS, 4)                                                               \
    X(function_architecture, CU_FUNC_ATTRIBUTE_BINARY_VERSION, 6)                                                      \
    X(function_max_dynamic_shared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                 \
    X(function_carveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 9)                                        \
    X(function_cluster_x, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 11)                                                \
    X(function_large_clusters, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 14)                                \
    X(function_cluster_scheduling, CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, 15)                         \
    X(scheduling_spread, CU_CLUSTER_SCHEDULING_POLICY_SPREAD, 1)                                                       \
    X(scheduling_balanced, CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING, 2)                                             \
    X(launch_cooperative, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 2)                                                          \
    X(launch_cluster, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4)                                                        \
    X(launch_dependent, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6)                                      \
    X(edge_port_programmatic, CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 1)                                               \
    X(edge_programmatic, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC, 1)                                                     \
    X(map_uint8, CU_TENSOR_MAP_DATA_TYPE_UINT8, 0)                                                                     \
    X(map_uint16, CU_TENSOR_MAP_DATA_TYPE_UINT16, 1)                                                                   \
    X(map_uint32, CU_TENSOR_MAP_DATA_TYPE_UINT32, 2)                                                                   \
    X(map_int32, CU_TENSOR_MAP_DATA_TYPE_INT32, 3)                                                                     \
    X(map_uint64, CU_TENSOR_MAP_DATA_TYPE_UINT64, 4)                                                                   \
    X(map_int64, CU_TENSOR_MAP_DATA_TYPE_INT64, 5)                                                                     \
    X(map_float16, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 6)                                                                 \
    X(map_float32, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 7)                                                                 \
    X(map_float64, CU_TENSOR_MAP_DATA_TYPE_FLOAT64, 8)                                                                 \
    X(map_bfloat16, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 9)                                                               \
    X(map_tf32, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, 11)                                                                  \
    X(map_fill_nan, CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA, 1)                                              \
    X(pointer_memory_type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                                                        \
    X(pointer_on_device, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3)                                                       \
    X(pointer_range_start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11)                                                  \
    X(pointer_range_size, CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12)                                                         \
    X(memory_host, CU_MEMORYTYPE_HOST, 1)                                                                              \
    X(memory_unified, CU_MEMORYTYPE_UNIFIED, 4)                                                                        \
    X(pinned_portable, CU_MEMHOSTALLOC_PORTABLE, 1)                                                                    \
    X(stream_non_blocking, CU_STREAM_NON_BLOCKING, 1)                                                                  \
    X(event_without_timing, CU_EVENT_DISABLE_TIMING, 2)                                                                \
    X(capture_relaxed, CU_STREAM_CAPTURE_MODE_RELAXED, 2)                                                              \
    X(capture_active, CU_STREAM_CAPTURE_STATUS_ACTIVE, 1)                                                              \
    X(user_object_no_sync, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, 1)                                                       \
    X(user_object_move, CU_GRAPH_USER_OBJECT_MOVE, 1)

#define HOTKERN_CUDA_DECLARE(ours, theirs, value) inline constexpr int ours = value;
HOTKERN_CUDA_CONSTANTS(HOTKERN_CUDA_DECLARE)
#undef HOTKERN_CUDA_DECLARE

/// The null, legacy and per-thread streams are 0, 1 and 2. They stand for a stream of the current context.
inline constexpr Address legacy_stream = 1;
inline constexpr Address per_thread_stream = 2;

struct LaunchAttribute {
    int id = 0;
    alignas(8) unsigned value[16] = {};
};

struct LaunchConfig {
    unsigned groups[3];
    unsigned local[3];
    unsigned shared_bytes;
    CUstream_st *stream;
    LaunchAttribute *attributes;
    unsigned attribute_count;
};

struct KernelNode {
    CUfunc_st *function;
    unsigned groups[3];
    unsigned local[3];
    unsigned shared_bytes;
    void **values;
    void *unused[3] = {};
};

struct CopyNode {
    struct End {
        std::size_t position[4] = {};
        int memory_type = memory_unified;
        void *host = nullptr;
        Address address = 0;
        void *unused[2] = {};
        std::size_t pitch = 0;
        std::size_t height = 1;
    };
    End from;
    End to;
    std::size_t bytes = 0;
    std::size_t height = 1;
    std::size_t depth = 1;
};

struct GraphEdge {
    unsigned char from_port = 0;
    unsigned char to_port = 0;
    unsigned char type = 0;
    unsigned char unused[5] = {};
};

// X(our name, exported symbol, parameters)
#define HOTKERN_CUDA_FUNCTIONS(X)                                                                                      \
    X(driver_version, cuDriverGetVersion, int *)                                                                       \
    X(init, cuInit, unsigned)                                                                                          \
    X(error_name, cuGetErrorName, Result, const char **)                                                               \
    X(error_text, cuGetErrorString, Result, const char **)                                                             \
    X(device_count, cuDeviceGetCount, int *)                                                                           \
    X(device_at, cuDeviceGet, int *, int)                                                                              \
    X(device_name, cuDeviceGetName, char *, int, int)                                                                  \
    X(device_memory, cuDeviceTotalMem_v2, std::size_t *, int)                                                          \
    X(device_attribute, cuDeviceGetAttribute, int *, int, int)                                                         \
    X(retain_primary_context, cuDevicePrimaryCtxRetain, CUctx_st **, int)                                              \
    X(current_context, cuCtxGetCurrent, CUctx_st **)                                                                   \
    X(push_context, cuCtxPushCurrent_v2, CUctx_st *)                                                                   \
    X(pop_context, cuCtxPopCurrent_v2, CUctx_st **)                                                                    \
    X(context_id, cuCtxGetId, CUctx_st *, unsigned long long *)                                                        \
    X(current_device, cuCtxGetDevice, int *)                                                                           \
    X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, int *)                                                 \
    X(create_stream, cuStreamCreate, CUstream_st **, unsigned)                                                         \
    X(destroy_stream, cuStreamDestroy_v2, CUstream_st *)                                                               \
    X(stream_context, cuStreamGetCtx, CUstream_st *, CUctx_st **)                                                      \
    X(finish_stream, cuStreamSynchronize, CUstream_st *)                                                               \
    X(wait_in_stream, cuStreamWaitEvent, CUstream_st *, CUevent_st *, unsigned)                                        \
    X(capture_status, cuStreamIsCapturing, CUstream_st *, int *)                                                       \
    X(capture_info, cuStreamGetCaptureInfo_v2, CUstream_st *, int *, unsigned long *, CUgraph_st **,                   \
      CUgraphNode_st *const **, std::size_t *)                                                                         \
    X(create_event, cuEventCreate, CUevent_st **, unsigned)                                                            \
    X(destroy_event, cuEventDestroy_v2, CUevent_st *)                                                                  \
    X(record_event, cuEventRecord, CUevent_st *, CUstream_st *)                                                        \
    X(query_event, cuEventQuery, CUevent_st *)                                                                         \
    X(wait_for_event, cuEventSynchronize, CUevent_st *)                                                                \
    X(elapsed_time, cuEventElapsedTime, float *, CUevent_st *, CUevent_st *)                                           \
    X(allocate, cuMemAlloc_v2, Address *, std::size_t)                                                                 \
    X(free, cuMemFree_v2, Address)                                                                                     \
    X(allocate_pinned, cuMemHostAlloc, void **, std::size_t, unsigned)                                                 \
    X(free_pinned, cuMemFreeHost, void *)                                                                              \
    X(pointer_attributes, cuPointerGetAttributes, unsigned, int *, void **, Address)                                   \
    X(pointer_attribute, cuPointerGetAttribute, void *, int, Address)                                                  \
    X(copy, cuMemcpyAsync, Address, Address, std::size_t, CUstream_st *)                                               \
    X(set_8, cuMemsetD8Async, Address, unsigned char, std::size_t, CUstream_st *)                                      \
    X(set_16, cuMemsetD16Async, Address, unsigned short, std::size_t, CUstream_st *)                                   \
    X(set_32, cuMemsetD32Async, Address, unsigned, std::size_t, CUstream_st *)                                         \
    X(load_module, cuModuleLoadData, CUmod_st **, const void *)                                                        \
    X(unload_module, cuModuleUnload, CUmod_st *)                                                                       \
    X(module_function, cuModuleGetFunction, CUfunc_st **, CUmod_st *, const char *)                                    \
    X(module_variable, cuModuleGetGlobal_v2, Address *, std::size_t *, CUmod_st *, const char *)                       \
    X(function_attribute, cuFuncGetAttribute, int *, int, CUfunc_st *)                                                 \
    X(set_function_attribute, cuFuncSetAttribute, CUfunc_st *, int, int)                                               \
    X(resident_groups, cuOccupancyMaxActiveBlocksPerMultiprocessor, int *, CUfunc_st *, int, std::size_t)              \
    X(resident_clusters, cuOccupancyMaxActiveClusters, int *, CUfunc_st *, const LaunchConfig *)                       \
    X(best_local_size, cuOccupancyMaxPotentialBlockSize, int *, int *, CUfunc_st *, std::size_t (*)(int), std::size_t, \
      int)                                                                                                             \
    X(encode_tensor_map, cuTensorMapEncodeTiled, TensorMapBytes *, int, unsigned, void *, const unsigned long *,       \
      const unsigned long *, const unsigned *, const unsigned *, int, int, int, int)                                   \
    X(launch, cuLaunchKernelEx, const LaunchConfig *, CUfunc_st *, void **, void **)                                   \
    X(create_graph, cuGraphCreate, CUgraph_st **, unsigned)                                                            \
    X(destroy_graph, cuGraphDestroy, CUgraph_st *)                                                                     \
    X(add_kernel_node, cuGraphAddKernelNode_v2, CUgraphNode_st **, CUgraph_st *, CUgraphNode_st *const *, std::size_t, \
      const KernelNode *)                                                                                              \
    X(set_node_attribute, cuGraphKernelNodeSetAttribute, CUgraphNode_st *, int, const void *)                          \
    X(add_copy_node, cuGraphAddMemcpyNode, CUgraphNode_st **, CUgraph_st *, CUgraphNode_st *const *, std::size_t,      \
      const CopyNode *, CUctx_st *)                                                                                    \
    X(instantiate_graph, cuGraphInstantiateWithFlags, CUgraphExec_st **, CUgraph_st *, unsigned long long)             \
    X(destroy_instance, cuGraphExecDestroy, CUgraphExec_st *)                                                          \
    X(change_kernel_node, cuGraphExecKernelNodeSetParams_v2, CUgraphExec_st *, CUgraphNode_st *, const KernelNode *)   \
    X(launch_graph, cuGraphLaunch, CUgraphExec_st *, CUstream_st *)                                                    \
    X(create_user_object, cuUserObjectCreate, CUuserObject_st **, void *, void (*)(void *), unsigned, unsigned)        \
    X(release_user_object, cuUserObjectRelease, CUuserObject_st *, unsigned)                                           \
    X(give_to_graph, cuGraphRetainUserObject, CUgraph_st *, CUuserObject_st *, unsigned, unsigned)

// Likewise, for those that drivers before CUDA 12.3 lack. They are null there.
#define HOTKERN_CUDA_NEWER_FUNCTIONS(X)                                                                                \
    X(add_edges, cuGraphAddDependencies_v2, CUgraph_st *, CUgraphNode_st *const *, CUgraphNode_st *const *,            \
      const GraphEdge *, std::size_t)

struct Driver {
#define HOTKERN_CUDA_DECLARE(ours, symbol, ...) Result (*ours)(__VA_ARGS__) = nullptr;
    HOTKERN_CUDA_FUNCTIONS(HOTKERN_CUDA_DECLARE)
    HOTKERN_CUDA_NEWER_FUNCTIONS(HOTKERN_CUDA_DECLARE)
#undef HOTKERN_CUDA_DECLARE

    int version = 0; ///< The newest CUDA that it knows: 12040 for 12.4
};

/// Filled by `load_driver`, and constant from then on.
extern Driver driver;

/// Loads and initialises the driver. Call once. Throws DeviceError with the reason and the remedy.
void load_driver();

/// "12.4" for 12040.
std::string version_text(int version);

/// "cannot <action>: <the driver's name and text for the result>", with what to do where that is known.
std::string failure_message(Result result, std::string_view action);

[[noreturn]] void fail(Result result, std::string_view action);

inline void check(Result result, std::string_view action) {
    if (result != success) [[unlikely]]
        fail(result, action);
}

template <class Handle>
Handle *handle_of(Address native) {
    return reinterpret_cast<Handle *>(native);
}

inline Address native_of(const void *handle) {
    return reinterpret_cast<Address>(handle);
}

} // namespace hotkern::backend::cuda
