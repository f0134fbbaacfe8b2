#include "dialect/preludes.hpp"

namespace hotkern::dialect {

// - LOCAL_BARRIER orders global memory too, as __syncthreads does.
// - SIZE_T is not size_t, which a kernel's parameter may not be.
// - INLINE avoids `inline`, with which C99 leaves a function undefined where a compiler does not inline it.
// - PoCL gives sizes of 0 past the third dimension, where OpenCL says 1.
// - Before OpenCL C 2.0 there is no generic pointer, so atomic_fadd is overloaded on the address space. It reads
//   through the exchange alone, and compares bits, so a NaN cannot make it spin.
constexpr std::string_view opencl_prelude = R"(#define KERNEL __kernel
#define FUNCTION static
#define INLINE __attribute__((always_inline))
#define GLOBAL_MEM __global
#define GLOBAL_MEM_ARG __global
#define LOCAL_MEM __local
#define LOCAL_MEM_DECL __local
#define LOCAL_MEM_DYNAMIC __local
#define LOCAL_MEM_ARG(T) __local T *
#define CONSTANT_MEM __constant
#define CONSTANT_MEM_DECL __constant
#define LOCAL_BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define RESTRICT restrict
#define SIZE_T ulong
#define VSIZE_T ulong
#define ALIGN(bytes) __attribute__((aligned(bytes)))
#define COMPLEX_CTR(T) (T)
typedef char int8_t; typedef short int16_t; typedef int int32_t; typedef long int64_t;
typedef uchar uint8_t; typedef ushort uint16_t; typedef uint uint32_t; typedef ulong uint64_t;
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif
#define HK_SIZE(F) static ulong INLINE __attribute__((unused)) hk_##F(uint hk_d) { return hk_d < 3 ? get_##F(hk_d) : 1; }
HK_SIZE(global_size) HK_SIZE(local_size) HK_SIZE(num_groups)
#undef get_global_size
#undef get_local_size
#undef get_num_groups
#define get_global_size hk_global_size
#define get_local_size hk_local_size
#define get_num_groups hk_num_groups
#define HK_FADD(S, T, U, X) static T __attribute__((overloadable, unused)) atomic_fadd(volatile S T *hk_p, T hk_v) { \
    U hk_old = 0, hk_seen; \
    while ((hk_seen = X((volatile S U *)hk_p, hk_old, as_##U(as_##T(hk_old) + hk_v))) != hk_old) hk_old = hk_seen; \
    return as_##T(hk_old); }
HK_FADD(__global, float, uint, atomic_cmpxchg) HK_FADD(__local, float, uint, atomic_cmpxchg)
#if defined(cl_khr_fp64) && defined(cl_khr_int64_base_atomics)
HK_FADD(__global, double, ulong, atom_cmpxchg) HK_FADD(__local, double, ulong, atom_cmpxchg)
#endif
#undef HK_FADD
)";

} // namespace hotkern::dialect
