#include "backend/cuda/nvrtc/stand_in.hpp"

// The C library as nvcc's device code sees it on Linux, over the functions that NVRTC has built in. It needs no CCCL.

namespace hotkern::backend::cuda {

namespace {

// NVRTC's own `assert` knows only the NDEBUG of the options.
constexpr std::string_view assert_text = R"(#undef assert
#ifdef NDEBUG
#define assert(e) (static_cast<void>(0))
#else
#define assert(e) ((e) ? static_cast<void>(0) : __assertfail(#e, __FILE__, __LINE__, __PRETTY_FUNCTION__, sizeof(char)))
#endif
)";

// CCCL's own offsetof is no constant. Before 12.2 __INTADDR__ is missing and a cast will do, which NVRTC 13 refuses.
constexpr std::string_view stddef_text = R"(#undef offsetof
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1202
#define offsetof(type, member) ((size_t)&((type *)0)->member)
#else
#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))
#endif
#if __cplusplus >= 201103L
namespace std { typedef decltype(nullptr) nullptr_t; typedef long double max_align_t; }
#endif
)";

constexpr std::string_view stddef_in_std = R"(#if __cplusplus >= 201703L
enum class byte : unsigned char {};
@for | & ^
__device__ constexpr byte operator@(byte __a, byte __b) noexcept { return byte(unsigned(__a) @ unsigned(__b)); }
@for << >>
template <class _I> __device__ constexpr byte operator@(byte __a, _I __n) noexcept { return byte(unsigned(__a) @ __n); }
@for | & ^ << >>
template <class _I> __device__ constexpr byte &operator@=(byte &__a, _I __b) noexcept { return __a = __a @ __b; }
__device__ constexpr byte operator~(byte __a) noexcept { return byte(~unsigned(__a)); }
template <class _I> __device__ constexpr _I to_integer(byte __a) noexcept { return _I(__a); }
#endif
)";

// The types are glibc's, unless the program needs those that CCCL picks under NVRTC.
constexpr std::string_view stdint_text = R"(#ifdef __STAND_IN_LONG_LONG
#define __STAND_IN_64 long long
#define __STAND_IN_64_C(x) x##LL
#define __STAND_IN_U64_C(x) x##ULL
#define __STAND_IN_PRI64 "ll"
#define __STAND_IN_FAST(narrow, wide) narrow
#else
#define __STAND_IN_64 long
#define __STAND_IN_64_C(x) x##L
#define __STAND_IN_U64_C(x) x##UL
#define __STAND_IN_PRI64 "l"
#define __STAND_IN_FAST(narrow, wide) wide
#endif
@for int8 int_least8 int_fast8
typedef signed char @_t; typedef unsigned char u@_t;
@for int16 int_least16
typedef short @_t; typedef unsigned short u@_t;
@for int32 int_least32
typedef int @_t; typedef unsigned u@_t;
@for int64 int_least64 int_fast64 intptr intmax
typedef __STAND_IN_64 @_t; typedef unsigned __STAND_IN_64 u@_t;
@for 16 32
typedef __STAND_IN_FAST(int@_t, int64_t) int_fast@_t; typedef __STAND_IN_FAST(uint@_t, uint64_t) uint_fast@_t;
)";

constexpr std::string_view stdint_macros = R"(@for INT8 INT_LEAST8 INT_FAST8
@_MIN (-128);@_MAX 127;U@_MAX 255
@for INT16 INT_LEAST16
@_MIN (-32768);@_MAX 32767;U@_MAX 65535
@for INT32 INT_LEAST32
@_MIN (-2147483647 - 1);@_MAX 2147483647;U@_MAX 4294967295U
@for INT64 INT_LEAST64 INT_FAST64 INTPTR INTMAX
@_MIN (-@_MAX - 1);@_MAX __STAND_IN_64_C(9223372036854775807);U@_MAX __STAND_IN_U64_C(18446744073709551615)
@for 16 32
INT_FAST@_MIN (-INT_FAST@_MAX - 1);INT_FAST@_MAX __STAND_IN_FAST(INT@_MAX, INT64_MAX)
@for 16 32
UINT_FAST@_MAX __STAND_IN_FAST(UINT@_MAX, UINT64_MAX)
@for INT8 UINT8 INT16 UINT16 INT32
@_C(x) x
@for INT64 INTMAX
@_C(x) __STAND_IN_64_C(x);U@_C(x) __STAND_IN_U64_C(x)
UINT32_C(x) x##U;PTRDIFF_MIN INT64_MIN;PTRDIFF_MAX INT64_MAX;SIZE_MAX UINT64_MAX
)";

