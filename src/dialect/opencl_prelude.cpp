#include "dialect/preludes.hpp"

namespace hotkern::dialect {

// - LOCAL_BARRIER orders global memory too, as __syncthreads does.
// - SIZE_T is not size_t, which a kernel's parameter may not be.
// - INLINE avoids `inline`, with which C99 leaves a function undefined where a compiler does not inline it.
// - PoCL gives sizes of 0 past the third dimension, where OpenCL says 1.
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
)";

namespace {

// OpenCL C's abs gives an unsigned number. Its min, max and clamp take no mixed types, and may do anything with a NaN
// or an infinity. These have C's types and CUDA's values. The unary plus promotes a narrow scalar, which would
// otherwise fit a vector as well as an int.
constexpr Builtin opencl_table[] = {
    {Builtin::helper, "$", "HK_INTEGER_VECTORS",
     R"(#define HK_OVERLOAD static __attribute__((overloadable, always_inline, unused))
#define HK_VECTORS(M, T) M(T##2, T) M(T##3, T) M(T##4, T) M(T##8, T) M(T##16, T)
#define HK_INTEGER_VECTORS(M) HK_VECTORS(M, char) HK_VECTORS(M, uchar) HK_VECTORS(M, short) HK_VECTORS(M, ushort) \
    HK_VECTORS(M, int) HK_VECTORS(M, uint) HK_VECTORS(M, long) HK_VECTORS(M, ulong)
#ifdef cl_khr_fp64
#define HK_IF_DOUBLE(...) __VA_ARGS__
#else
#define HK_IF_DOUBLE(...)
#endif
#ifdef cl_khr_fp16
#define HK_IF_HALF(...) __VA_ARGS__
#else
#define HK_IF_HALF(...)
#endif
#define HK_REAL_VECTORS(M) HK_VECTORS(M, float) HK_IF_DOUBLE(HK_VECTORS(M, double)) HK_IF_HALF(HK_VECTORS(M, half))
#define hk_pick_min(a, b) (b < a ? b : a)
#define hk_pick_max(a, b) (a < b ? b : a)
#define HK_ONE(N, F, R, A, B) HK_OVERLOAD R N(A hk_a, B hk_b) { return F((R)hk_a, (R)hk_b); }
#define HK_TWO(N, F, R, B) HK_ONE(N, F, R, R, B) HK_ONE(N, F, R, B, R)
#define HK_WITH_INTEGERS(N, F, R) HK_ONE(N, F, R, R, R) HK_TWO(N, F, R, int) HK_TWO(N, F, R, uint) HK_TWO(N, F, R, long)
#define HK_SCALARS(N, I, F) HK_ONE(N, I, int, int, int) HK_ONE(N, I, uint, uint, uint) HK_TWO(N, I, uint, int) \
    HK_ONE(N, I, long, long, long) HK_TWO(N, I, long, int) HK_TWO(N, I, long, uint) HK_WITH_INTEGERS(N, I, ulong) \
    HK_WITH_INTEGERS(N, F, float) HK_TWO(N, F, float, ulong) HK_IF_HALF(HK_ONE(N, F, half, half, half)) \
    HK_IF_DOUBLE(HK_WITH_INTEGERS(N, F, double) HK_TWO(N, F, double, ulong) HK_TWO(N, F, double, float)))"},
    {Builtin::helper, "hk_$(", "min max",
     R"(#define HK_I_$(V, T) HK_ONE(hk_$, hk_pick_$, V, V, V) HK_ONE(hk_$, hk_pick_$, V, V, T)
#define HK_R_$(V, T) HK_ONE(hk_$, f$, V, V, V) HK_ONE(hk_$, f$, V, V, T)
HK_SCALARS(hk_$, hk_pick_$, f$) HK_INTEGER_VECTORS(HK_I_$) HK_REAL_VECTORS(HK_R_$))"},
    {Builtin::named, "$", "min max", "#undef $\n#define $(a, b) hk_$(+(a), +(b))"},
    {Builtin::named, "$", "clamp", "#undef clamp\n#define clamp(x, low, high) hk_min(hk_max(+(x), +(low)), +(high))"},
    {Builtin::named, "$", "abs", R"(#define HK_ABS(V, T) HK_OVERLOAD V hk_abs(V hk_a) { return as_##V(abs(hk_a)); }
#define HK_FABS(V, T) HK_OVERLOAD V hk_abs(V hk_a) { return fabs(hk_a); }
HK_ABS(int, ) HK_ABS(uint, ) HK_ABS(long, ) HK_ABS(ulong, ) HK_INTEGER_VECTORS(HK_ABS)
HK_FABS(float, ) HK_IF_DOUBLE(HK_FABS(double, )) HK_IF_HALF(HK_FABS(half, )) HK_REAL_VECTORS(HK_FABS)
#undef abs
#define abs(x) hk_abs(+(x)))"},

    {Builtin::named, "$", "hk_divergent", "#define $ sizeof(struct { _Static_assert(0, hk_divergence); int hk_n; }) +"},

    // The names that C and CUDA have.
    {Builtin::named, "$f", unary_math, "#define $f(x) $((float)(x))"},
    {Builtin::named, "$f", binary_math, "#define $f(x, y) $((float)(x), (float)(y))"},
    {Builtin::named, "$f", "fma", "#define fmaf(x, y, z) fma((float)(x), (float)(y), (float)(z))"},
    {Builtin::named, "make_$", vector_types, "#define make_$(...) (($)(__VA_ARGS__))"},
};

} // namespace

std::span<const Builtin> opencl_builtins() {
    return opencl_table;
}

} // namespace hotkern::dialect
