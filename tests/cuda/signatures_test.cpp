#include "fixtures.hpp"

#include <fmt/core.h>

namespace hotkern::backend::cuda {
namespace {

using Signatures = WithNvrtc;
using ToolkitTypes = WithCccl;
using Layouts = WithNvrtc;

std::string spell(const Type &type) {
    constexpr const char *kinds[] = {"untyped", "scalar", "vector", "complex", "struct"};
    constexpr const char *scalars[] = {"",    "bool", "i8",  "u8",  "i16",  "u16", "i32",
                                       "u32", "i64",  "u64", "f16", "bf16", "f32", "f64"};
    const char *const scalar = scalars[static_cast<int>(type.scalar)];
    if (type.kind == TypeKind::scalar && type.lanes == 1 && type.size == type.alignment)
        return scalar;
    return fmt::format("{}({}{}{}/{})", kinds[static_cast<int>(type.kind)], scalar,
                       type.lanes != 0 ? fmt::format("x{} ", type.lanes) : "", type.size, type.alignment);
}

std::vector<std::string> spell(const Signature &signature) {
    std::vector<std::string> parameters;
    parameters.reserve(signature.parameters.size());
    for (const Parameter &each : signature.parameters)
        parameters.push_back(fmt::format("{}{} {}{}", each.is_const ? "const " : "", spell(each.type),
                                         each.kind == ParameterKind::buffer ? "*" : "", each.name));
    return parameters;
}

/// Also requires an empty log.
std::vector<std::string> spell(const Artifact &artifact) {
    EXPECT_EQ(artifact.log, "");
    std::vector<std::string> kernels;
    for (const KernelEntry &kernel : artifact.kernels) {
        std::string text = kernel.signature.name + ':';
        for (const std::string &parameter : spell(kernel.signature))
            text += (text.ends_with(':') ? " " : ", ") + parameter;
        kernels.push_back(text);
    }
    return kernels;
}

TEST_F(Signatures, TellNumbers) {
    const Artifact artifact = compile(R"(
        typedef long long index_t;
        enum Plain { minus = -1 };
        enum class Small : unsigned char {};
        __global__ void k(bool a, char b, signed char c, unsigned char d, short e, unsigned short f, const int g,
                          unsigned h, long i, size_t j, index_t l, float m, double n, Plain o, Small p, char16_t q) {})");
    EXPECT_THAT(spell(artifact.kernels.at(0).signature),
                ElementsAre("bool a", "i8 b", "i8 c", "u8 d", "i16 e", "u16 f", "i32 g", "u32 h", "i64 i", "u64 j",
                            "i64 l", "f32 m", "f64 n", "i32 o", "u8 p", "u16 q"));
}

TEST_F(Signatures, OfNumbersAreTheSameWithAndWithoutTheTemplates) {
    const std::string text =
        "__global__ void k(bool a, char b, signed char c, unsigned char d, short e, unsigned short f, "
        "const int g, unsigned h, long i, size_t j, long long l, unsigned long long m, float n, "
        "double o, void *p, const volatile float *q, const void *__restrict__ r) {}";
    Artifact with = compile(text + "__global__ void other(float2 v) {}");
    Artifact without = compile(text);
    EXPECT_EQ(serialise({.kernels = {kernel_named(with, "k")}}), serialise({.kernels = without.kernels}));
    EXPECT_THAT(spell(compile("#define size_t int2\n__global__ void k(size_t v, int **p) {}")),
                ElementsAre("k: vector(i32x2 8/8) v, u64 *p"));
}

TEST_F(Signatures, TellPointersAndStructs) {
    const Artifact artifact = compile(R"(
        struct Opaque;
        namespace ns { template <class A, class B> struct Pair { A a; B b; }; }
        struct Point { float x, y; };
        struct Bits { int x : 3, y : 4; };
        struct alignas(64) Map { char bytes[128]; };
        extern "C" __global__ void k(const float *__restrict__ a, volatile int *const b, void *c, const void *d,
            Opaque *e, const float **f, float *const *g, const float (*h)[4], double i[], ns::Pair<char, double> j,
            Point l, const __grid_constant__ Map m, float3 n, uchar4 *o, double2 p, int (*q)(int), Bits r,
            unsigned int, Point *, int s = sizeof(ns::Pair<int, int>)) {})");
    const Signature &signature = artifact.kernels.at(0).signature;
    EXPECT_THAT(spell(signature),
                ElementsAre("const f32 *a", "i32 *b", "untyped(0/0) *c", "const untyped(0/0) *d", "untyped(0/0) *e",
                            "u64 *f", "const u64 *g", "const f32 *h", "f64 *i", "struct(16/8) j", "struct(f32x2 8/4) l",
                            "struct(128/64) m", "vector(f32x3 12/4) n", "vector(u8x4 4/4) *o", "vector(f64x2 16/16) p",
                            "u64 q", "struct(4/4) r", "u32 ", "struct(f32x2 8/4) *", "i32 s"));
    EXPECT_EQ(signature.parameters[0].type_name, "float");
    EXPECT_EQ(signature.parameters[4].type_name, "Opaque");
    EXPECT_EQ(signature.parameters[9].type_name, "ns::Pair<char, double>");
}

TEST_F(ToolkitTypes, AreKnown) {
    const Artifact artifact = compile(R"(
        #include <cuda_bf16.h>
        #include <cuda_fp16.h>
        #include <complex>
        namespace thrust { inline namespace v { template <class T> struct alignas(16) complex { T parts[2]; }; } }
        __global__ void k(half a, const __nv_bfloat16 *b, half2 c, std::complex<float> d, thrust::complex<double> *e) {})");
    EXPECT_THAT(spell(artifact), ElementsAre("k: f16 a, const bf16 *b, vector(f16x2 4/4) c, complex(f32x2 8/8) d, "
                                             "complex(f64x2 16/16) *e"));
}

TEST_F(Signatures, CoverEveryWayToDefineAKernel) {
    CompileRequest request = request_for(R"(
        #include "more.h"
        #define KERNEL ENTRY __launch_bounds__(64)
        #define FAMILY(T) extern "C" __global__ void add_##T(T *sum, T term) {}
        #define renamed other_name
        KERNEL void marked(int a) {}
        namespace a { namespace b { __global__ void nested(float b) {} } extern "C" __global__ void in_c(char c) {} }
        namespace { __global__ void unnamed(short d) {} }
        FAMILY(float)
        namespace a { FAMILY(int) }
        __global__ void renamed(long e) {}
        #if 0
        namespace dead { __global__ void gone(int f) {} }
        #endif
        // __global__ void comment(int g) {}
        __global__ void none() {}
        template <class T, int N> __global__ void scale(T *values, T factor) {}
        template __global__ void scale<char, 1>(char *, char);
    )");
    request.headers = {{"more.h", "__global__ void from_header(double h) {}"}};
    request.defines = {{"ENTRY", "extern \"C\" __global__"}};
    request.instances = {"scale<float, 2 + 2>", "&scale<double,1>"};
    EXPECT_THAT(spell(compile(request)),
                UnorderedElementsAre("from_header: f64 h", "marked: i32 a", "a::b::nested: f32 b", "in_c: i8 c",
                                     "unnamed: i16 d", "add_float: f32 *sum, f32 term", "add_int: i32 *sum, i32 term",
                                     "other_name: i64 ", "none:", "scale<char, 1>: i8 *values, i8 factor",
                                     "scale<float, 2 + 2>: f32 *values, f32 factor",
                                     "&scale<double,1>: f64 *values, f64 factor"));
}

TEST_F(Signatures, TellOverloadsApart) {
    EXPECT_THAT(spell(compile("__global__ void k(float *x) {}\n__global__ void k(int *x, int n) {}\n"
                              "__device__ void f(int) {}\n__global__ void f(double d) {}")),
                UnorderedElementsAre("k(float*): f32 *x", "k(int*, int): i32 *x, i32 n", "f: f64 d"));
}

TEST_F(Signatures, FindAKernelThatIsNamedLikeOneOfCudasFunctions) {
    EXPECT_THAT(spell(compile("extern \"C\" __global__ void all(const float *x, int n) {}\n"
                              "extern \"C\" __global__ void any(double *y, float a) {}")),
                UnorderedElementsAre("all: const f32 *x, i32 n", "any: f64 *y, f32 a"));
}

TEST_F(Signatures, FallBackOnTheBinaryForAKernelThatCannotBeNamed) {
    EXPECT_THAT(spell(compile("class C { struct Hidden { int a[3]; }; public: typedef Hidden Open; };\n"
                              "__global__ void k(C::Open h, const int *p) {}\n__global__ void k() {}")),
                testing::Contains("k(C::Hidden, int const*): struct(12/4) h, const i32 *p"));
}

TEST_F(Signatures, SurviveMacrosAndOptions) {
    for (const char *option : {"-default-device", "-std=c++03", "-std=c++11", "-std=c++20", "-G", "--restrict"}) {
        CompileRequest request = request_for("#define float double\n#define x +\n#define const\n#define Value 1\n"
                                             "__global__ void k(float a, int2 *b) {} // the end \\");
        request.defines = {{"T", "3"}, {"N", "4"}, {"size", "5"}};
        request.options = {option};
        EXPECT_THAT(spell(compile(request)), ElementsAre("k: f64 a, vector(i32x2 8/8) *b")) << option;
    }
}

TEST_F(Signatures, TakeHundredsOfParameters) {
    std::string text = "__global__ void k(float4 first";
    for (int i = 0; i < 300; ++i)
        text += fmt::format(", const short *p{}", i);
    const Artifact artifact = compile(text + ") {}");
    const std::vector<std::string> parameters = spell(artifact.kernels.at(0).signature);
    ASSERT_EQ(parameters.size(), 301U);
    EXPECT_EQ(parameters.front(), "vector(f32x4 16/16) first");
    EXPECT_EQ(parameters.back(), "const i16 *p299");
}

TEST_F(Signatures, LeaveNothingInTheBinary) {
    CompileRequest request = request_for("__global__ void k(int *p, float2 v) {}");
    request.options = {"-arch=compute_90"};
    EXPECT_THAT(std::string(compile(request).binary.view), AllOf(HasSubstr(".entry"), Not(HasSubstr("hotkern"))));
}

TEST_F(Signatures, ABadInstanceIsNamed) {
    CompileRequest request = request_for("template <class T> __global__ void k(T) {}\n"
                                         "template <class T> __global__ void declared(T);");
    request.instances = {"k<nonsense>"};
    EXPECT_THAT(failure_of(request), AllOf(HasSubstr("k<nonsense>"), Not(HasSubstr("hotkern")), Not(HasSubstr("nv_"))));
    request.instances = {"declared<int>"};
    EXPECT_THAT(failure_of(request), HasSubstr("\"declared<int>\" is not a kernel that the source defines"));
}

TEST_F(Layouts, GiveOffsetsAndTypes) {
    CompileRequest request = request_for(R"(
        namespace ns { struct Body { char tag; struct { double low; } bounds; float3 cells[2]; const int id; }; }
        typedef struct { short a; long b; } pair_t;
        __global__ void k(ns::Body *bodies, pair_t pair) {})");
    request.layouts = {{"k", 0, "ns::Body", {"tag", "bounds.low", "cells", "cells[1]", "cells[1].y", "id"}},
                       {"k", 1, "", {"b"}}};
    const Artifact artifact = compile(request);
    std::vector<std::string> members;
    for (const Layout &layout : artifact.layouts)
        for (const Layout::Member &member : layout.members)
            members.push_back(fmt::format("{} {}", member.offset, spell(member.type)));
    EXPECT_THAT(members,
                ElementsAre("0 i8", "8 f64", "16 struct(24/4)", "28 vector(f32x3 12/4)", "32 f32", "40 i32", "8 i64"));
    EXPECT_TRUE(artifact.binary.view.empty());
}

TEST_F(Layouts, TellArraysBitFieldsAndMembersThatAreMissingOnEitherSide) {
    CompileRequest request = request_for(R"(
        struct Tag {};
        struct Inner : Tag { double a; int b; };
        struct S { const float grid[2][3]; unsigned low : 3, high : 29; Inner inner; };
        __global__ void k(S s) {})");
    request.layouts = {{"k", 0, "S", {"grid", "low", "inner.a", "inner.b"}}, {"k", 0, "S", {"mass"}}};
    const Artifact artifact = compile(request);
    const std::vector<Layout::Member> &members = artifact.layouts.at(0).members;
    EXPECT_EQ(spell(members.at(0).element), "f32");
    EXPECT_THAT(members.at(0).extents, ElementsAre(2, 3, 0));
    EXPECT_TRUE(members.at(0).has_unlisted_sibling);
    EXPECT_EQ(members.at(1).presence, Layout::Presence::bit_field);
    EXPECT_EQ(members.at(3).offset, 40);
    EXPECT_FALSE(members.at(3).has_unlisted_sibling) << "an empty base is no member";
    EXPECT_EQ(artifact.layouts.at(1).members.at(0).presence, Layout::Presence::absent);
}

} // namespace
} // namespace hotkern::backend::cuda
