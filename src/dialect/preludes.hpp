#pragma once

#include "dialect/dialect.hpp"

#include <span>
#include <string_view>

// The texts that stand before a portable source. They are part of its key and are compiled at a cold build, so
// they hold no comments. The user's defines precede them, so every name of their own starts with hk_ or hotkern_.

namespace hotkern::dialect {

/// The real functions of one argument and of two that every language has for float and double.
inline constexpr std::string_view unary_math =
    "acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi erf erfc exp exp10 "
    "exp2 expm1 fabs floor lgamma log log10 log1p log2 logb rint round rsqrt sin sinh sinpi sqrt tan tanh tgamma trunc";
inline constexpr std::string_view binary_math = "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder";

/// The vectors that every language has.
inline constexpr std::string_view vector_types =
    "char2 char3 char4 uchar2 uchar3 uchar4 short2 short3 short4 ushort2 ushort3 ushort4 int2 int3 int4 "
    "uint2 uint3 uint4 long2 long3 long4 ulong2 ulong3 ulong4 float2 float3 float4 double2 double3 double4";

extern const std::string_view opencl_prelude;
extern const std::string_view cuda_prelude;

std::span<const Builtin> opencl_builtins();
std::span<const Builtin> cuda_builtins();

/// Follows either prelude in a source that is to be linked. There a FUNCTION is private to its source in each language.
inline constexpr std::string_view linking_prelude = R"(
#ifdef __CUDACC__
#undef FUNCTION
#define FUNCTION static __device__ __attribute__((unused))
#define LINKED_FUNCTION __device__
#else
#define LINKED_FUNCTION
#endif
)";

} // namespace hotkern::dialect
