#include "portable.hpp"

#include <algorithm>
#include <complex>
#include <numeric>

namespace hotkern::test {
namespace {

class Prelude : public PortableTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(Prelude);

TEST_P(Prelude, IdsAndSizesHoldPastTheLaunchsDimensions) {
    const Program program = build(R"(
KERNEL void ids(GLOBAL_MEM SIZE_T *out, uint dimensions) {
    if (get_global_id(0) != 10 || get_global_id(1) != 4)
        return;
    for (uint d = 0; d < dimensions; ++d) {
        % for name in ['global_id', 'local_id', 'group_id', 'global_size', 'local_size', 'num_groups', 'global_offset']:
        *out++ = get_${name}(d);
        % endfor
    }
})");
    auto out = zeros<std::uint64_t>(28);
    program.kernel("ids")(queue, {.global = {12, 6}, .local = {4, 3}}, out, 4);
    EXPECT_THAT(out.to_host(queue), ElementsAre(10, 2, 2, 12, 4, 3, 0, 4, 1, 1, 6, 3, 2, 0, //
                                                0, 0, 0, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 0));
}

TEST_P(Prelude, MinAndMaxTakeBothSpellingsOfSixtyFourBits) {
    const Program program = build(R"(KERNEL void k(GLOBAL_MEM int *out, ulong n, long m) {
    out[0] = (int)min(get_global_id(0) + 9, n);
    out[1] = (int)max(n, get_global_size(0));
    out[2] = (int)min(m, (int64_t)1) + (int)max((int64_t)-1, m) + min(out[0], 0);
})");
    auto out = zeros<int>(3);
    program.kernel("k")(queue, {.global = 1}, out, 5, -3);
    EXPECT_THAT(out.to_host(queue), ElementsAre(5, 5, -4));
}

TEST_P(Prelude, TypesAndQualifiersAgree) {
    const Program program = build(R"(
typedef struct ALIGN(32) { char c; } Wide;
CONSTANT_MEM_DECL int table[] = {7, 8};
FUNCTION int second(CONSTANT_MEM const int *p) { return p[1]; }
FUNCTION INLINE int twice(int x) { return 2 * x; }
INLINE FUNCTION int unused(int x) { return x; }

KERNEL void facts(GLOBAL_MEM int *RESTRICT out, CONSTANT_MEM const int *in, SIZE_T big) {
    % for T in 'int8_t uint8_t int16_t uint16_t int32_t uint32_t int64_t uint64_t uchar ushort uint ulong SIZE_T VSIZE_T'.split(' '):
    *out++ = (int)sizeof(${T}) * ((double_or_float)(${T})-1 < 0 ? -1 : 1);
    % endfor
    *out++ = sizeof(get_global_id(0));
    *out++ = sizeof(Wide);
    *out++ = twice(second(table)) + second(in) + (int)(big >> 40);
#if defined(HOTKERN_CUDA) && defined(GRUNNUR_CUDA_API) && !defined(HOTKERN_OPENCL)
    *out++ = 1;
#elif HOTKERN_OPENCL && GRUNNUR_OPENCL_API
    *out++ = 2;
#endif
#ifndef HOTKERN_FAST_MATH
    *out++ = sizeof(double_or_float);
#endif
})",
                                  {.defines = {{"double_or_float", info.has_double ? "double" : "float"}, {"T", "?"}}});
    auto out = zeros<int>(19);
    program.kernel("facts")(queue, {.global = 1}, out, Array<int>{queue, std::vector{0, 100}}, std::uint64_t{3} << 40);
    EXPECT_THAT(out.to_host(queue), ElementsAre(-1, 1, -2, 2, -4, 4, -8, 8, 1, 2, 4, 8, 8, 8, 8, 32, 119,
                                                on_cuda() ? 1 : 2, info.has_double ? 8 : 4));
}