constexpr std::string_view inttypes_macros = R"(@for d i o u x X
PRI@8 "@";PRI@16 "@";PRI@32 "@";PRI@64 __STAND_IN_PRI64 "@";PRI@PTR PRI@64;PRI@MAX PRI@64
)";

constexpr std::string_view limits_macros = R"(CHAR_BIT 8;SCHAR_MIN (-128);SCHAR_MAX 127;UCHAR_MAX 255
CHAR_MIN ('\xff' > 0 ? 0 : SCHAR_MIN);CHAR_MAX ('\xff' > 0 ? UCHAR_MAX : SCHAR_MAX)
SHRT_MIN (-32768);SHRT_MAX 32767;USHRT_MAX 65535
INT_MIN (-2147483647 - 1);INT_MAX 2147483647;UINT_MAX 4294967295U
LONG_MIN (-9223372036854775807L - 1);LONG_MAX 9223372036854775807L;ULONG_MAX 18446744073709551615UL
LLONG_MIN (-9223372036854775807LL - 1);LLONG_MAX 9223372036854775807LL;ULLONG_MAX 18446744073709551615ULL
)";

constexpr std::string_view float_macros = R"(FLT_RADIX 2;FLT_ROUNDS 1;FLT_EVAL_METHOD 0;DECIMAL_DIG 21
FLT_MANT_DIG 24;FLT_DIG 6;FLT_DECIMAL_DIG 9;FLT_MIN_EXP (-125);FLT_MAX_EXP 128;FLT_MIN_10_EXP (-37);FLT_MAX_10_EXP 38
FLT_MIN 1.17549435e-38F;FLT_MAX 3.40282347e+38F;FLT_EPSILON 1.19209290e-7F;FLT_TRUE_MIN 1.40129846e-45F
DBL_MANT_DIG 53;DBL_DIG 15;DBL_DECIMAL_DIG 17;DBL_MIN_EXP (-1021);DBL_MAX_EXP 1024;DBL_MIN_10_EXP (-307)
DBL_MAX_10_EXP 308;DBL_MIN 2.2250738585072014e-308;DBL_MAX 1.7976931348623157e+308
DBL_EPSILON 2.2204460492503131e-16;DBL_TRUE_MIN 4.9406564584124654e-324
)";

constexpr std::string_view math_macros = R"(INFINITY __float_from_bits(0x7f800000);NAN __float_from_bits(0x7fc00000)
HUGE_VAL ((double)INFINITY);HUGE_VALF INFINITY;MAXFLOAT 3.40282347e+38F
FP_NAN 0;FP_INFINITE 1;FP_ZERO 2;FP_SUBNORMAL 3;FP_NORMAL 4;FP_ILOGB0 (-2147483647 - 1);FP_ILOGBNAN FP_ILOGB0
M_E 2.718281828459045;M_LOG2E 1.4426950408889634;M_LOG10E 0.4342944819032518;M_LN2 0.6931471805599453
M_LN10 2.302585092994046;M_PI 3.141592653589793;M_PI_2 1.5707963267948966;M_PI_4 0.7853981633974483
M_1_PI 0.3183098861837907;M_2_PI 0.6366197723675814;M_2_SQRTPI 1.1283791670955126;M_SQRT2 1.4142135623730951
M_SQRT1_2 0.7071067811865476
)";

