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

} // namespace hotkern::dialect