TEST_P(Prelude, PairsHaveOpenCLsOperators) {
    const Program program = build(R"(
#define PAIR float2
KERNEL void pairs(GLOBAL_MEM float2 *z) {
    const float2 a = z[0], b = COMPLEX_CTR(PAIR)(2, 4);
    z[0] = -a + +b;
    z[1] = a * b - b / 2;
    z[2] = 3 * a + 1.0f;
    z[3] += a;
    z[3] *= 2;
})");
    using Z = std::complex<float>;
    Array<Z> z{queue, std::vector<Z>(4, {1, 5})};
    program.kernel("pairs")(queue, {.global = 1}, z);
    EXPECT_THAT(z.to_host(queue), ElementsAre(Z(1, -1), Z(1, 18), Z(4, 16), Z(4, 20)));
}

constexpr const char *atomics_source = R"hk(
<%def name="steps(p)">
    % for call in 'add 7,sub 20,inc,dec,min 3,max 3,or 12,and 6,xor 15,xchg 9,cmpxchg 1 2,cmpxchg 9 4,add 0'.split(','):
    *seen++ = ${atomic}_${call.split(' ')[0]}(${', '.join([p] + [f'({T}){x}' for x in call.split(' ')[1:]])});
    % endfor
</%def>
% for atomic, T in [('atomic', 'int'), ('atomic', 'uint'), ('atom', 'int64_t'), ('atom', 'ulong')]:
KERNEL void on_${T}(GLOBAL_MEM ${T} *seen, GLOBAL_MEM ${T} *cell, LOCAL_MEM_ARG(${T}) shared) {
    *shared = 0;
    ${steps('cell')}
    ${steps('shared')}
}
% endfor
% for T in ['float'] + ['double'] * device_params.has_double:
KERNEL void sum_${T}(GLOBAL_MEM ${T} *total, GLOBAL_MEM ${T} *before) {
    LOCAL_MEM_DECL ${T} part;
    if (get_local_id(0) == 0)
        part = 0;
    LOCAL_BARRIER;
    before[get_global_id(0)] = atomic_fadd(&part, 1);
    LOCAL_BARRIER;
    if (get_local_id(0) == 0)
        atomic_fadd(total, part / 2);
}
% endfor
)hk";

TEST_P(Prelude, AtomicsGiveTheOldValue) {
    const Program program = build(atomics_source);
    const auto check = [&]<class T>(const char *kernel, T) {
        auto seen = zeros<T>(26);
        program.kernel(kernel)(queue, {.global = 1}, seen, zeros<T>(1), local<T>(1));
        const std::vector<T> once{0, 7, T(-13), T(-12), T(-13), std::min<T>(T(-13), 3), 3, 15, 6, 9, 9, 9, 4};
        std::vector<T> expected = once;
        expected.insert(expected.end(), once.begin(), once.end());
        EXPECT_EQ(seen.to_host(queue), expected) << kernel;
    };
    check("on_int", 0);
    check("on_uint", 0U);
    check("on_int64_t", std::int64_t{});
    check("on_ulong", std::uint64_t{});

    const auto check_sum = [&]<class T>(const char *kernel, T) {
        auto total = zeros<T>(1), before = zeros<T>(4096);
        program.kernel(kernel)(queue, {.global = 4096, .local = 64}, total, before);
        EXPECT_THAT(total.to_host(queue), ElementsAre(2048));
        std::vector<T> seen = before.to_host(queue), expected(64);
        seen.resize(64);
        std::iota(expected.begin(), expected.end(), T{0});
        EXPECT_THAT(seen, testing::UnorderedElementsAreArray(expected));
    };
    check_sum("sum_float", 0.0F);
    if (info.has_double)
        check_sum("sum_double", 0.0);
}