#define HOTKERN_UNARY_MATH                                                                                             \
    "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor ilogb lgamma llrint "      \
    "llround log log10 log1p log2 logb lrint lround nearbyint rint round sin sinh sqrt tan tanh tgamma trunc"
#define HOTKERN_BINARY_MATH "atan2 copysign fdim fmax fmin fmod hypot nextafter remainder"
#define HOTKERN_OTHER_MATH "fma frexp ldexp modf nan remquo scalbln scalbn"

// Only a bit cast gives infinity as a constant, and older compilers have none. C++ computes in double where an
// argument is an integer or the arguments' types differ.
constexpr std::string_view math_text = R"(#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1203
#define __float_from_bits(bits) __builtin_bit_cast(float, bits)
#else
#define __float_from_bits(bits) __int_as_float(bits)
#endif
#if __cplusplus >= 201103L
template <class> struct __stand_in_real {};
@for float double
template <> struct __stand_in_real<@> { typedef @ __type; };
@for bool char signed/**/char unsigned/**/char short unsigned/**/short int unsigned long unsigned/**/long
template <> struct __stand_in_real<@> { typedef double __type, __of_integer; };
@for long unsigned/**/long
template <> struct __stand_in_real<@ long> { typedef double __type, __of_integer; };
template <class _A, class _B = _A, class _C = _A> using __stand_in_common = decltype(
    typename __stand_in_real<_A>::__type() + typename __stand_in_real<_B>::__type() + typename __stand_in_real<_C>::__type());
#define __STAND_IN_OF_INTEGER(result) template <class _I, class _R = typename __stand_in_real<_I>::__of_integer> __device__ result
#define __STAND_IN_OF_TWO(result) template <class _A, class _B, class _R = __stand_in_common<_A, _B>> __device__ result
namespace __stand_in_math {
@for )" HOTKERN_UNARY_MATH R"(
__STAND_IN_OF_INTEGER(decltype(::@(0.0))) (@)(_I __x) { return ::@(_R(__x)); }
@for ldexp scalbn
__STAND_IN_OF_INTEGER(_R) (@)(_I __x, int __n) { return ::@(_R(__x), __n); }
@for isfinite isinf isnan signbit
__STAND_IN_OF_INTEGER(bool) (@)(_I __x) { return ::@(_R(__x)); }
@for pow )" HOTKERN_BINARY_MATH R"(
__STAND_IN_OF_TWO(_R) (@)(_A __x, _B __y) { return ::@(_R(__x), _R(__y)); }
template <class _A, class _B, class _C, class _R = __stand_in_common<_A, _B, _C>>
__device__ _R (fma)(_A __x, _B __y, _C __z) { return ::fma(_R(__x), _R(__y), _R(__z)); }
template <class _A, class _B, class _C, class _R = __stand_in_common<_A, _B, _C>>
__device__ _R (hypot)(_A __x, _B __y, _C __z) { return sizeof(_R) == 4 ? ::norm3df(__x, __y, __z) : ::norm3d(__x, __y, __z); }
template <class _A, class _R = __stand_in_common<_A>> __device__ int (fpclassify)(_A __a) {
    const _R __x = ::fabs(_R(__a)), __least = sizeof(_R) == 4 ? 1.17549435e-38F : 2.2250738585072014e-308;
    return ::isnan(__x) ? FP_NAN : ::isinf(__x) ? FP_INFINITE : __x == 0 ? FP_ZERO : __x < __least ? FP_SUBNORMAL : FP_NORMAL;
}
template <class _A, class = __stand_in_common<_A>> __device__ bool (isnormal)(_A __x) { return (fpclassify)(__x) == FP_NORMAL; }
__STAND_IN_OF_TWO(bool) (isgreater)(_A __x, _B __y) { return _R(__x) > _R(__y); }
__STAND_IN_OF_TWO(bool) (isgreaterequal)(_A __x, _B __y) { return _R(__x) >= _R(__y); }
__STAND_IN_OF_TWO(bool) (isless)(_A __x, _B __y) { return _R(__x) < _R(__y); }
__STAND_IN_OF_TWO(bool) (islessequal)(_A __x, _B __y) { return _R(__x) <= _R(__y); }
__STAND_IN_OF_TWO(bool) (islessgreater)(_A __x, _B __y) { return _R(__x) < _R(__y) || _R(__x) > _R(__y); }
__STAND_IN_OF_TWO(bool) (isunordered)(_A __x, _B __y) { return ::isnan(_R(__x)) || ::isnan(_R(__y)); }
}
@for pow ldexp scalbn fma isfinite isinf isnan signbit )" HOTKERN_UNARY_MATH " " HOTKERN_BINARY_MATH R"(
using __stand_in_math::@;
@for fpclassify isnormal isgreater isgreaterequal isless islessequal islessgreater isunordered
using __stand_in_math::@;
#endif
)";

