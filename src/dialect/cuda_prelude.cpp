#include "dialect/preludes.hpp"

namespace hotkern::dialect {

// - The fixed-width types are those of <cuda/std/cstdint>, so that both can be there. So `int64_t` is not `long`, as it
//   is in OpenCL C, and min and max must take one of each.
// - The CUDA back end knows a parameter of type hotkern_local<T> by that name, and it is passed a byte offset.
// - All else is a template, which costs little until it is used, and gives way to the user's own overloads.
// - The atomics take anything that can be dereferenced, and the operand converts to the element's type.
constexpr std::string_view cuda_prelude = R"(#define KERNEL extern "C" __global__
#define FUNCTION __device__
#define INLINE __forceinline__
#define GLOBAL_MEM
#define GLOBAL_MEM_ARG
#define LOCAL_MEM
#define LOCAL_MEM_DECL __shared__
#define LOCAL_MEM_DYNAMIC extern __shared__
#define LOCAL_MEM_ARG(T) hotkern_local<T>
#define CONSTANT_MEM
#define CONSTANT_MEM_DECL __constant__
#define LOCAL_BARRIER __syncthreads()
#define RESTRICT __restrict__
#define SIZE_T uint64_t
#define VSIZE_T uint64_t
#define ALIGN(bytes) __align__(bytes)
#define COMPLEX_CTR(T) HK_MAKE(T)
#define HK_MAKE(T) make_##T
typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long long int64_t;
typedef unsigned char uint8_t, uchar; typedef unsigned short uint16_t, ushort; typedef unsigned uint32_t, uint;
typedef unsigned long long uint64_t; typedef unsigned long ulong;
#define HK_FUNCTION __device__ __forceinline__
#define HK_SIZE(F, V, P) HK_FUNCTION uint64_t F(uint hk_d) { return hk_d == 0 ? V.x : hk_d == 1 ? V.y : hk_d == 2 ? V.z : P; }
HK_SIZE(get_local_id, threadIdx, 0) HK_SIZE(get_group_id, blockIdx, 0)
HK_SIZE(get_local_size, blockDim, 1) HK_SIZE(get_num_groups, gridDim, 1)
HK_FUNCTION uint64_t get_global_size(uint hk_d) { return get_num_groups(hk_d) * get_local_size(hk_d); }
HK_FUNCTION uint64_t get_global_id(uint hk_d) { return get_group_id(hk_d) * get_local_size(hk_d) + get_local_id(hk_d); }
HK_FUNCTION uint64_t get_global_offset(uint) { return 0; }
template <class hk_T> struct hotkern_local {
    uint64_t hk_offset;
    HK_FUNCTION operator hk_T *() const { extern __shared__ __align__(16) char hk_block[]; return (hk_T *)(hk_block + (int)hk_offset); }
    template <class hk_U> HK_FUNCTION explicit operator hk_U *() const { return (hk_U *)operator->(); }
    HK_FUNCTION hk_T *operator->() const { return *this; }
    HK_FUNCTION hotkern_local &operator+=(int64_t hk_n) { hk_offset += hk_n * sizeof(hk_T); return *this; }
    HK_FUNCTION hotkern_local &operator-=(int64_t hk_n) { return *this += -hk_n; }
};
template <class> struct hk_is {};
template <> struct hk_is<int> { typedef int hk_atom, hk_narrow, hk_order; typedef uint hk_bits; };
template <> struct hk_is<uint> { typedef uint hk_atom, hk_narrow, hk_order, hk_bits; };
template <> struct hk_is<int64_t> { typedef int64_t hk_atom, hk_order; typedef uint64_t hk_bits; };
template <> struct hk_is<uint64_t> { typedef uint64_t hk_atom, hk_order, hk_bits; };
template <> struct hk_is<long> : hk_is<int64_t> {};
template <> struct hk_is<ulong> : hk_is<uint64_t> {};
template <> struct hk_is<float> { typedef float hk_real, hk_bits, hk_narrow; };
template <> struct hk_is<double> { typedef double hk_real, hk_bits; };
template <> struct hk_is<float2> { typedef float2 hk_pair; typedef float hk_lane; };
template <> struct hk_is<double2> { typedef double2 hk_pair; typedef double hk_lane; };
template <class, class> struct hk_twins {};
template <> struct hk_twins<long, int64_t> : hk_is<long> {};
template <> struct hk_twins<int64_t, long> : hk_is<long> {};
template <> struct hk_twins<ulong, uint64_t> : hk_is<ulong> {};
template <> struct hk_twins<uint64_t, ulong> : hk_is<ulong> {};
#define HK_TWINS template <class hk_T, class hk_U> HK_FUNCTION typename hk_twins<hk_T, hk_U>::hk_order
HK_TWINS (min)(hk_T hk_a, hk_U hk_b) { return hk_a < hk_b ? hk_a : hk_b; }
HK_TWINS (max)(hk_T hk_a, hk_U hk_b) { return hk_a < hk_b ? hk_b : hk_a; }
template <class hk_T> __device__ hk_is<hk_T> hk_element(const volatile hk_T *);
#define HK_ATOMIC(F, K, C, W, P, ...) \
    template <class hk_P, class hk_I = decltype(hk_element(&*hk_P())), class hk_T = typename hk_I::K, class hk_W = typename hk_I::W> \
    HK_FUNCTION hk_T F P { return C((hk_W *)&*hk_p, __VA_ARGS__); }
#define HK_ATOMICS(F, ...) HK_ATOMIC(atomic_##F, hk_narrow, __VA_ARGS__) HK_ATOMIC(atom_##F, hk_atom, __VA_ARGS__)
#define HK_ONE (hk_P hk_p, decltype(hk_T()) hk_v)
HK_ATOMICS(add, atomicAdd, hk_bits, HK_ONE, (hk_W)hk_v) HK_ATOMICS(sub, atomicAdd, hk_bits, HK_ONE, 0 - (hk_W)hk_v)
HK_ATOMICS(inc, atomicAdd, hk_bits, (hk_P hk_p), (hk_W)1) HK_ATOMICS(dec, atomicAdd, hk_bits, (hk_P hk_p), (hk_W)-1)
HK_ATOMICS(min, atomicMin, hk_order, HK_ONE, hk_v) HK_ATOMICS(max, atomicMax, hk_order, HK_ONE, hk_v)
HK_ATOMICS(and, atomicAnd, hk_bits, HK_ONE, (hk_W)hk_v) HK_ATOMICS(or, atomicOr, hk_bits, HK_ONE, (hk_W)hk_v)
HK_ATOMICS(xor, atomicXor, hk_bits, HK_ONE, (hk_W)hk_v) HK_ATOMICS(xchg, atomicExch, hk_bits, HK_ONE, (hk_W)hk_v)
HK_ATOMICS(cmpxchg, atomicCAS, hk_bits, (hk_P hk_p, decltype(hk_T()) hk_c, decltype(hk_T()) hk_v), (hk_W)hk_c, (hk_W)hk_v)
HK_ATOMIC(atomic_fadd, hk_real, atomicAdd, hk_bits, HK_ONE, hk_v)
#define HK_PAIR template <class hk_T, class hk_L = typename hk_is<hk_T>::hk_lane> HK_FUNCTION hk_T
#define HK_LANES(O) HK_PAIR operator O(hk_T hk_a, hk_T hk_b) { return {hk_a.x O hk_b.x, hk_a.y O hk_b.y}; } \
    HK_PAIR operator O(hk_T hk_a, decltype(hk_L()) hk_b) { return hk_a O hk_T{hk_b, hk_b}; } \
    HK_PAIR operator O(typename hk_is<hk_T>::hk_lane hk_a, hk_T hk_b) { return hk_T{hk_a, hk_a} O hk_b; } \
    template <class hk_T, class hk_U> HK_FUNCTION typename hk_is<hk_T>::hk_pair &operator O##=(hk_T &hk_a, hk_U hk_b) { return hk_a = hk_a O hk_b; }
HK_LANES(+) HK_LANES(-) HK_LANES(*) HK_LANES(/)
HK_PAIR operator+(hk_T hk_a) { return hk_a; }
HK_PAIR operator-(hk_T hk_a) { return {-hk_a.x, -hk_a.y}; }
)";

