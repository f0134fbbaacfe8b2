#include "backend/cuda/api.hpp"
#include "backend/cuda/link/nvjitlink.hpp"
#include "backend/cuda/nvrtc/nvrtc.hpp"

#include <hotkern/tensor_map_options.hpp>

#include <gtest/gtest.h>

#if __has_include(<cudaTypedefs.h>) && __has_include(<nvrtc.h>)

#include <cudaTypedefs.h>
#include <nvrtc.h>
#if __has_include(<nvJitLink.h>)
#include <nvJitLink.h>
#endif

// Newer headers declare only later versions of these, though every driver exports them.
#undef cuEventElapsedTime
extern "C" {
std::remove_pointer_t<PFN_cuStreamGetCaptureInfo_v11030> cuStreamGetCaptureInfo_v2;
std::remove_pointer_t<PFN_cuEventElapsedTime_v2000> cuEventElapsedTime;
}

namespace hotkern::backend::cuda {
namespace {

/// The type that hotkern declares for one of NVIDIA's.
template <class T>
struct Ours {
    using type = std::conditional_t<std::is_enum_v<T>, int, T>;
};
template <class T>
struct Ours<T *> {
    using type = typename Ours<T>::type *;
};
template <class T>
struct Ours<const T> {
    using type = const typename Ours<T>::type;
};
template <class Return, class... Parameters>
struct Ours<Return(Parameters...)> {
    using type = typename Ours<Return>::type(typename Ours<Parameters>::type...);
};
template <>
struct Ours<CUlaunchConfig> : std::type_identity<LaunchConfig> {};
template <>
struct Ours<CUDA_KERNEL_NODE_PARAMS_v2> : std::type_identity<KernelNode> {};
template <>
struct Ours<CUDA_MEMCPY3D_v2> : std::type_identity<CopyNode> {};
template <>
struct Ours<CUtensorMap> : std::type_identity<TensorMapBytes> {};
template <>
struct Ours<CUgraphEdgeData> : std::type_identity<GraphEdge> {};
template <>
struct Ours<CUlaunchAttributeValue> : std::type_identity<void> {};

// A name that the header turns into another is an old version, with other parameters.
#define SPELLING(name) #name
#define EXPECT_DECLARED_ALIKE(table, ours, symbol, spelling)                                                           \
    EXPECT_TRUE((std::is_same_v<decltype(table::ours), Ours<decltype(&::symbol)>::type>)) << spelling;                 \
    EXPECT_STREQ(spelling, SPELLING(symbol));
#define EXPECT_CONSTANT(ours, theirs, value) EXPECT_EQ(ours, static_cast<int>(theirs));
#define EXPECT_OFFSET(Mine, mine, Theirs, theirs) EXPECT_EQ(offsetof(Mine, mine), offsetof(Theirs, theirs))

TEST(ApiDeclarations, OfTheDriverMatchItsHeader) {
#define EXPECT_FUNCTION(ours, symbol, ...) EXPECT_DECLARED_ALIKE(Driver, ours, symbol, #symbol)
    HOTKERN_CUDA_FUNCTIONS(EXPECT_FUNCTION)
    HOTKERN_CUDA_NEWER_FUNCTIONS(EXPECT_FUNCTION)
#undef EXPECT_FUNCTION
    HOTKERN_CUDA_CONSTANTS(EXPECT_CONSTANT)
    EXPECT_EQ(legacy_stream, native_of(CU_STREAM_LEGACY));
    EXPECT_EQ(per_thread_stream, native_of(CU_STREAM_PER_THREAD));
    EXPECT_EQ(device_max_block_x + 2, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z);
    EXPECT_EQ(function_cluster_x + 2, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH);
    EXPECT_EQ(device_max_grid_x + 2, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z);
}

TEST(ApiDeclarations, OfStructsMatchTheHeader) {
    EXPECT_EQ(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
    EXPECT_OFFSET(LaunchAttribute, value, CUlaunchAttribute, value);

    EXPECT_EQ(sizeof(LaunchConfig), sizeof(CUlaunchConfig));
    EXPECT_OFFSET(LaunchConfig, local, CUlaunchConfig, blockDimX);
    EXPECT_OFFSET(LaunchConfig, shared_bytes, CUlaunchConfig, sharedMemBytes);
    EXPECT_OFFSET(LaunchConfig, stream, CUlaunchConfig, hStream);
    EXPECT_OFFSET(LaunchConfig, attributes, CUlaunchConfig, attrs);
    EXPECT_OFFSET(LaunchConfig, attribute_count, CUlaunchConfig, numAttrs);

    EXPECT_EQ(sizeof(KernelNode), sizeof(CUDA_KERNEL_NODE_PARAMS_v2));
    EXPECT_OFFSET(KernelNode, groups, CUDA_KERNEL_NODE_PARAMS_v2, gridDimX);
    EXPECT_OFFSET(KernelNode, local, CUDA_KERNEL_NODE_PARAMS_v2, blockDimX);
    EXPECT_OFFSET(KernelNode, shared_bytes, CUDA_KERNEL_NODE_PARAMS_v2, sharedMemBytes);
    EXPECT_OFFSET(KernelNode, values, CUDA_KERNEL_NODE_PARAMS_v2, kernelParams);

    EXPECT_EQ(sizeof(GraphEdge), sizeof(CUgraphEdgeData));
    EXPECT_OFFSET(GraphEdge, type, CUgraphEdgeData, type);
    EXPECT_EQ(sizeof(TensorMapBytes), sizeof(CUtensorMap));

    EXPECT_EQ(sizeof(CopyNode), sizeof(CUDA_MEMCPY3D_v2));
    EXPECT_OFFSET(CopyNode, from.memory_type, CUDA_MEMCPY3D_v2, srcMemoryType);
    EXPECT_OFFSET(CopyNode, from.host, CUDA_MEMCPY3D_v2, srcHost);
    EXPECT_OFFSET(CopyNode, from.address, CUDA_MEMCPY3D_v2, srcDevice);
    EXPECT_OFFSET(CopyNode, from.pitch, CUDA_MEMCPY3D_v2, srcPitch);
    EXPECT_OFFSET(CopyNode, to.address, CUDA_MEMCPY3D_v2, dstDevice);
    EXPECT_OFFSET(CopyNode, to.height, CUDA_MEMCPY3D_v2, dstHeight);
    EXPECT_OFFSET(CopyNode, bytes, CUDA_MEMCPY3D_v2, WidthInBytes);
    EXPECT_OFFSET(CopyNode, depth, CUDA_MEMCPY3D_v2, Depth);
}

TEST(ApiDeclarations, OfNvrtcMatchItsHeader) {
#if CUDA_VERSION >= 12080
#define EXPECT_FUNCTION(ours, symbol, ...) EXPECT_DECLARED_ALIKE(NvrtcApi, ours, symbol, #symbol)
    HOTKERN_NVRTC_FUNCTIONS(EXPECT_FUNCTION)
    HOTKERN_NVRTC_PCH_FUNCTIONS(EXPECT_FUNCTION)
    EXPECT_FUNCTION(error_text, nvrtcGetErrorString, int)
#undef EXPECT_FUNCTION
    HOTKERN_NVRTC_CONSTANTS(EXPECT_CONSTANT)
#else
    GTEST_SKIP() << "this nvrtc.h is older than 12.8, and lacks some of the declarations";
#endif
}

TEST(ApiDeclarations, OfNvJitLinkMatchItsHeader) {
#if __has_include(<nvJitLink.h>)
#define EXPECT_FUNCTION(ours, symbol, ...) EXPECT_DECLARED_ALIKE(NvJitLinkApi, ours, symbol, #symbol)
    HOTKERN_NVJITLINK_FUNCTIONS(EXPECT_FUNCTION)
#undef EXPECT_FUNCTION
    HOTKERN_NVJITLINK_CONSTANTS(EXPECT_CONSTANT)
#else
    GTEST_SKIP() << "nvJitLink.h was not found when the tests were built";
#endif
}

} // namespace
} // namespace hotkern::backend::cuda

#else

TEST(ApiDeclarations, MatchTheHeaders) {
    GTEST_SKIP() << "cuda.h and nvrtc.h were not found when the tests were built";
}

#endif