// NVRTC's own pow(float, int) gives a float, and its tests give an int. In std they have the standard's types. They are
// templates there, so that `using namespace std` makes nothing ambiguous.
constexpr std::string_view math_in_std =
    "@for " HOTKERN_UNARY_MATH " " HOTKERN_BINARY_MATH " " HOTKERN_OTHER_MATH R"( pow
using ::@f;
#if __cplusplus >= 201103L
@for pow isfinite isinf isnan signbit fpclassify isnormal isgreater isgreaterequal isless islessequal islessgreater isunordered
using ::__stand_in_math::@;
@for float double
template <int = 0> __device__ @ (pow)(@ __x, @ __y) { return ::pow(__x, __y); }
@for isfinite isinf isnan signbit
template <int = 0> __device__ bool (@)(float __x) { return ::@(__x); } template <int = 0> __device__ bool (@)(double __x) { return ::@(__x); }
#else
@for pow isfinite isinf isnan signbit
using ::@;
#endif
#if __cplusplus >= 202002L
template <class _A, class _B, class _C, class _R = __stand_in_common<_A, _B, _C>>
__device__ constexpr _R lerp(_A __from, _B __to, _C __part) noexcept {
    const _R __a = __from, __b = __to, __t = __part, __x = __a + __t * (__b - __a);
    if ((__a <= 0 && __b >= 0) || (__a >= 0 && __b <= 0)) return __t * __b + (1 - __t) * __a;
    return __t == 1 || ((__t > 1) == (__b > __a) ? __x < __b : __x > __b) ? __b : __x;
}
#endif
)";

// A condition takes a name that is not defined for 0, so `__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__` would hold.
constexpr std::string_view platform_macros =
    R"(__ORDER_LITTLE_ENDIAN__ 1234;__ORDER_BIG_ENDIAN__ 4321;__ORDER_PDP_ENDIAN__ 3412
__BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__;__FLOAT_WORD_ORDER__ __ORDER_LITTLE_ENDIAN__
__LITTLE_ENDIAN 1234;__BIG_ENDIAN 4321;__PDP_ENDIAN 3412;__BYTE_ORDER __LITTLE_ENDIAN
__CHAR_BIT__ 8;__WORDSIZE 64;__SIZEOF_SHORT__ 2;__SIZEOF_INT__ 4;__SIZEOF_FLOAT__ 4;__SIZEOF_INT128__ 16
@for LONG LONG_LONG DOUBLE POINTER SIZE_T PTRDIFF_T
__SIZEOF_@__ 8
)";

constexpr std::string_view endian_macros = R"(@for LITTLE_ENDIAN BIG_ENDIAN PDP_ENDIAN BYTE_ORDER
@ __@
)";

constexpr auto of_c = StandIn::Kind::c;

