// One table holds each portable name to one type and one value. Where there is no GPU, NVRTC still checks the types.

#include "portable.hpp"

#include <bit>
#include <cfloat>
#include <climits>
#include <cmath>
#include <numbers>

namespace hotkern::test {
namespace {

struct Row {
    std::string expression;
    std::string type;
    std::vector<long double> lanes;
    double tolerance = 0; ///< Relative
};

using Rows = std::vector<Row>;

constexpr long double not_a_number = NAN;

/// The operands come from a parameter, so that the compiler cannot fold them.
constexpr const char *table_operands = R"(
    const int i = -3 * one; const uint u = 5 * one; const int64_t l = -7 * (int64_t)one; const ulong ul = 9 * one;
    const int8_t c = -100 * one; const uchar uc = 200 * one; const short s = -2 * one;
    const float f = 0.5f * one, nothing = NAN * one; const double d = 0.25 * one;
    const float2 f2 = COMPLEX_CTR(float2)(3 * one, -4);
    const float3 f3 = COMPLEX_CTR(float3)(one, 2, 2);
    const float4 f4 = COMPLEX_CTR(float4)(one, -2.5f, 3.5f, 4);
    const double3 d3 = COMPLEX_CTR(double3)(one, -2, 0.5);
    const int2 i2 = COMPLEX_CTR(int2)(7 * one, -9);
    const uint3 u3 = COMPLEX_CTR(uint3)(one, 2, 0x80000000u);
    const uchar4 b4 = COMPLEX_CTR(uchar4)(one, 100, 200, 255);
    const long2 l2 = COMPLEX_CTR(long2)(one, -(1L << 40));
    float stored[6] = {0, 1, 2, 3, 4, 5}, cosine;
)";

Rows constants() {
    Rows rows;
#define ROW(name, type) rows.push_back({#name, #type, {name}})
    // clang-format off
    ROW(CHAR_BIT, int); ROW(SCHAR_MIN, int); ROW(SCHAR_MAX, int); ROW(UCHAR_MAX, int); ROW(SHRT_MIN, int);
    ROW(SHRT_MAX, int); ROW(USHRT_MAX, int); ROW(INT_MIN, int); ROW(INT_MAX, int); ROW(UINT_MAX, uint);
    ROW(LONG_MIN, long); ROW(LONG_MAX, long); ROW(ULONG_MAX, ulong); ROW(LLONG_MIN, long); ROW(LLONG_MAX, long);
    ROW(ULLONG_MAX, ulong); ROW(INT8_MIN, int); ROW(INT8_MAX, int); ROW(UINT8_MAX, int); ROW(INT16_MIN, int);
    ROW(INT16_MAX, int); ROW(UINT16_MAX, int); ROW(INT32_MIN, int); ROW(INT32_MAX, int); ROW(UINT32_MAX, uint);
    ROW(INT64_MIN, long); ROW(INT64_MAX, long); ROW(UINT64_MAX, ulong); ROW(SIZE_MAX, ulong);
    ROW(FLT_RADIX, int); ROW(FLT_DIG, int); ROW(FLT_MANT_DIG, int); ROW(FLT_MIN_EXP, int); ROW(FLT_MAX_EXP, int);
    ROW(FLT_MIN_10_EXP, int); ROW(FLT_MAX_10_EXP, int); ROW(FLT_MIN, float); ROW(FLT_MAX, float);
    ROW(MAXFLOAT, float); ROW(FLT_EPSILON, float); ROW(DBL_DIG, int); ROW(DBL_MANT_DIG, int); ROW(DBL_MIN_EXP, int);
    ROW(DBL_MAX_EXP, int); ROW(DBL_MIN_10_EXP, int); ROW(DBL_MAX_10_EXP, int); ROW(DBL_MIN, double);
    ROW(DBL_MAX, double); ROW(DBL_EPSILON, double); ROW(INFINITY, float); ROW(NAN, float); ROW(HUGE_VALF, float);
    ROW(HUGE_VAL, double);
#undef ROW
#define ROW(name) rows.insert(rows.end(), {{#name, "double", {name}}, {#name "_F", "float", {static_cast<float>(name)}}})
    ROW(M_E); ROW(M_LOG2E); ROW(M_LOG10E); ROW(M_LN2); ROW(M_LN10); ROW(M_PI); ROW(M_PI_2); ROW(M_PI_4); ROW(M_1_PI);
    ROW(M_2_PI); ROW(M_2_SQRTPI); ROW(M_SQRT2); ROW(M_SQRT1_2);
    // clang-format on
#undef ROW
    rows.insert(rows.end(), {{"CHAR_MIN", "int", {-128}}, {"CHAR_MAX", "int", {127}}});
    return rows;
}

Rows real_functions() {
    Rows rows;
    const auto add = [&](const std::string &name, const std::string &more, long double at_half,
                         long double at_quarter) {
        // acosh needs more than 1.
        const std::string shift = name == "acosh" ? " + 1" : "";
        rows.push_back({name + "(f" + shift + more + ")", "float", {at_half}, 1e-5});
        rows.push_back({name + "f(d" + shift + more + ")", "float", {at_quarter}, 1e-5});
        rows.push_back({name + "(d" + shift + more + ")", "double", {at_quarter}, 1e-13});
        rows.push_back({name + "(make_float2(f, 0.25f)" + shift + more + ")", "float2", {at_half, at_quarter}, 1e-5});
    };
#define ONE(name) add(#name, "", std::name(0.5L), std::name(0.25L))
#define TWO(name) add(#name, ", 3", std::name(0.5L, 3), std::name(0.25L, 3))
    // clang-format off
    ONE(acos); ONE(asin); ONE(asinh); ONE(atan); ONE(atanh); ONE(cbrt); ONE(ceil); ONE(cos); ONE(cosh); ONE(erf);
    ONE(erfc); ONE(exp); ONE(exp2); ONE(expm1); ONE(fabs); ONE(floor); ONE(lgamma); ONE(log); ONE(log10); ONE(log1p);
    ONE(log2); ONE(logb); ONE(rint); ONE(round); ONE(sin); ONE(sinh); ONE(sqrt); ONE(tan); ONE(tanh); ONE(tgamma);
    ONE(trunc); TWO(atan2); TWO(copysign); TWO(fdim); TWO(fmax); TWO(fmin); TWO(fmod); TWO(hypot); TWO(pow);
    TWO(remainder);
    // clang-format on
#undef ONE
#undef TWO
    add("acosh", "", std::acosh(1.5L), std::acosh(1.25L));
    add("exp10", "", std::pow(10, 0.5L), std::pow(10, 0.25L));
    add("rsqrt", "", std::sqrt(2.0L), 2);
    add("sinpi", "", 1, std::sqrt(0.5L));
    add("cospi", "", 0, std::sqrt(0.5L));
    add("nextafter", ", 3", 0.5, 0.25);
    add("fma", ", 4, 1", 3, 2);
    for (const auto &[name, value] : std::initializer_list<std::pair<std::string, double>>{{"sin", std::sin(0.5)},
                                                                                           {"cos", std::cos(0.5)},
                                                                                           {"tan", std::tan(0.5)},
                                                                                           {"exp", std::exp(0.5)},
                                                                                           {"exp2", std::exp2(0.5)},
                                                                                           {"exp10", std::sqrt(10)},
                                                                                           {"log", std::log(0.5)},
                                                                                           {"log2", -1},
                                                                                           {"log10", std::log10(0.5)},
                                                                                           {"sqrt", std::sqrt(0.5)},
                                                                                           {"rsqrt", std::sqrt(2)},
                                                                                           {"recip", 2}})
        rows.push_back({"native_" + name + "(f)", "float", {value}, 1e-3});
    return rows;
}

Rows scalars() {
    return {
        {"(int8_t)uc", "char", {-56}},
        {"(char)uc", "char", {-56}},
        {"(uint8_t)i", "uchar", {253}},
        {"(int16_t)i", "short", {-3}},
        {"(uint16_t)i", "ushort", {65533}},
        {"(int32_t)i", "int", {-3}},
        {"(uint32_t)i", "uint", {4294967293}},
        {"(uint64_t)i", "ulong", {UINT64_MAX - 2}},
        {"(SIZE_T)i + (VSIZE_T)2", "ulong", {UINT64_MAX}},
        {"get_global_id(0) + get_local_id(0) + get_group_id(0) + get_global_offset(0) - 1", "ulong", {UINT64_MAX}},
        {"get_global_size(0) + get_local_size(0) + get_num_groups(0)", "ulong", {3}},
        {"(long long)i", "long", {-3}},
        {"ul * 6364136223846793005ULL >> 33", "ulong", {9 * 6364136223846793005ULL >> 33}},
        {"(unsigned long long)i", "ulong", {UINT64_MAX - 2}},
        {"21 * f / (7 * f)", "float", {3}},
        {"sqrt(9 * f)", "float", {std::sqrt(4.5F)}},
        {"abs(i) - 5", "int", {-2}},
        {"abs(l) - 9", "long", {-2}},
        {"abs(c)", "int", {100}},
        {"abs(uc)", "int", {200}},
        {"abs(u)", "uint", {5}},
        {"abs(ul)", "ulong", {9}},
        {"abs(-f)", "float", {0.5}},
        {"abs(-d)", "double", {0.25}},
        {"min(i, 2)", "int", {-3}},
        {"min(i, u)", "uint", {5}},
        {"min(c, c)", "int", {-100}},
        {"max(c, uc)", "int", {200}},
        {"min(l, u)", "long", {-7}},
        {"min(ul, 4)", "ulong", {4}},
        {"max(l, -9L)", "long", {-7}},
        {"min(get_global_size(0), ul)", "ulong", {1}},
        {"max(f, 0)", "float", {0.5}},
        {"max(f, 1.0)", "double", {1}},
        {"min(nothing, f) + min(f, nothing) + max(nothing, f) + max(f, nothing)", "float", {2}},
        {"min(f, INFINITY)", "float", {0.5}},
        {"clamp(i, 0, 9)", "int", {0}},
        {"clamp(s, s, s)", "int", {-2}},
        {"clamp(ul, 0, 4)", "ulong", {4}},
        {"clamp(3 * f, 0, 1)", "float", {1}},
        {"clamp(nothing, 0.0f, 1.0f)", "float", {0}},
        {"clamp(f, 0.0, d)", "double", {0.25}},
        {"mad(f, 4.0f, 1.0f)", "float", {3}},
        {"mad(d, 4, 1)", "double", {2}},
        {"mix(2.0f, 6.0f, f)", "float", {4}},
        {"step(f, 0.5f) + 2 * step(f, 0.25f)", "float", {1}},
        {"smoothstep(0.0, 1.0, d)", "double", {0.15625}},
        {"sign(-f) + 4 * sign(nothing)", "float", {-1}},
        {"degrees(f)", "float", {90 / std::numbers::pi}, 1e-6},
        {"radians(d)", "double", {std::numbers::pi / 720}, 1e-14},
        {"pown(-f, i)", "float", {-8}, 1e-5},
        {"powr(f, 2.0f)", "float", {0.25}, 1e-5},
        {"powr(-f, 2.0f)", "float", {not_a_number}},
        {"native_powr(f, 2.0f)", "float", {0.25}, 1e-3},
        {"native_divide(f, 2.0f)", "float", {0.25}, 1e-3},
        {"sincos(f, &cosine)", "float", {std::sin(0.5)}, 1e-6},
        {"+cosine", "float", {std::cos(0.5)}, 1e-6},
        {"isnan(nothing) + 2 * isinf(-f / (one - 1)) + 4 * isfinite(f) + 8 * signbit(-f)", "int", {15}},
        {"isnan(d) + 2 * isinf(-d / (one - 1)) + 4 * isfinite(d) + 8 * signbit(-d)", "int", {14}},
        {"popcount(i)", "int", {31}},
        {"popcount(c)", "char", {4}},
        {"popcount(l)", "long", {62}},
        {"clz(u)", "uint", {29}},
        {"clz(uc)", "uchar", {0}},
        {"clz(ul - 9)", "ulong", {64}},
        {"rotate(u, 31u)", "uint", {0x80000002}},
        {"rotate(uc, (uchar)4)", "uchar", {0x8c}},
        {"rotate(ul, (ulong)64)", "ulong", {9}},
        {"mul_hi(i, 5)", "int", {-1}},
        {"mul_hi(u, 0xffffffffu)", "uint", {4}},
        {"mul_hi(l, INT64_MAX)", "long", {-4}},
        {"mul_hi(ul, ULONG_MAX)", "ulong", {8}},
        {"mad_hi(u, 0xffffffffu, u)", "uint", {9}},
        {"mul24(i, 1000)", "int", {-3000}},
        {"mad24(u, u, u)", "uint", {30}},
        {"hadd(u, UINT_MAX)", "uint", {0x80000002}},
        {"rhadd(i, 0)", "int", {-1}},
        {"add_sat(c, c)", "char", {-128}},
        {"add_sat(ul, ULONG_MAX)", "ulong", {UINT64_MAX}},
        {"sub_sat(u, 6u)", "uint", {0}},
        {"sub_sat(INT_MAX, i)", "int", {INT_MAX}},
        {"select(f, 2.0f, one)", "float", {2}},
        {"as_uint(f)", "uint", {0x3f000000}},
        {"as_float(0x3f800000 + 0 * one)", "float", {1}},
        {"as_long(d)", "long", {0x3fd0000000000000}},
        {"convert_int(-5 * f)", "int", {-2}},
        {"convert_float(i)", "float", {-3}},
        {"convert_uchar_sat(i)", "uchar", {0}},
        {"convert_int_sat(1e20f * f)", "int", {INT_MAX}},
        {"convert_long_sat(ULONG_MAX - ul)", "long", {INT64_MAX}},
        {"convert_int_sat(nothing)", "int", {0}},
    };
}

Rows vectors() {
    return {
        {"f4 + f4 * 2 - 1", "float4", {2, -8.5, 9.5, 11}},
        {"-f3 / 2 + +f3", "float3", {0.5, 1, 1}},
        {"1 / d3", "double3", {1, -0.5, 2}},
        {"f2 * f2 + f", "float2", {9.5, 16.5}},
        {"i2 / 2 + i2 % 4", "int2", {6, -5}},
        {"(i2 & 12) | (~i2 ^ 1)", "int2", {-3, 13}},
        {"u3 << 33", "uint3", {2, 4, 0}},
        {"l2 >> make_long2(1, 40)", "long2", {0, -1}},
        {"b4 + b4", "uchar4", {2, 200, 144, 254}},
        {"changed(f4, i2)", "float4", {7.5, 4, 10, 10.5}},
        {"f4 < 2", "int4", {-1, -1, 0, 0}},
        {"f2 == f2", "int2", {-1, -1}},
        {"d3 >= d3 * d3", "long3", {-1, 0, -1}},
        {"b4 != (uchar)100", "char4", {-1, 0, -1, -1}},
        {"(i2 > 0 && i2 <= 7) || !i2", "int2", {-1, 0}},
        {"any(f4 < 0) + 2 * all(f4 < 0) + 4 * all(f3 > 0)", "int", {5}},
        {"select(f4, -f4, f4 < 0)", "float4", {1, 2.5, 3.5, 4}},
        {"select(i2, -i2, make_int2(1, -1))", "int2", {7, 9}},
        {"isnan(make_float2(nothing, f))", "int2", {-1, 0}},
        {"isinf(f2 / 0) + isfinite(f2) + signbit(f2)", "int2", {-2, -3}},
        {"abs(i2) - 8", "int2", {-1, 1}},
        {"abs(f2)", "float2", {3, 4}},
        {"abs(b4)", "uchar4", {1, 100, 200, 255}},
        {"min(f4, 2)", "float4", {1, -2.5, 2, 2}},
        {"max(i2, -i2)", "int2", {7, 9}},
        {"clamp(f4, 0, 3.75)", "float4", {1, 0, 3.5, 3.75}},
        {"clamp(b4, 50, 220)", "uchar4", {50, 100, 200, 220}},
        {"mad(f3, f3, f3)", "float3", {2, 6, 6}},
        {"mix(f2, -f2, 0.25f)", "float2", {1.5, -2}},
        {"step(2.0f, f4)", "float4", {0, 0, 1, 1}},
        {"floor(d3)", "double3", {1, -2, 0}},
        {"add_sat(b4, b4)", "uchar4", {2, 200, 255, 255}},
        {"dot(f4, f4)", "float", {35.5}},
        {"cross(f3, make_float3(0, 0, 1))", "float3", {2, -1, 0}},
        {"cross(f4, make_float4(0, 0, 1, 7))", "float4", {-2.5, -1, 0, 0}},
        {"length(f3)", "float", {3}, 1e-6},
        {"length(f2 * 1e30f)", "float", {5e30}, 1e-6},
        {"length(f2 * 1e-30f)", "float", {5e-30}, 1e-6},
        {"length(f2 / 0)", "float", {HUGE_VALL}},
        {"distance(f2, -f2)", "float", {10}, 1e-6},
        {"normalize(f2)", "float2", {0.6, -0.8}, 1e-6},
        {"normalize(f2 - f2)", "float2", {0, 0}},
        {"fast_length(f3) + fast_distance(f2, -f2) + fast_normalize(f2).x", "float", {13.6}, 1e-3},
        {"as_uchar4(u + 0x100)", "uchar4", {5, 1, 0, 0}},
        {"convert_float4(b4)", "float4", {1, 100, 200, 255}},
        {"convert_int4(f4) + convert_int4_rtz(f4)", "int4", {2, -4, 6, 8}},
        {"convert_int4_rte(f4)", "int4", {1, -2, 4, 4}},
        {"convert_int4_rtn(f4)", "int4", {1, -3, 3, 4}},
        {"convert_int4_rtp(f4)", "int4", {1, -2, 4, 4}},
        {"convert_uchar4_sat(f4 * 70)", "uchar4", {70, 0, 245, 255}},
        {"convert_uchar4_sat_rte(f4)", "uchar4", {1, 0, 4, 4}},
        {"vload3(one, stored)", "float3", {3, 4, 5}},
        {"(vstore2(f2, one, stored), vload4(0, stored + 1))", "float4", {1, 3, -4, 4}},
        {"(vstore3(f3, 1, stored), vstore4(f4, 0, stored), vload2(2, stored))", "float2", {2, 2}},
    };
}

bool is_real(const Row &row) {
    return row.type.starts_with("float") || row.type.starts_with("double");
}

/// A kernel that stores, for each row, 0 if its type is right, and then its lanes.
std::string kernel_for(const Rows &rows) {
    std::string text = R"(
#ifdef HOTKERN_CUDA
template <class T> struct Plain { typedef T type; };
template <class T> struct Plain<T &> : Plain<T> {};
template <class T> struct Plain<const T> : Plain<T> {};
#define TYPE_OF(x) typename Plain<decltype(x)>::type
#define CHECK(x, T) static_assert(sizeof(x) == sizeof(T) && \
                                  (double)(TYPE_OF(x))0.5 == (double)(T)0.5 && (double)(TYPE_OF(x))-1 == (double)(T)-1, #x);
#else
#define TYPE_OF(x) __typeof__(x)
#define CHECK(x, T)
#endif
#define KIND(T) (sizeof(T) + 16 * ((T)(0.5f * one) != 0) + 32 * ((double)(T)-one < 0))
#define SCALAR(x, T) CHECK(x, T) *out++ = KIND(TYPE_OF(x)) - KIND(T);
#define REAL(x) *out++ = as_ulong((double)(x));
#define WHOLE(x) *out++ = (ulong)(x);
FUNCTION float4 changed(float4 v, int2 n) {
    n <<= 2; n >>= 1; n |= 1; n &= 15; n ^= 2; n %= 100; n += n; n /= 2;
    v += n.x; v -= 0.5f; v *= 2; v /= make_float4(2, 2, 2, 2); v -= 6;
    return v;
}
KERNEL void table(GLOBAL_MEM ulong *out, int one) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);)";
    text += table_operands;
    for (const Row &row : rows) {
        const std::string store = is_real(row) ? "REAL" : "WHOLE";
        if (row.lanes.size() == 1) {
            text += "    SCALAR(" + row.expression + ", " + row.type + ") " + store + "(" + row.expression + ")\n";
            continue;
        }
        // No vector converts to another by itself.
        text += "    { const " + row.type + " v = " + row.expression + "; *out++ = 0;";
        for (std::size_t lane = 0; lane != row.lanes.size(); ++lane)
            text += ' ' + store + "(v." + "xyzw"[lane] + ')';
        text += " }\n";
    }
    return text + "}\n";
}