TEST_P(Prelude, DynamicLocalArraysStandAnywhereAndApart) {
    const Program program = build(R"(
typedef struct { int id; } Cell;
FUNCTION int at(LOCAL_MEM const int *p, int i) { return p[i]; }

KERNEL void mirror(LOCAL_MEM_ARG(uchar) bytes, GLOBAL_MEM int *out, LOCAL_MEM_ARG(float4) wide, int scale,
                   LOCAL_MEM_ARG(int) words, LOCAL_MEM_ARG(Cell) cell) {
    LOCAL_MEM_DECL int fixed[7];
    const int i = get_local_id(0), j = 6 - i;
    bytes[i] = i;
    wide[i] = COMPLEX_CTR(float4)(0, 0, 0, 10 * i);
    *(words + i) = 100 * i;
    fixed[i] = 1000 * i;
    if (i == 0)
        cell->id = 5;
    LOCAL_BARRIER;
    const int word = at(words, j);
    words += j;
    out[i] = scale * (bytes[j] + (int)wide[j].w + word + fixed[j]) + cell->id + (*(LOCAL_MEM uint *)words != word);
})");
    const Kernel mirror = program.kernel("mirror");
    auto out = zeros<int>(7);
    const auto launch = [&](auto words) {
        mirror(queue, {.global = 7, .local = 7}, local<std::uint8_t>(7), out, local<Vec<float, 4>>(7), 10, words,
               local(4));
    };
    launch(local<int>(7));
    EXPECT_THAT(out.to_host(queue), ElementsAre(66665, 55555, 44445, 33335, 22225, 11115, 5));
    EXPECT_THROW(launch(local<float>(7)), ArgumentError);
    EXPECT_THROW(mirror(queue, {.global = 7}, local(7), out, local(112), 10, local(28), local(4), local(4)),
                 ArgumentError);
    EXPECT_THROW(launch(local<int>(info.local_memory)), ArgumentError);
}

TEST_P(Prelude, FlagsChooseHeadersAndOnlyThoseCount) {
    const auto key = [&](const char *fast, const char *exact) {
        return build("#if HOTKERN_FAST_MATH\n#include \"fast.h\"\n#else\n#include \"exact.h\"\n#endif\n",
                     {.headers = {{"fast.h", fast}, {"exact.h", exact}}, .fast_math = true})
            .report()
            .key;
    };
    const char *kernel = "KERNEL void k(GLOBAL_MEM int *x) { *x = 5\n% 3; } // ${not_rendered}\n";
    EXPECT_EQ(key(kernel, "#error one"), key(kernel, "#error two"));
}

TEST_P(Prelude, CanBeTurnedOff) {
    const Program program = build(R"(
#if defined(KERNEL) || defined(HOTKERN_CUDA) || defined(HOTKERN_OPENCL)
#error the prelude is here
#endif
typedef float int32_t;
% if device_params.api == 'cuda':
extern "C" __global__ void k(${T} *out) {
% else:
__kernel void k(__global ${T} *out) {
% endif
    *out = ${literal(2 ** 63, T)};
})",
                                  {.values = {{"T", type_of<std::uint64_t>()}}, .prelude = false});
    auto out = zeros<std::uint64_t>(1);
    program.kernel("k")(queue, {.global = 1}, out);
    EXPECT_THAT(out.to_host(queue), ElementsAre(std::uint64_t{1} << 63));
}

TEST(PreludeOnCuda, MarksLocalParametersAndGetsOnWithTheToolkitsHeaders) {
    use_private_cache();
    if (!has_nvrtc())
        GTEST_SKIP() << "NVRTC is not installed, so no test here compiles for CUDA";
    const Artifact cubin = compile(Source::portable(R"(
#include <cstdint>
#include <cuda/std/cstdint>
__device__ float2 operator*(float2 a, float2 b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
KERNEL void k(LOCAL_MEM_ARG(double) a, float2 *z, LOCAL_MEM_ARG(${dtype('f16')}) b, std::int64_t n) {
    z[0] = z[1] * z[2];
    b[0] = b[1] + b[n];
})"),
                                   {.target = "sm_90"});
    EXPECT_EQ(cubin.log(), "");
    const std::vector<Parameter> parameters = cubin.signatures().at(0).parameters;
    ASSERT_EQ(parameters.size(), 4U);
    EXPECT_EQ(parameters[0].kind, ParameterKind::local);
    EXPECT_EQ(parameters[0].name, "a");
    EXPECT_EQ(parameters[0].type.scalar, Scalar::f64);
    EXPECT_EQ(parameters[1].kind, ParameterKind::buffer);
    EXPECT_EQ(parameters[2].kind, ParameterKind::local);
    EXPECT_EQ(parameters[2].type.size, 2U);
}

} // namespace
} // namespace hotkern::test