constexpr StandIn c_library[] = {
    {of_c, "assert", "", assert_text},
    {of_c, "__stand_in_platform", "", "", platform_macros},
    {of_c, "endian", "", "#include <__stand_in_platform.h>\n", endian_macros},
    {of_c, "errno", "", "template <int = 0> __device__ int *__errno_location();\n",
     "EINTR 4;ENOMEM 12;EINVAL 22;EDOM 33;ERANGE 34;errno (*__errno_location<>())\n"},
    {of_c, "float", "", "", float_macros},
    {of_c, "inttypes", "", "#include <cstdint>\n", inttypes_macros},
    {of_c, "limits", "", "", limits_macros},
    {of_c, "math", "abs " HOTKERN_UNARY_MATH " " HOTKERN_BINARY_MATH " " HOTKERN_OTHER_MATH, math_text, math_macros,
     math_in_std,
     "pow isfinite isinf isnan signbit fpclassify isnormal isgreater isgreaterequal isless islessequal "
     "islessgreater isunordered"},
    {of_c, "stdarg", "va_list"},
    {of_c, "stdbool"},
    {of_c, "stddef", "size_t ptrdiff_t", stddef_text, "", stddef_in_std, "offsetof byte to_integer"},
    {of_c, "stdint",
     "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t intmax_t uintmax_t "
     "int_least8_t int_least16_t int_least32_t int_least64_t uint_least8_t uint_least16_t uint_least32_t "
     "uint_least64_t int_fast8_t int_fast16_t int_fast32_t int_fast64_t uint_fast8_t uint_fast16_t uint_fast32_t "
     "uint_fast64_t",
     stdint_text, stdint_macros},
    {of_c, "stdio", "size_t printf", "", "EOF (-1)\n"},
    {of_c, "stdlib", "size_t malloc free abs labs llabs", "", "RAND_MAX 2147483647;EXIT_SUCCESS 0;EXIT_FAILURE 1\n"},
    {of_c, "string", "size_t memcpy memset"},
    {of_c, "time", "clock_t clock", "", "CLOCKS_PER_SEC 1000000L\n"},
};

#undef HOTKERN_UNARY_MATH
#undef HOTKERN_BINARY_MATH
#undef HOTKERN_OTHER_MATH

