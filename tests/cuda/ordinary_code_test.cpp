#include "fixtures.hpp"

#include "backend/cuda/nvrtc/options.hpp"
#include "backend/cuda/nvrtc/patches.hpp"
#include "backend/cuda/search.hpp"

namespace hotkern::backend::cuda {
namespace {

// Code that was written for nvcc. Each static_assert states what holds there.

class OrdinaryCode : public WithCccl {
protected:
    static std::string with_kernel(const std::string &top, const std::string &body = "") {
        return top + "\n__global__ void k(float *y, double *d, int n) {\n" + body + "\n}\n";
    }

    static std::string log_of(const std::string &top, const std::string &body = "") {
        return compile(with_kernel(top, body)).log;
    }

    static std::string error_of(const std::string &top, const std::string &body = "") {
        return failure_of(request_for(with_kernel(top, body)));
    }
};

constexpr const char *same_types = "template <class, class> constexpr bool same = false;\n"
                                   "template <class T> constexpr bool same<T, T> = true;\n";

TEST_F(OrdinaryCode, NeedsNoMarksNorIncludesForWhatNvccGives) {
    EXPECT_EQ(log_of("constexpr int twice(int x) { return 2 * x; }\n__host__ int on_host() { return 1; }",
                     "uint u = twice(n); const __int128 wide = (__int128)u * INT_MAX;\n"
                     "cudaGridDependencySynchronize();\n"
                     "y[0] = pow(y[1], 0.5) + std::sqrt(u) + M_PI + INFINITY + uint32_t(wide / 3) + __builtin_ctz(u) + "
                     "__builtin_inff();"),
              "");
}

TEST_F(OrdinaryCode, TakesNvccsBranchInConditionsOnThePlatform) {
    EXPECT_EQ(log_of(R"(#define IS_BIG (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
        #if IS_BIG || __SIZEOF_POINTER__ != 8 || __WORDSIZE != 64 || LONG_MAX <= INT_MAX
        #error
        #endif
        #include <endian.h>
        #if BYTE_ORDER == BIG_ENDIAN
        #error
        #endif)"),
              "");
    EXPECT_EQ(log_of("#define INT_MAX 0x7fffffff\n#if INT_MAX > 0 && defined(LONG_MAX)\n#error\n#endif"), "");
}

TEST_F(OrdinaryCode, TurnsAssertOnAndOffAtEachInclude) {
    CompileRequest request = request_for(R"(#undef NDEBUG
        #include <cassert>
        __global__ void on(int n) { assert(n > 0); }
        #define NDEBUG
        #include <cassert>
        __global__ void off() { assert(undeclared); })");
    request.defines = {{"NDEBUG"}};
    EXPECT_THAT(std::string(compile(request).binary.view), HasSubstr("__assertfail"));
}

TEST_F(OrdinaryCode, MayUseCommonExtensionsOfGcc) {
    EXPECT_EQ(log_of("struct Pair { int a, b; };", "const Pair pair{.a = 1, .b = n}; __typeof__(y[0]) copy = pair.b;\n"
                                                   "static_assert(sizeof(typeof(*d) *) == 8);\n"
                                                   "__builtin_memcpy(d, &copy, sizeof(u_int));"),
              "");
    EXPECT_THAT(error_of("", "y[0] = ({ n; });"), HasSubstr("compiler=\"nvcc\""));
}

TEST_F(OrdinaryCode, MayMarkLambdas) {
    const Artifact artifact = compile(with_kernel(
        "__device__ int calls;",
        "y[0] = [=] __device__(int i) { return i + calls++; }(n) + [] __host__ __device__ { return 1; }();"));
    EXPECT_EQ(artifact.log, "");
    EXPECT_EQ(artifact.variables.size(), 1U);
}

TEST_F(OrdinaryCode, HasTheStandardsArithmetic) {
    EXPECT_EQ(log_of(std::string("extern \"C\" {\n#include <math.h>\n}\n#include <cmath>\n") + same_types, R"(
        static_assert(same<decltype(pow(*y, 0.5)), double> && same<decltype(pow(2, n)), double>);
        static_assert(same<decltype(std::pow(*y, 2)), double> && same<decltype(std::pow(*y, *y)), float>);
        static_assert(same<decltype(fmax(*y, 0)), double> && same<decltype(std::fma(*y, *y, *y)), float>);
        static_assert(same<decltype(sqrt(n)), double> && same<decltype(std::lround(n)), long>);
        static_assert(same<decltype(std::isnan(*y)), bool> && same<decltype(std::hypot(*y, *y, *y)), float>);
        y[0] = std::isnormal(*y) + std::fpclassify(*d) + std::isless(*y, n) + atan2(*y, *d) + pow(*y, threadIdx.x);)"),
              "");
}

TEST_F(OrdinaryCode, GetsRightValuesFromTheSuppliedFunctions) {
    CompileRequest request = request_for(with_kernel("#include <cmath>\n#include <cstddef>", R"(
        const bool is_right = std::fpclassify(1e-40f) == FP_SUBNORMAL && std::fpclassify(1e-40) == FP_NORMAL &&
            std::fpclassify(0) == FP_ZERO && std::isnormal(-1.0f) &&
            !std::islessgreater(NAN, 1) && std::isless(-1, 1U) && std::isgreater(2, 1.5f) &&
            fmax(1.0f, 16777217) == 16777217.0 && std::lerp(2.0f, 4.0f, 0.25f) == 2.5f && std::lerp(-2, 2, 1) == 2 &&
            std::to_integer<int>(~std::byte{1} & std::byte{3} << 1) == 6;
        y[0] = is_right ? 1.0f : 2.0f;)"));
    request.options = {"-arch=compute_80", "-std=c++20"};
    // The optimiser works the condition out, and leaves the bits of 1.0f.
    EXPECT_THAT(std::string(compile(request).binary.view), AllOf(HasSubstr("1065353216"), Not(HasSubstr("setp"))));
}

TEST_F(OrdinaryCode, HasGlibcsIntegersBesideTheToolkitsHeaders) {
    if (!patched_headers(*choose_toolkit({}).toolkit).has_glibc_integers)
        GTEST_SKIP() << "this CCCL is older than 2.8, and keeps its own integers";
    EXPECT_EQ(log_of(std::string("#include <cuda_pipeline.h>\n#include <cuda/std/cstdint>\n#include <cinttypes>\n") +
                         same_types,
                     R"(static_assert(same<cuda::std::int64_t, long> && same<uint64_t, size_t>);
                        static_assert(sizeof(int_fast16_t) == 8 && INT_FAST32_MAX == INT64_MAX);
                        static_assert(same<decltype(UINT64_C(1)), uint64_t> && sizeof(PRId64) == sizeof("ld"));)"),
              "");
}

TEST_F(OrdinaryCode, ThatWasWrittenForNvrtcStillBuilds) {
    EXPECT_EQ(log_of("#include <cstdint>", "atomicAdd((uint64_t *)d, 1);"), "");
    EXPECT_EQ(log_of("typedef signed long long\nint64_t;\n#include <cstdint>"), "");
    EXPECT_EQ(log_of("#include <cstdlib>\ntypedef unsigned long long ulong;\n__device__ int rand() { return 4; }",
                     "y[0] = rand() + ulong(n);"),
              "");
}

TEST_F(OrdinaryCode, MayUseAndSpecialiseStd) {
    EXPECT_EQ(log_of(R"(#include <complex>
        #include <limits>
        #include <type_traits>
        struct Fixed { int bits; };
        namespace std {
        template <> class numeric_limits<Fixed> { public: static constexpr int digits = 20; };
        template <> struct is_arithmetic<Fixed> : true_type {};
        }
        using namespace std;
        static_assert(numeric_limits<const Fixed>::digits == 20 && is_arithmetic_v<Fixed> && is_same_v<int, int32_t>);)",
                     "d[0] = sqrt(d[1]) + abs(complex<float>(y[0], 1)) + pow(y[0], y[1]) + isnan(y[0]) + min(n, 1);"),
              "");
}

TEST_F(OrdinaryCode, MayShareAHeaderWithTheHost) {
    EXPECT_EQ(log_of(R"(#include <cstdio>
        #include <iostream>
        #include <map>
        #include <stdexcept>
        #include <string>
        #include <unistd.h>
        #include <vector>
        struct Body { float mass; };
        inline std::ostream &operator<<(std::ostream &out, const Body &body) { return out << "mass " << body.mass; }
        struct Scene {
            std::vector<Body> bodies;
            std::string name;
            std::map<std::string, int> counts;
            Body *on_device;
            void upload() {
                for (const Body &body : bodies)
                    std::cout << name + ": " << body << std::endl;
                if (bodies.empty())
                    throw std::runtime_error("no bodies in " + name);
                if (const cudaError_t error = cudaMalloc(&on_device, bodies.size() * sizeof(Body))) {
                    fprintf(stderr, "%s", cudaGetErrorString(error));
                    std::exit(1);
                }
            }
        };
        static_assert(offsetof(Scene, on_device) == 104);)"),
              "");
}

TEST_F(OrdinaryCode, CannotReachTheHostsLibraryFromAKernel) {
    EXPECT_THAT(error_of("", "y[0] = rand();"),
                AllOf(testing::StartsWith("test.cu(3): error"), HasSubstr("rand, which only host code can")));
    for (const char *body : {"std::vector<int> numbers; y[0] = numbers.size();", "if (n < 0) throw n;"})
        EXPECT_THAT(error_of("#include <vector>", body), testing::ContainsRegex("host code|exception")) << body;
}

TEST_F(OrdinaryCode, ThatNvrtcCannotBuildIsToldTheWayOut) {
    for (const char *top :
         {"__global__ void other() {}\nint main() { other<<<1, 1>>>(); }", "\n#include <mpi.h>",
          "#include <mutex>\nstd::mutex lock;", "#include <future>\nstruct S { std::future<int> f; };"})
        EXPECT_THAT(error_of(top), AllOf(testing::StartsWith("test.cu(2): "), HasSubstr("compiler=\"nvcc\""),
                                         HasSubstr("__CUDACC_RTC__")))
            << top;
    EXPECT_THAT(error_of("#ifndef __linux__\n#error unknown system\n#endif"), HasSubstr("compiler=\"nvcc\""));
    EXPECT_THAT(error_of("__device__ int elsewhere();", "y[0] = elsewhere();"), HasSubstr("--link"));
    EXPECT_THAT(error_of("", "y[0] = misspelt;"), Not(HasSubstr("nvcc")));
}

TEST_F(OrdinaryCode, AnErrorInTheToolkitsHeadersBeginsWithTheUsersLine) {
    CompileRequest request = request_for("#include <cstdio>\n#include \"shared.h\"\n");
    request.headers = {{"shared.h", "#include <climits>\n#define __half2 1\n#include <cuda_bf16.h>\n"}};
    const std::string log = failure_of(request);
    EXPECT_THAT(log,
                AllOf(testing::StartsWith("shared.h(3): error"), HasSubstr("cuda_fp16.h("), HasSubstr("more errors")));
    EXPECT_LT(std::count(log.begin(), log.end(), '\n'), 40);

    EXPECT_THAT(error_of("#include <cuda/std/utility>", "const int a = 0;\ncuda::std::exchange(a, 1);"),
                AllOf(testing::StartsWith("test.cu(4): error"), HasSubstr("exchange.h(")));
}

TEST(NvccOptions, AreRespelledOrLeftOut) {
    const auto options = [](const std::vector<std::string> &raw) { return nvrtc_options(raw, {90}).options; };
    EXPECT_THAT(
        options({"-O3 --expt-relaxed-constexpr", "-Xcompiler", "-fPIC,-Wall", "--threads", "4", "-arch=native"}),
        ElementsAre());
    EXPECT_THAT(
        options({"-Xptxas -v", "--ptxas-options=-O3,-dlcm=cg", "--use-fast-math", "-std c++20", "-ftz", "true"}),
        ElementsAre("--ptxas-options=-v", "--ptxas-options=-O3", "--ptxas-options=-dlcm=cg", "--use_fast_math",
                    "-std=c++20", "-ftz=true"));
    EXPECT_THAT(options({"-gencode", "arch=compute_80,code=sm_80", "-gencode=arch=compute_90a,code=sm_90a"}),
                ElementsAre("--gpu-architecture=sm_90a"));
    // It would change device code under nvcc, so NVRTC must refuse it.
    EXPECT_THAT(options({"-Xcompiler=-funsigned-char"}), ElementsAre("-Xcompiler=-funsigned-char"));
}

TEST_F(OrdinaryCode, TakesNvccsUsualOptions) {
    CompileRequest request = request_for(with_kernel("static_assert(SUM == 3 && sizeof(T) == 8);"));
    request.options = {"-O3",     "--expt-extended-lambda", "-Xptxas -v", "-maxrregcount 32", "-DSUM=1 + 2", "-D",
                       "T=double"};
    EXPECT_THAT(compile(request).log, HasSubstr("registers"));
}

} // namespace
} // namespace hotkern::backend::cuda
