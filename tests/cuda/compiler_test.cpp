#include "fixtures.hpp"

#include "backend/cuda/compiler.hpp"
#include "backend/cuda/nvrtc/standard_headers.hpp"
#include "common/files.hpp"

#include <filesystem>
#include <pthread.h>

namespace hotkern::backend::cuda {
namespace {

using Compile = WithNvrtc;
using StandardHeaders = WithCccl;

constexpr const char *divide = "extern \"C\" __global__ void k(float *y) { *y = 1 / *y; }\n";

std::string ptx_of(CompileRequest request) {
    request.options.emplace_back("-arch=compute_80");
    const Artifact artifact = cuda_backend().compiler("sm_90").compile(request);
    EXPECT_EQ(artifact.format, Format::ptx);
    EXPECT_EQ(artifact.log, "");
    return std::string(artifact.binary.view);
}

TEST(Targets, AreReadAndMatchedWithGpus) {
    for (const char *name : {"sm_75", "sm_90a", "sm_100f", "compute_120"})
        EXPECT_EQ(Target::parse(name).value_or(Target{}).name(), name);
    for (const char *name :
         {"", "sm_", "sm_9", "sm_090", "sm_-90", "sm_80a", "sm_90f", "sm_90ab", "90", "sm_99999999999"})
        EXPECT_FALSE(Target::parse(name)) << name;
    EXPECT_TRUE((Target{80}.runs_on(86)));
    EXPECT_FALSE((Target{86}.runs_on(80)));
    EXPECT_FALSE((Target{80}.runs_on(90)));
    EXPECT_TRUE((Target{80, 0, true}.runs_on(90)));
    EXPECT_FALSE((Target{100, 'a'}.runs_on(103)));
    EXPECT_TRUE((Target{100, 'f'}.runs_on(103)));
    EXPECT_FALSE((Target{100, 'f', true}.runs_on(120)));
}

TEST_F(Compile, GivesTheSameCubinEachTime) {
    const std::string text = std::string("namespace { __global__ void hidden(int *p) { *p = 1; } }\n") + divide;
    const Artifact artifact = compile(text);
    EXPECT_EQ(artifact.format, Format::cubin);
    EXPECT_EQ(artifact.log, "");
    EXPECT_EQ(artifact.source.view, text);
    EXPECT_THAT(std::string(artifact.binary.view), testing::StartsWith("\177ELF"));
    EXPECT_EQ(serialise(artifact), serialise(compile(text)));
}

TEST_F(Compile, TheShortCutForSmallKernelsChangesNothing) {
    for (const char *text : {divide, "__global__ void k(float *y, cudaTextureObject_t t) { *y = tex1D<float>(t, 0); }",
                             "#define JOIN(a, b) a##b\n__global__ void k(JOIN(cu, daError_t) *e) {}"}) {
        CompileRequest request = request_for(text);
        const std::string quick = serialise(compile(request));
        request.options = {"--std=c++17"};
        EXPECT_TRUE(serialise(compile(request)) == quick) << text;
    }
}

TEST_F(Compile, ForNamedTargets) {
    const CompileRequest request =
        request_for("#ifndef __CUDA_ARCH_FEAT_SM90_ALL\n#error plain\n#endif\n__global__ void k() {}");
    EXPECT_EQ(cuda_backend().compiler("sm_90a").compile(request).format, Format::cubin);
    EXPECT_THAT(failure_of(request), HasSubstr("plain"));
    EXPECT_TRUE(cuda_backend().compiler("compute_80").compile(request_for(divide)).binary.view.ends_with('\0'));
    EXPECT_EQ(&cuda_backend().compiler(compiler().traits().recipe), &compiler());
}

TEST_F(Compile, ABadTargetListsTheGoodOnes) {
    EXPECT_THAT([] { cuda_backend().compiler("hopper"); },
                ThrowsMessage<Error>(AllOf(HasSubstr("hopper"), HasSubstr("sm_80, "), HasSubstr("sm_90a"))));
    EXPECT_THAT([] { cuda_backend().compiler("sm_91").compile(request_for(divide)); },
                ThrowsMessage<DeviceError>(AllOf(HasSubstr("sm_91"), HasSubstr("sm_80, "))));
    EXPECT_THAT([] { cuda_backend().compiler("sm_13").compile(request_for(divide)); },
                ThrowsMessage<DeviceError>(AllOf(HasSubstr("sm_13"), HasSubstr("sm_80, "))));
}

TEST_F(Compile, GivesPtxForAGpuThatNvrtcDoesNotKnow) {
    const Artifact artifact = compiler_for_gpu({91}, true, 0).compile(request_for(divide));
    EXPECT_EQ(artifact.format, Format::ptx);
    EXPECT_THAT(std::string(artifact.binary.view), HasSubstr(".target sm_90"));
}

TEST_F(Compile, TakesDefinesPreambleAndOptions) {
    CompileRequest request = request_for("static_assert(__LINE__ == 1 && sizeof(T) == 8 && TWICE(3) == 6, \"\");\n"
                                         "static_assert(sizeof(TEXT) == 7 && sizeof(Declared) == 8 EMPTY, \"\");\n"
                                         "static_assert(__cplusplus == 201402L, \"\");\n"
                                         "__global__ void fails() { assert(0); }\n" +
                                         std::string(divide));
    request.defines = {{"T", "double"}, {"TWICE(x)", "2 * x"}, {"TEXT", "\"a, 'b'\""}, {"EMPTY", ""}, {"NDEBUG"}};
    request.preamble = "\n\nstruct Declared { T member; };\n";
    request.options = {"--std=c++14", "--modify-stack-limit=false"};
    EXPECT_THAT(ptx_of(request), AllOf(HasSubstr(".target sm_80"), HasSubstr("rcp.rn"), Not(HasSubstr("assertfail"))));
    request.fast_math = true;
    EXPECT_THAT(ptx_of(request), HasSubstr("rcp.approx"));

    request.options = {"--no-such-option"};
    EXPECT_THAT(failure_of(request), HasSubstr("--no-such-option"));
    request.options = {"--optix-ir"};
    request.main.text = divide;
    EXPECT_THAT(failure_of(request), HasSubstr("neither a cubin nor PTX"));
}

TEST_F(Compile, ReportsOnlyTheUsersFaults) {
    CompileRequest request = request_for("\n#include \"inner.h\"\n__global__ void k(Missing *p) {}");
    request.headers = {{"inner.h", "\n\n\n\n\n\n__device__ int f() { return nonsense; }"}};
    EXPECT_THAT(failure_of(request), AllOf(HasSubstr("inner.h(7): error"), HasSubstr("return nonsense;"),
                                           HasSubstr("test.cu(3): error"), Not(HasSubstr("hotkern"))));
    for (const char *text : {"__global__ void k(int *p) {", "__global__ void k(int *p) {} /*", "__global__ void k(int",
                             "__global__ void k(int *p) {}\n#if 0", "__global__ void k(int *p) {} struct S {}"})
        EXPECT_THAT(failure_of(request_for(text)), AllOf(HasSubstr("test.cu"), Not(HasSubstr("hotkern")))) << text;
}

TEST_F(Compile, KeepsWarnings) {
    CompileRequest request = request_for("\n__global__ void k(int *p) { int unused; }");
    EXPECT_THAT(compile(request).log, AllOf(HasSubstr("test.cu(2): warning"), HasSubstr("int unused;")));
    request.options = {"--diag-error=177"};
    EXPECT_THAT(failure_of(request), HasSubstr("test.cu(2): error"));
}

TEST_F(Compile, ReadsPastANul) {
    EXPECT_EQ(compile(std::string("// \0\n", 5) + divide).kernels.size(), 1U);
}

TEST_F(Compile, SearchesFoldersButNotTheWorkingOne) {
    const test::Scratch scratch;
    scratch.write("a \"b\", c/outer.h", "#include \"sibling.h\"\n#include <stdint.h>\n");
    scratch.write("a \"b\", c/sibling.h", "#define FROM_SIBLING 1\n");
    scratch.write("a \"b\", c/stdint.h", "#define OWN_STDINT 1\n");
    scratch.write("here.h", "");
    CompileRequest request = request_for("#include \"outer.h\"\nstatic_assert(FROM_SIBLING && OWN_STDINT, \"\");");
    request.include_folders = {scratch.path("a \"b\", c")};
    EXPECT_EQ(compile(request).log, "");

    const auto before = std::filesystem::current_path();
    std::filesystem::current_path(scratch.root());
    for (const char *text : {"#include \"here.h\"", "#define NAME \"here.h\"\n#include NAME", "#include \"inner.h\"",
                             "#if !__has_include(\"here.h\")\n#error no here.h\n#endif"}) {
        request = request_for(text);
        request.headers = {{"inner.h", "# include \"here.h\""}};
        EXPECT_THAT(failure_of(request), AllOf(HasSubstr("here.h"), Not(HasSubstr("/dev/null")))) << text;
    }
    std::filesystem::current_path(before);
}

TEST_F(Compile, DeepCodeFromAThreadWithLittleStack) {
    std::string text = "__global__ void k(int *p) { *p = ";
    text += std::string(2000, '(') + "1" + std::string(2000, ')') + "; }";
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_t thread{};
    const auto work = [](void *source) -> void * {
        EXPECT_EQ(compile(*static_cast<std::string *>(source)).kernels.size(), 1U);
        return nullptr;
    };
    ASSERT_EQ(pthread_create(&thread, &attributes, work, &text), 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
}

constexpr const char *light_includes = "#include <cassert>\n#include <cfloat>\n#include <climits>\n#include <cmath>\n"
                                       "#include <cstddef>\n#include <cstdint>\n#include <cstdio>\n#include <cstdlib>\n"
                                       "#include <cstring>\n#include <stdint.h>\n#include <math.h>\n";
constexpr const char *light_uses = R"(
    struct S { char a; std::int64_t b; };
    static_assert(sizeof(std::uint_least16_t) == 2 && sizeof(uintptr_t) == 8, "");
    static_assert(INT32_MIN == INT_MIN && UINT64_C(1) << 63 > INT64_MAX && ULLONG_MAX + 1 == 0 && CHAR_BIT == 8, "");
    static_assert(1 + FLT_EPSILON > 1 && 1 + FLT_EPSILON / 2 == 1 && 1 + DBL_EPSILON / 2 == 1, "");
    #define TOOLKIT (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__)
    #if TOOLKIT >= 1208 || !defined(_LIBCUDACXX_CUDA_API_VERSION) // an older CCCL's own are no constants
    static_assert(offsetof(S, b) == 8, "");
    #if TOOLKIT >= 1203
    static_assert(FLT_MAX < INFINITY, "");
    #endif
    #endif
    __global__ void light(float *y, std::size_t n) {
        assert(n > 0);
        std::memset(y, 0, n);
        y[0] = std::isnan(y[1]) ? NAN : std::sqrt(y[1]) + std::fmax(y[2], 1.0f) + std::abs(y[3]) * M_PI;
        std::printf("%d", 1);
    }
)";
constexpr const char *library_uses = R"(
    static_assert(std::is_same<std::int64_t, cuda::std::int64_t>::value && std::numeric_limits<short>::max() == 32767, "");
    __global__ void library(std::complex<float> *z, std::array<int, 2> a) {
        auto [first, second] = std::make_tuple(a[0], std::move(a[1]));
        std::swap(first, second);
        *z *= std::pair<float, int>(std::abs(*z) + std::sqrt(2), second).first + first;
        using std::exp;
        *z = std::pow(*z, 2.0f) + std::pow(2.0f, *z) + std::pow(*z, *z) + exp(*z) + std::conj(*z) + std::pow(2.0f, 3.0f);
    }
)";

TEST_F(Compile, TheLightStandardHeadersNeedNoCccl) {
    const Artifact artifact =
        compile(std::string(light_includes) + light_uses + "#ifdef _LIBCUDACXX_CUDA_API_VERSION\n#error\n#endif\n");
    EXPECT_EQ(artifact.log, "");
}

TEST_F(StandardHeaders, WorkBesideCcclInEitherOrder) {
    std::string ours = light_includes;
    std::string theirs;
    for (const std::string name : {"type_traits", "limits", "utility", "array", "complex", "tuple"})
        ours += "#include <" + name + ">\n";
    for (const std::string name : {"cstdint", "climits", "cfloat", "cstddef", "cmath", "limits", "tuple", "complex"})
        theirs += "#include <cuda/std/" + name + ">\n";
    EXPECT_EQ(compile(ours + theirs + light_uses + library_uses).log, "");
    EXPECT_EQ(compile(theirs + ours + light_uses + library_uses).log, "");
}

TEST_F(StandardHeaders, AllCompileTogetherWithTheToolkits) {
    std::string text;
    for (const Header &header : standard_headers())
        text += "#if !__has_include(<cuda/std/" + header.name + ">) && " +
                std::to_string(header.text.find("cuda/std") != std::string::npos) + "\n#else\n#include <" +
                header.name + ">\n#endif\n";
    EXPECT_EQ(
        compile("typedef int not_precompiled;\n" + text + "#include \"cooperative_groups.h\"\n#include <cuda_fp16.h>\n")
            .log,
        "");
}

} // namespace
} // namespace hotkern::backend::cuda