// A host function is declared and never defined, so a call that reaches a kernel fails to assemble.
constexpr Supplement supplement_table[] = {
    {"uint u_int u_int32_t", "typedef unsigned @;"},
    {"ushort u_short u_int16_t", "typedef unsigned short @;"},
    {"ulong u_long u_int64_t", "typedef unsigned long @;"},
    {"u_char u_int8_t", "typedef unsigned char @;"},
    {"ssize_t off_t time_t", "typedef long @;"},
    {"float_t", "typedef float @;"},
    {"double_t", "typedef double @;"},
    {"max_align_t", "typedef long double @;"},
    {"nullptr_t", "typedef decltype(nullptr) @;"},
    // The toolkit's library_types.h may be newer than NVRTC's own copy, which hides it.
    {"cudaEmulationStrategy cudaEmulationStrategy_t cudaEmulationMantissaControl cudaEmulationMantissaControl_t "
     "cudaEmulationSpecialValuesSupport cudaEmulationSpecialValuesSupport_t",
     "typedef int @;"},
    // GCC's, which nvcc has through its host compiler.
    {"__builtin_inff __builtin_huge_valf", "#include <math.h>\n#define @() INFINITY"},
    {"__builtin_inf __builtin_huge_val", "#include <math.h>\n#define @() HUGE_VAL"},
    {"__builtin_popcount", "#define @(x) __popc(x)"},
    {"__builtin_popcountl __builtin_popcountll", "#define @(x) __popcll(x)"},
    {"__builtin_clz", "#define @(x) __clz(x)"},
    {"__builtin_clzl __builtin_clzll", "#define @(x) __clzll(x)"},
    {"__builtin_ctz", "#define @(x) (__ffs(x) - 1)"},
    {"__builtin_ctzl __builtin_ctzll", "#define @(x) (__ffsll(x) - 1)"},
    {"__builtin_memcpy", "#define @ memcpy"},
    {"__builtin_memset", "#define @ memset"},
    {"typeof __typeof __typeof__", "template <class _T> struct __stand_in_@ { typedef _T __type; };\n"
                                   "template <class _T> struct __stand_in_@<_T &> { typedef _T __type; };\n"
                                   "template <class _T> using __stand_in_@t = typename __stand_in_@<_T>::__type;\n"
                                   "#define @(...) __stand_in_@t<decltype(__VA_ARGS__)>"},
    {"FILE", "struct @;"},
    {"stdin stdout stderr", "struct FILE; __device__ FILE *const @ = 0;"},
    {"exit abort _Exit terminate", "template <class... _A> [[noreturn]] __device__ void @(_A...);", true},
    {"fprintf vprintf sprintf snprintf vfprintf vsnprintf scanf sscanf fscanf puts fputs putchar fputc fflush fclose "
     "perror "
     "fseek rand srand atoi atexit strcmp strncmp memcmp toupper tolower isdigit isalpha isspace usleep",
     "template <class... _A> __device__ int @(_A...);", true},
    {"qsort sort stable_sort shuffle", "template <class... _A> __device__ void @(_A...);", true},
    {"strlen fread fwrite", "template <class... _A> __device__ size_t @(_A...);", true},
    {"atol strtol ftell time", "template <class... _A> __device__ long @(_A...);", true},
    {"atof strtod drand48", "template <class... _A> __device__ double @(_A...);", true},
    {"getenv strerror strcpy strncpy strcat strchr strrchr strstr fgets",
     "template <class... _A> __device__ char *@(_A...);", true},
    {"calloc realloc aligned_alloc memmove", "template <class... _A> __device__ void *@(_A...);", true},
    {"fopen", "struct FILE; template <class... _A> __device__ FILE *@(_A...);", true},
    {"cudaDeviceSynchronize cudaStreamSynchronize cudaEventSynchronize cudaEventCreate cudaEventElapsedTime "
     "cudaStreamCreate cudaSetDevice cudaDeviceReset cudaGetDeviceProperties cudaMemcpy cudaMemset cudaMemcpyToSymbol "
     "cudaMemcpyFromSymbol cudaMallocHost cudaMallocManaged cudaFreeHost cudaFuncSetAttribute "
     "cudaGetLastError cudaPeekAtLastError cudaGetDevice cudaGetDeviceCount cudaDeviceGetAttribute cudaMalloc cudaFree "
     "cudaMemcpyAsync cudaMemsetAsync cudaStreamCreateWithFlags cudaStreamDestroy cudaStreamWaitEvent cudaEventRecord "
     "cudaEventCreateWithFlags cudaEventDestroy cudaFuncGetAttributes cudaOccupancyMaxActiveBlocksPerMultiprocessor",
     "template <class... _A> __device__ cudaError_t @(_A...);", true},
    {"cudaGetErrorString cudaGetErrorName", "template <class... _A> __device__ const char *@(_A...);", true},
    // These two are instructions, and need no library. A template gives way to the toolkit's own declaration.
    {"cudaGridDependencySynchronize",
     R"(template <int = 0> __device__ __forceinline__ void @() { asm volatile("griddepcontrol.wait;" ::: "memory"); })"},
    {"cudaTriggerProgrammaticLaunchCompletion",
     R"(template <int = 0> __device__ __forceinline__ void @() { asm volatile("griddepcontrol.launch_dependents;"); })"},
    // The driver supplies these. NVRTC declares the rest of the device runtime where a program is linked.
    {"cudaGraphLaunch "
     "cudaGetCurrentGraphExec cudaGraphSetConditional cudaGraphKernelNodeSetParam cudaGraphKernelNodeSetEnabled "
     "cudaGraphKernelNodeSetGridDim cudaGraphKernelNodeUpdatesApply",
     "#include <cuda_device_runtime_api.h>"},
};

} // namespace

std::span<const StandIn> c_stand_ins() {
    return c_library;
}

std::span<const Supplement> supplements() {
    return supplement_table;
}

} // namespace hotkern::backend::cuda