class Builtins : public PortableTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(Builtins);

TEST_P(Builtins, EachNameHasOneTypeAndOneValue) {
    if (!info.has_double)
        GTEST_SKIP() << "the table needs double";
    Rows rows;
    for (const Rows &part : {constants(), real_functions(), scalars(), vectors()})
        rows.insert(rows.end(), part.begin(), part.end());
    auto out = zeros<std::uint64_t>(5 * rows.size());
    build(kernel_for(rows)).kernel("table")(queue, {.global = 1}, out, 1);

    const std::vector<std::uint64_t> words = out.to_host(queue);
    auto word = words.begin();
    for (const Row &row : rows) {
        EXPECT_EQ(*word++, 0U) << row.expression << " is no " << row.type;
        for (const long double expected : row.lanes) {
            const std::uint64_t bits = *word++;
            const long double found = is_real(row) ? static_cast<long double>(std::bit_cast<double>(bits))
                                      : row.type.starts_with('u') ? static_cast<long double>(bits)
                                                                  : static_cast<long double>(std::int64_t(bits));
            EXPECT_TRUE(found == expected || (std::isnan(found) && std::isnan(expected)) ||
                        std::abs(found - expected) < row.tolerance * std::abs(expected))
                << row.expression << " gives " << found << ", not " << expected;
        }
    }
}