namespace {

constexpr std::string_view integer_types =
    "char uchar short ushort int uint long ulong "
    "char2 char3 char4 uchar2 uchar3 uchar4 short2 short3 short4 ushort2 ushort3 ushort4 "
    "int2 int3 int4 uint2 uint3 uint4 long2 long3 long4 ulong2 ulong3 ulong4";
constexpr std::string_view real_types = "float double float2 float3 float4 double2 double3 double4";

// OpenCL C's functions and vector operators, as templates that take a scalar for a vector of one lane.
// - hk_of<T> describes a number or a vector, and has no lanes for any other type. Its facts are not enumerators,
//   since an operator on those would look at these very templates again, without end.
// - hk_both<A, B> is the type that two operands come to. There is none where OpenCL C refuses them.
// - HK_MAP1 to HK_MAP3 define F where W holds of hk_T, the operands' common type. Its result has the type R, and the
//   lanes E, which is an expression of the operands' lanes hk_x, hk_y and hk_z.
// - A comparison gives -1 in each lane where it holds.
// - The prelude has the arithmetic of float2 and double2, and min and max of the two spellings of 64 bits.
constexpr Builtin cuda_table[] = {
    {Builtin::helper, "$", "hk_if< hk_same<", R"(template <bool, class hk_T = void> struct hk_if {};
template <class hk_T> struct hk_if<true, hk_T> { typedef hk_T hk_type; };
template <class, class> struct hk_same { static const bool hk_is = false; };
template <class hk_T> struct hk_same<hk_T, hk_T> { static const bool hk_is = true; };)"},
    {Builtin::helper, "$", "HK_MAP HK_TWO HK_WHERE HK_EACH HK_COUNTED HK_ASSIGN",
     R"(template <class hk_L, int hk_count, class hk_M = int> struct hk_lanes { typedef hk_L hk_lane; typedef hk_M hk_mask;
    static const int hk_n = hk_count; static const bool hk_real = hk_same<hk_L, float>::hk_is || hk_same<hk_L, double>::hk_is; };
template <class> struct hk_of : hk_lanes<void, 0> {};
#define HK_TYPES(L, V, M) template <> struct hk_of<L> : hk_lanes<L, 1> {}; template <> struct hk_of<V##2> : hk_lanes<L, 2, M##2> {}; \
    template <> struct hk_of<V##3> : hk_lanes<L, 3, M##3> {}; template <> struct hk_of<V##4> : hk_lanes<L, 4, M##4> {};
#define HK_LANE_TYPES(F) F(signed char, char, char) F(uchar, uchar, char) F(short, short, short) F(ushort, ushort, short) \
    F(int, int, int) F(uint, uint, int) F(long, long, long) F(ulong, ulong, long) F(int64_t, longlong, longlong) \
    F(uint64_t, ulonglong, longlong) F(float, float, int) F(double, double, long)
HK_LANE_TYPES(HK_TYPES)
template <> struct hk_of<char> : hk_lanes<signed char, 1> {};
template <> struct hk_of<bool> : hk_lanes<uchar, 1> {};
template <class hk_A, class hk_B, class hk_P = hk_of<hk_A>, class hk_Q = hk_of<hk_B>, int = !hk_P::hk_n || !hk_Q::hk_n ? 0
    : hk_same<hk_A, hk_B>::hk_is ? 1 : hk_P::hk_n == 1 && hk_Q::hk_n == 1 ? 3 : hk_Q::hk_n == 1 && (hk_P::hk_real || !hk_Q::hk_real) ? 1
    : hk_P::hk_n == 1 && (hk_Q::hk_real || !hk_P::hk_real) ? 2 : 0> struct hk_join {};
#define HK_JOIN(N, T) template <class hk_A, class hk_B, class hk_P, class hk_Q> struct hk_join<hk_A, hk_B, hk_P, hk_Q, N> { typedef T hk_type; };
HK_JOIN(1, hk_A) HK_JOIN(2, hk_B) HK_JOIN(3, decltype(hk_A() + hk_B()))
template <class hk_A, class hk_B> using hk_both = typename hk_join<hk_A, hk_B>::hk_type;
template <class hk_T> using hk_lane_of = typename hk_of<hk_T>::hk_lane;
template <class hk_T> HK_FUNCTION hk_lane_of<hk_T> hk_at(const hk_T &hk_a, int hk_i) { return ((const hk_lane_of<hk_T> *)&hk_a)[hk_of<hk_T>::hk_n == 1 ? 0 : hk_i]; }
template <class hk_L> HK_FUNCTION hk_L hk_most() { return (hk_L)(~0ULL >> (64 - 8 * sizeof(hk_L) + (hk_L(-1) < 0))); }
template <class hk_L> HK_FUNCTION hk_L hk_least() { return (hk_L)~hk_most<hk_L>(); }
#define HK_N hk_of<hk_T>::hk_n
#define HK_REAL hk_of<hk_T>::hk_real
#define HK_MASK typename hk_of<hk_T>::hk_mask
#define HK_IS_PAIR (HK_N == 2 && HK_REAL)
#define HK_WHERE(W) class hk_L = hk_lane_of<hk_T>, class = typename hk_if<HK_N != 0 && (W)>::hk_type> HK_FUNCTION
#define HK_EACH(R, D, E) { R hk_r; for (int hk_i = 0; hk_i < HK_N; ++hk_i) { D; ((hk_lane_of<R> *)&hk_r)[hk_i] = (hk_lane_of<R>)(E); } return hk_r; }
#define HK_X const hk_L hk_x = (hk_L)hk_at(hk_a, hk_i)
#define HK_XY HK_X, hk_y = (hk_L)hk_at(hk_b, hk_i)
#define HK_MAP1(F, W, R, E) template <class hk_T, HK_WHERE(W) R F(hk_T hk_a) HK_EACH(R, HK_X, E)
#define HK_TWO(W) template <class hk_A, class hk_B, class hk_T = hk_both<hk_A, hk_B>, HK_WHERE(W)
#define HK_MAP2(F, W, R, E) HK_TWO(W) R F(hk_A hk_a, hk_B hk_b) HK_EACH(R, HK_XY, E)
#define HK_MAP3(F, W, R, E) template <class hk_A, class hk_B, class hk_C, class hk_T = hk_both<hk_both<hk_A, hk_B>, hk_C>, HK_WHERE(W) \
    R F(hk_A hk_a, hk_B hk_b, hk_C hk_c) HK_EACH(R, HK_XY; const hk_L hk_z = (hk_L)hk_at(hk_c, hk_i), E)
#define HK_FITS(C) (!hk_of<C>::hk_real && (hk_of<C>::hk_n == 1 || hk_of<C>::hk_n == HK_N))
#define HK_COUNTED(F, W, E) template <class hk_T, class hk_B, HK_WHERE((W) && HK_FITS(hk_B)) \
    hk_T F(hk_T hk_a, hk_B hk_b) HK_EACH(hk_T, HK_X; const int hk_y = (int)hk_at(hk_b, hk_i), E)
#define HK_BITS (8 * (int)sizeof(hk_L))
#define HK_UNSIGNED(X) ((uint64_t)(X) & ~0ULL >> (64 - HK_BITS))
#define HK_ASSIGN(F, O, W) template <class hk_T, class hk_B, HK_WHERE(HK_N > 1 && (W)) \
    auto F(hk_T &hk_a, hk_B hk_b) -> decltype(hk_a = hk_a O hk_b) { return hk_a = hk_a O hk_b; })"},
    {Builtin::helper, "$", "HK_FLOAT_BITS", R"(#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1203
#define HK_FLOAT_BITS(B) __builtin_bit_cast(float, B)
#else
#define HK_FLOAT_BITS(B) __int_as_float(B)
#endif)"},
    {Builtin::helper, "hk_$(", "min",
     R"(template <class hk_L> HK_FUNCTION hk_L hk_min(hk_L hk_x, hk_L hk_y) { return hk_y < hk_x ? hk_y : hk_x; })"},
    {Builtin::helper, "hk_$(", "max",
     R"(template <class hk_L> HK_FUNCTION hk_L hk_max(hk_L hk_x, hk_L hk_y) { return hk_x < hk_y ? hk_y : hk_x; })"},
    {Builtin::helper, "hk_$(", "min max", R"(HK_FUNCTION float hk_$(float hk_x, float hk_y) { return f$f(hk_x, hk_y); }
HK_FUNCTION double hk_$(double hk_x, double hk_y) { return f$(hk_x, hk_y); })"},
    {Builtin::helper, "hk_$<", "promoted",
     R"(template <class hk_T, bool = hk_of<hk_T>::hk_n == 1> struct hk_promoted { typedef hk_T hk_type; };
template <class hk_T> struct hk_promoted<hk_T, true> { typedef decltype(+hk_T()) hk_type; };)"},
    {Builtin::helper, "hk_$(", "mul_hi", R"(template <class hk_L> HK_FUNCTION hk_L hk_mul_hi(hk_L hk_x, hk_L hk_y) {
    if (sizeof(hk_L) == 8) return (hk_L)(hk_L(-1) < 0 ? (uint64_t)__mul64hi(hk_x, hk_y) : __umul64hi(hk_x, hk_y));
    return (hk_L)((uint64_t)hk_x * (uint64_t)hk_y >> HK_BITS % 64); })"},
    // Squares that overflow or vanish are taken again with a scale.
    {Builtin::helper, "hk_$(", "length",
     R"(template <class hk_T, class hk_L> HK_FUNCTION hk_L hk_squares(hk_T hk_a, hk_L hk_scale) {
    hk_L hk_sum = 0; for (int hk_i = 0; hk_i < HK_N; ++hk_i) { const hk_L hk_x = hk_at(hk_a, hk_i) * hk_scale; hk_sum += hk_x * hk_x; } return hk_sum; }
template <class hk_T, class hk_L = hk_lane_of<hk_T> > HK_FUNCTION hk_L hk_length(hk_T hk_a) {
    const hk_L hk_sum = hk_squares(hk_a, hk_L(1)), hk_big = ldexp(hk_L(1), sizeof(hk_L) == 4 ? 90 : 600);
    if (hk_sum >= 1 / hk_big && !isinf(hk_sum)) return sqrt(hk_sum);
    const hk_L hk_scale = hk_sum < 1 ? hk_big : 1 / hk_big; return sqrt(hk_squares(hk_a, hk_scale)) / hk_scale; })"},
    {Builtin::helper, "hk_$<", "saturate",
     R"(template <class hk_R, class hk_L> HK_FUNCTION hk_R hk_saturate(hk_L hk_x) {
    const hk_R hk_low = hk_least<hk_R>(), hk_high = hk_most<hk_R>();
    if (hk_of<hk_L>::hk_real) return hk_x != hk_x ? 0 : hk_x <= (hk_L)hk_low ? hk_low : hk_x >= (hk_L)hk_high ? hk_high : (hk_R)hk_x;
    return hk_x < 0 ? ((int64_t)hk_x < (int64_t)hk_low ? hk_low : (hk_R)hk_x) : (uint64_t)hk_x > (uint64_t)hk_high ? hk_high : (hk_R)hk_x; })"},
    {Builtin::helper, "$", "HK_AS(",
     R"(#define HK_AS(F, R) template <class hk_T, HK_WHERE(sizeof(hk_T) == sizeof(R)) R F(hk_T hk_a) { \
    union { hk_T hk_from; R hk_to; } hk_bits = {hk_a}; return hk_bits.hk_to; })"},
    {Builtin::helper, "$", "HK_CONVERT", R"(#define HK_CONVERT(F, R, E) HK_MAP1(F, hk_of<R>::hk_n == HK_N, R, E)
#define HK_WHOLE(F) (HK_REAL ? (hk_L)F((decltype(hk_x + 0.0f))hk_x) : hk_x))"},

    {Builtin::named, "$", "INFINITY HUGE_VALF", "#ifndef $\n#define $ HK_FLOAT_BITS(0x7f800000)\n#endif"},
    {Builtin::named, "$", "HUGE_VAL", "#ifndef $\n#define $ ((double)HK_FLOAT_BITS(0x7f800000))\n#endif"},
    {Builtin::named, "$", "NAN", "#ifndef $\n#define $ HK_FLOAT_BITS(0x7fc00000)\n#endif"},
    {Builtin::named, "CLK_$_MEM_FENCE", "LOCAL", "#define CLK_$_MEM_FENCE 1"},
    {Builtin::named, "CLK_$_MEM_FENCE", "GLOBAL", "#define CLK_$_MEM_FENCE 2"},
    {Builtin::named, "$", "barrier", "HK_FUNCTION void barrier(int) { __syncthreads(); }"},
    {Builtin::named, "$", "hk_divergent", "#define $ [] { static_assert(false, hk_divergence); return 0; }() +"},

    {Builtin::with_vectors, "operator$", "+ - * /", "HK_MAP2(operator$, HK_N > 1 && !HK_IS_PAIR, hk_T, hk_x $ hk_y)"},
    {Builtin::with_vectors, "operator$=", "+ - * /", "HK_ASSIGN(operator$=, $, !HK_IS_PAIR)"},
    {Builtin::with_vectors, "operator$", "+ -", "HK_MAP1(operator$, HK_N > 1 && !HK_IS_PAIR, hk_T, $hk_x)"},
    {Builtin::with_vectors, "operator$", "% & | ^", "HK_MAP2(operator$, HK_N > 1 && !HK_REAL, hk_T, hk_x $ hk_y)"},
    {Builtin::with_vectors, "operator$", "<< >>",
     "HK_COUNTED(operator$, HK_N > 1 && !HK_REAL, hk_x $ (hk_y & (HK_BITS - 1)))"},
    {Builtin::with_vectors, "operator$=", "% & | ^ << >>", "HK_ASSIGN(operator$=, $, !HK_REAL)"},
    {Builtin::with_vectors, "operator$", "~", "HK_MAP1(operator~, HK_N > 1 && !HK_REAL, hk_T, ~hk_x)"},
    {Builtin::with_vectors, "operator$", "!", "HK_MAP1(operator!, HK_N > 1, HK_MASK, -(hk_x == 0))"},
    {Builtin::with_vectors, "operator$", "== != < <= > >= && ||",
     "HK_MAP2(operator$, HK_N > 1, HK_MASK, -(hk_x $ hk_y))"},

    {Builtin::named_with_vectors, "$", unary_math, "HK_MAP1($, HK_N > 1 && HK_REAL, hk_T, $(hk_x))"},
    {Builtin::named_with_vectors, "$", binary_math, "HK_MAP2($, HK_N > 1 && HK_REAL, hk_T, $(hk_x, hk_y))"},
    {Builtin::named_with_vectors, "$", "fma", "HK_MAP3(fma, HK_N > 1 && HK_REAL, hk_T, fma(hk_x, hk_y, hk_z))"},
    {Builtin::named_with_vectors, "$", "isnan isinf isfinite signbit",
     "HK_MAP1($, HK_N > 1 && HK_REAL, HK_MASK, -($(hk_x) != 0))"},

    {Builtin::named_with_vectors, "$", "abs",
     "HK_MAP1(abs, HK_N > 1, hk_T, HK_REAL ? (hk_L)fabs((decltype(hk_x + 0.0f))hk_x) : hk_x < 0 ? (hk_L)(0 - hk_x) : "
     "hk_x)"},
    {Builtin::named_with_vectors, "$", "min max", "HK_MAP2($, HK_N > 1, hk_T, hk_$(hk_x, hk_y))"},

    // Many programs name these, so they do without the machinery for vectors, which takes 9 ms to compile.
    {Builtin::named, "$", "copysign",
     "template <class hk_T> HK_FUNCTION typename hk_is<hk_T>::hk_real copysign(hk_T hk_x, int hk_y) { return "
     "copysign(hk_x, (hk_T)hk_y); }"},
    {Builtin::named, "$", "abs",
     "template <class hk_T, class = typename hk_is<hk_T>::hk_order> HK_FUNCTION typename hk_if<(hk_T(-1) > 0), "
     "hk_T>::hk_type abs(hk_T hk_x) { return hk_x; }"},
    {Builtin::named, "$", "min max",
     R"(template <class hk_A, class hk_B, class hk_T = decltype(hk_A() + hk_B()), class hk_W = typename hk_is<hk_T>::hk_bits,
    int = 0, class = typename hk_if<!hk_same<hk_A, hk_B>::hk_is && !(sizeof(hk_A) + sizeof(hk_B) == 16 && hk_same<hk_W, uint64_t>::hk_is && (hk_A(-1) < 0) == (hk_B(-1) < 0))>::hk_type>
HK_FUNCTION hk_T $(hk_A hk_a, hk_B hk_b) { return hk_$((hk_T)hk_a, (hk_T)hk_b); })"},

    // Narrow scalars are promoted, as in C.
    {Builtin::named, "$", "clamp",
     "HK_MAP3(clamp, true, typename hk_promoted<hk_T>::hk_type, hk_min(hk_max(hk_x, hk_y), hk_z))"},

    {Builtin::named, "$", "mad", "HK_MAP3(mad, HK_REAL, hk_T, hk_x * hk_y + hk_z)"},
    {Builtin::named, "$", "mix", "HK_MAP3(mix, HK_REAL, hk_T, hk_x + (hk_y - hk_x) * hk_z)"},
    {Builtin::named, "$", "step", "HK_MAP2(step, HK_REAL, hk_T, hk_y < hk_x ? 0 : 1)"},
    {Builtin::named, "$", "smoothstep",
     R"(template <class hk_L> HK_FUNCTION hk_L hk_smooth(hk_L hk_t) { return hk_t * hk_t * (3 - 2 * hk_t); }
HK_MAP3(smoothstep, HK_REAL, hk_T, hk_smooth(hk_min(hk_max((hk_z - hk_x) / (hk_y - hk_x), hk_L(0)), hk_L(1)))))"},
    {Builtin::named, "$", "sign", "HK_MAP1(sign, HK_REAL, hk_T, hk_x > 0 ? 1 : hk_x < 0 ? -1 : hk_x == 0 ? hk_x : 0)"},
    {Builtin::named, "$", "degrees", "HK_MAP1(degrees, HK_REAL, hk_T, hk_x * (hk_L)57.29577951308232)"},
    {Builtin::named, "$", "radians", "HK_MAP1(radians, HK_REAL, hk_T, hk_x * (hk_L)0.017453292519943295)"},
    {Builtin::named, "$", "pown", "HK_COUNTED(pown, HK_REAL, pow(hk_x, (hk_L)hk_y))"},
    {Builtin::named, "$", "powr native_powr",
     "HK_MAP2($, HK_REAL, hk_T, hk_x < 0 ? (hk_L)HK_FLOAT_BITS(0x7fc00000) : pow(hk_x, hk_y))"},
    {Builtin::named, "$", "sincos", R"(template <class hk_T, HK_WHERE(HK_REAL) hk_T sincos(hk_T hk_a, hk_T *hk_p)
HK_EACH(hk_T, HK_X; hk_L hk_sine; sincos(hk_x, &hk_sine, (hk_L *)hk_p + hk_i), hk_sine))"},
    {Builtin::named, "native_$", "sin cos tan exp exp10 log log2 log10",
     "HK_MAP1(native_$, HK_REAL, hk_T, __$f(hk_x))"},
    {Builtin::named, "native_$", "exp2 sqrt rsqrt", "HK_MAP1(native_$, HK_REAL, hk_T, $f(hk_x))"},
    {Builtin::named, "native_$", "recip", "HK_MAP1(native_recip, HK_REAL, hk_T, __fdividef(1, hk_x))"},
    {Builtin::named, "native_$", "divide", "HK_MAP2(native_divide, HK_REAL, hk_T, __fdividef(hk_x, hk_y))"},

    {Builtin::named, "$", "dot", R"(HK_TWO(HK_REAL) hk_L dot(hk_A hk_a, hk_B hk_b) {
    hk_L hk_sum = 0; for (int hk_i = 0; hk_i < HK_N; ++hk_i) { HK_XY; hk_sum = hk_i == 0 ? hk_x * hk_y : hk_sum + hk_x * hk_y; } return hk_sum; })"},
    {Builtin::named, "$", "cross",
     R"(template <class hk_T, HK_WHERE(HK_REAL && HK_N > 2) hk_T cross(hk_T hk_a, hk_T hk_b)
HK_EACH(hk_T, const int hk_j = (hk_i + 1) % 3; const int hk_k = (hk_i + 2) % 3,
    hk_i == 3 ? 0 : hk_at(hk_a, hk_j) * hk_at(hk_b, hk_k) - hk_at(hk_a, hk_k) * hk_at(hk_b, hk_j)))"},
    {Builtin::named, "$", "length fast_length",
     "template <class hk_T, HK_WHERE(HK_REAL) hk_L $(hk_T hk_a) { return hk_length(hk_a); }"},
    {Builtin::named, "$", "distance fast_distance", R"(HK_MAP2(hk_$_lanes, HK_REAL, hk_T, hk_x - hk_y)
HK_TWO(HK_REAL) hk_L $(hk_A hk_a, hk_B hk_b) { return hk_length(hk_$_lanes(hk_a, hk_b)); })"},
    {Builtin::named, "$", "normalize fast_normalize", R"(template <class hk_T, HK_WHERE(HK_REAL) hk_T $(hk_T hk_a) {
    const hk_L hk_size = hk_length(hk_a); HK_EACH(hk_T, HK_X, hk_size == 0 ? hk_x : hk_x / hk_size) })"},

    {Builtin::named, "$", "popcount",
     "HK_MAP1(popcount, !HK_REAL, hk_T, HK_BITS == 64 ? __popcll(hk_x) : __popc((uint)HK_UNSIGNED(hk_x)))"},
    {Builtin::named, "$", "clz",
     "HK_MAP1(clz, !HK_REAL, hk_T, HK_BITS == 64 ? __clzll(hk_x) : __clz((int)HK_UNSIGNED(hk_x)) - (32 - HK_BITS))"},
    {Builtin::named, "$", "rotate",
     "HK_COUNTED(rotate, !HK_REAL, HK_UNSIGNED(hk_x) << (hk_y & (HK_BITS - 1)) | HK_UNSIGNED(hk_x) >> (-hk_y & "
     "(HK_BITS - 1)))"},
    {Builtin::named, "$", "mul_hi", "HK_MAP2(mul_hi, !HK_REAL, hk_T, hk_mul_hi(hk_x, hk_y))"},
    {Builtin::named, "$", "mad_hi", "HK_MAP3(mad_hi, !HK_REAL, hk_T, hk_mul_hi(hk_x, hk_y) + hk_z)"},
    {Builtin::named, "$", "mul24", "HK_MAP2(mul24, !HK_REAL, hk_T, hk_x * hk_y)"},
    {Builtin::named, "$", "mad24", "HK_MAP3(mad24, !HK_REAL, hk_T, hk_x * hk_y + hk_z)"},
    {Builtin::named, "$", "hadd", "HK_MAP2(hadd, !HK_REAL, hk_T, (hk_x >> 1) + (hk_y >> 1) + (hk_x & hk_y & 1))"},
    {Builtin::named, "$", "rhadd", "HK_MAP2(rhadd, !HK_REAL, hk_T, (hk_x >> 1) + (hk_y >> 1) + ((hk_x | hk_y) & 1))"},
    {Builtin::named, "$", "add_sat",
     R"(HK_MAP2(add_sat, !HK_REAL, hk_T, hk_y > 0 && hk_x > hk_most<hk_L>() - hk_y ? hk_most<hk_L>()
    : hk_y < 0 && hk_x < hk_least<hk_L>() - hk_y ? hk_least<hk_L>() : hk_x + hk_y))"},
    {Builtin::named, "$", "sub_sat",
     R"(HK_MAP2(sub_sat, !HK_REAL, hk_T, hk_y > 0 && hk_x < hk_least<hk_L>() + hk_y ? hk_least<hk_L>()
    : hk_y < 0 && hk_x > hk_most<hk_L>() + hk_y ? hk_most<hk_L>() : hk_x - hk_y))"},

    // A lane counts as true if its highest bit is set. For a scalar's select, any bit will do.
    {Builtin::named, "$", "select",
     R"(template <class hk_A, class hk_B, class hk_C, class hk_T = hk_both<hk_A, hk_B>, HK_WHERE(HK_FITS(hk_C))
hk_T select(hk_A hk_a, hk_B hk_b, hk_C hk_c)
HK_EACH(hk_T, HK_XY, (HK_N == 1 ? hk_at(hk_c, 0) : hk_at(hk_c, hk_i) >> (8 * sizeof(hk_at(hk_c, 0)) - 1)) ? hk_y : hk_x))"},
    {Builtin::named, "$", "any all", R"(template <class hk_T, HK_WHERE(HK_N > 1 && !HK_REAL) int $(hk_T hk_a) {
    int hk_set = 0; for (int hk_i = 0; hk_i < HK_N; ++hk_i) hk_set += hk_at(hk_a, hk_i) < 0;
    const int hk_any = hk_set != 0, hk_all = hk_set == HK_N; (void)hk_any, (void)hk_all; return hk_$; })"},

    {Builtin::named, "as_$", integer_types, "HK_AS(as_$, $)"},
    {Builtin::named, "as_$", real_types, "HK_AS(as_$, $)"},
    {Builtin::named, "convert_$", real_types, "HK_CONVERT(convert_$, $, hk_x)"},
    {Builtin::named, "convert_$", integer_types, "HK_CONVERT(convert_$, $, hk_x)"},
    {Builtin::named, "convert_$_rtz", integer_types, "HK_CONVERT(convert_$_rtz, $, hk_x)"},
    {Builtin::named, "convert_$_rte", integer_types, "HK_CONVERT(convert_$_rte, $, HK_WHOLE(rint))"},
    {Builtin::named, "convert_$_rtn", integer_types, "HK_CONVERT(convert_$_rtn, $, HK_WHOLE(floor))"},
    {Builtin::named, "convert_$_rtp", integer_types, "HK_CONVERT(convert_$_rtp, $, HK_WHOLE(ceil))"},
    {Builtin::named, "convert_$_sat", integer_types, "HK_CONVERT(convert_$_sat, $, hk_saturate<hk_lane_of<$> >(hk_x))"},
    {Builtin::named, "convert_$_sat_rte", integer_types,
     "HK_CONVERT(convert_$_sat_rte, $, hk_saturate<hk_lane_of<$> >(HK_WHOLE(rint)))"},
    {Builtin::named, "vload$", "2 3 4",
     R"(#define HK_LOAD$(L, V, M) HK_FUNCTION V##$ vload$(uint64_t hk_k, const L *hk_p) { typedef V##$ hk_T; HK_EACH(hk_T, , hk_p[$ * hk_k + hk_i]) }
HK_LANE_TYPES(HK_LOAD$) HK_LOAD$(char, char, ))"},
    {Builtin::named, "vstore$", "2 3 4",
     R"(template <class hk_T, class hk_P, HK_WHERE(HK_N == $) void vstore$(hk_T hk_a, uint64_t hk_k, hk_P hk_p) {
    for (int hk_i = 0; hk_i < $; ++hk_i) hk_p[$ * hk_k + hk_i] = hk_at(hk_a, hk_i); })"},
};

} // namespace

std::span<const Builtin> cuda_builtins() {
    return cuda_table;
}

} // namespace hotkern::dialect