TEST_P(Builtins, GiveWayToTheProgramsOwnNames) {
    const Program program =
        build(R"(
#include "shims.h"
#ifndef M_PI
#define M_PI 3.0f
#endif
#define GLUE(a, b) a##b
enum { INT8_MAX = 77 };
KERNEL void step(GLOBAL_MEM int *out, int length) {
    out[0] = clamp(length, 0, 3) + mad(2, 3, 4) + UINT8_MAX + INT8_MAX;
    out[1] = sizeof(M_PI) == sizeof(1.0);
    out[2] = abs(length) - 20 < 0;
    out[3] = GLUE(convert_, int)(LIMIT(2.5f));
})",
              {.defines = {{"UINT8_MAX", 1000}, {"LIMIT(x)", "mix(x, 2 * x, 1.0f)"}}, .headers = {{"shims.h", R"(
#ifdef HOTKERN_CUDA
FUNCTION long clamp(long x, long low, long high) { return 100; }
FUNCTION float4 abs(float4 v) { return v; }
#else
#undef clamp
#define clamp(x, low, high) 100
#endif
#undef mad
#define mad(a, b, c) 20
)"}}});
    auto out = zeros<int>(4);
    program.kernel("step")(queue, {.global = 1}, out, -9);
    EXPECT_THAT(out.to_host(queue), ElementsAre(1197, 1, 1, 5));
}

TEST(BuiltinsOnCuda, GetOnWithHeadersAndRefuseWhatOpenClRefuses) {
    use_private_cache();
    if (!has_nvrtc())
        GTEST_SKIP() << "NVRTC is not installed, so no test here compiles for CUDA";
    const auto log_of = [](const std::string &text) {
        return compile(Source::portable(text), {.target = "sm_90"}).log();
    };
    EXPECT_EQ(log_of(R"(
#include <cmath>
#include <cuda/std/climits>
#include <cuda/std/cfloat>
#include <cuda/std/cstdint>
#include <cuda_fp16.h>
CONSTANT_MEM_DECL float edges[] = {-INFINITY, FLT_MAX, (float)INT_MAX, (float)INT64_MAX};
KERNEL void k(float4 *v, __half2 *h) { v[0] = clamp(v[1] * edges[0], 0, 1); h[0] = h[1] + h[2]; })"),
              "");
    EXPECT_THROW(log_of("KERNEL void k(int2 *v) { v[0] = v[1] * 0.5f; }"), BuildError);
}

} // namespace
} // namespace hotkern::test
