#include "fixtures.hpp"

#include "backend/cuda/nvrtc/nvrtc.hpp"
#include "backend/cuda/search.hpp"
#include "common/files.hpp"

#include <hotkern/log.hpp>

#include <atomic>
#include <filesystem>
#include <thread>

namespace hotkern::backend::cuda {
namespace {

/// Counts precompiled headers through the debug log.
class Precompiled : public WithCccl {
protected:
    void SetUp() override {
        WithCccl::SetUp();
        if (IsSkipped())
            return;
        if (!nvrtc().can_precompile())
            GTEST_SKIP() << "NVRTC has precompiled headers from 12.8 on";
        set_log_level(LogLevel::debug);
        set_log_function([this](LogLevel, std::string_view message) {
            made += message.starts_with("precompiled the headers") ? 1 : 0;
            used += message.ends_with("with a precompiled header") ? 1 : 0;
        });
    }

    void TearDown() override {
        set_log_function({});
        set_log_level(LogLevel::warn);
    }

    static const Nvrtc &nvrtc() { return Nvrtc::of(*choose_toolkit({}).toolkit); }

    /// Its prefix is of medium weight, and differs from every other test's.
    static CompileRequest variant(const std::string &header, const std::string &rest) {
        const std::string test = testing::UnitTest::GetInstance()->current_test_info()->name();
        CompileRequest request =
            request_for("// a comment\n#include <cuda/std/version>\n#include \"value.h\"\n" + rest);
        request.headers = {{"value.h", "// " + test + '\n' + header}};
        return request;
    }

    static CompileRequest expecting(const std::string &header, int value) {
        return variant(header, "#define WANTED " + std::to_string(value) +
                                   "\nstatic_assert(value == WANTED && __LINE__ == 5, \"\");\n"
                                   "__global__ void k(int *p) { *p = value; }");
    }

    std::atomic<int> made = 0;
    std::atomic<int> used = 0;
};

TEST_F(Precompiled, ServeVariantsOfACubKernelFromTheFirstCompileOn) {
    CompileRequest request = request_for(R"(#include <cub/block/block_reduce.cuh>
        template <class T, int N> __global__ void sum(T *x) { *x = cub::BlockReduce<T, N>().Sum(x[threadIdx.x]); })");
    request.options = {"--diag-suppress=1444"}; // CUB 2.8 uses what it has itself deprecated
    for (const char *instance : {"sum<int, 64>", "sum<float, 128>"}) {
        request.instances = {instance};
        const Artifact artifact = compile(request);
        EXPECT_EQ(artifact.log, "");
        ASSERT_EQ(artifact.kernels.size(), 1U);
        EXPECT_EQ(artifact.kernels[0].signature.parameters.at(0).type_name, used == 0 ? "int" : "float");
    }
    EXPECT_EQ(made, 1);
    EXPECT_EQ(used, 1);
}

TEST_F(Precompiled, CostALoneCompileNothing) {
    CompileRequest request = request_for("#include <cub/version.cuh>\n__global__ void k(int *p) { *p = 1; }");
    request.defines = {{"LONE"}};
    compile(request);
    EXPECT_EQ(made, 0);
    compile(request);
    EXPECT_EQ(made, 1);

    request.defines = {{"ONE_OF_MANY"}};
    request.is_one_of_many = true;
    compile(request);
    EXPECT_EQ(made, 2);
    compile(request);
    EXPECT_EQ(used, 1);
}

TEST_F(Precompiled, ChangeNeitherBinaryNorLog) {
    const CompileRequest request = variant("namespace { __device__ int hidden; }",
                                           "#define A\n\n"
                                           "__global__ void k(int *p) { int unused; *p = hidden++ + __LINE__; }");
    const Artifact plain = compile(request);
    EXPECT_THAT(plain.log, HasSubstr("test.cu(6): warning"));
    EXPECT_EQ(made, 0);
    EXPECT_EQ(serialise(compile(request)), serialise(plain));
    EXPECT_EQ(serialise(compile(request)), serialise(plain));
    EXPECT_EQ(used, 1); // the header's variable costs no second pass
    EXPECT_THAT(failure_of(variant("namespace { __device__ int hidden; }", "\nstatic_assert(false);")),
                HasSubstr("test.cu(5): error"));
    EXPECT_EQ(made, 1);
    EXPECT_GT(used, 1);
}

TEST_F(Precompiled, AreNeverStale) {
    const std::string header = "constexpr int value = 1 + FROM_DEFINE + from_preamble;";
    const auto build = [&](const std::string &text, int define, int preamble, int expected) {
        CompileRequest request = expecting(text, expected);
        request.defines = {{"FROM_DEFINE", define}};
        request.preamble = "constexpr int from_preamble = " + std::to_string(preamble) + ";";
        EXPECT_EQ(compile(request).log, "");
    };
    for (int round = 0; round < 3; ++round) {
        build(header, 0, 0, 1);
        build(header, 10, 0, 11);
        build(header, 0, 100, 101);
        build("constexpr int value = 2 + FROM_DEFINE + from_preamble;", 0, 0, 2);
    }
    EXPECT_EQ(made, 3); // the header that uses the define stays out, so its values share one
    EXPECT_EQ(used, 6);
}

/// Builds a header with three values of WIDTH, each of which must give `value` as the function says.
class PrecompiledByDefine : public Precompiled {
protected:
    static void build_variants(const std::string &header, int (*value)(int), const std::string &name = "WIDTH") {
        for (int width = 1; width <= 3; ++width) {
            CompileRequest request = expecting(header, value(width));
            request.defines = {{name, width}};
            request.options = {"-w"};
            EXPECT_NO_THROW(compile(request)) << header << " with " << width;
        }
    }
};

TEST_F(PrecompiledByDefine, AreSharedWhereHeadersOnlyTestItOrKeepItForLater) {
    const std::string header = "#ifndef WIDTH\n#define WIDTH 9\n#endif\n#define value (2 * WIDTH) // WIDTH";
    build_variants(header, [](int width) { return 2 * width; });
    build_variants(
        "#define value n", [](int width) { return width; }, "n");
    EXPECT_EQ(made, 2);
    EXPECT_EQ(used, 2);
}

TEST_F(PrecompiledByDefine, AreNotSharedWhereHeadersUseItUnseen) {
    const std::string macros = "#pragma GCC system_header\n#define JOIN(a, b) a##b\n#define QUOTED(x) #x\n"
                               "#define QUOTE(x) QUOTED(x)\n#define LATER WIDTH\n";
    const auto same = [](int width) { return width; };
    build_variants(macros + "constexpr int value = JOIN(WID, TH);", same);
    build_variants(macros + "#pragma nv_diag_suppress 55\nconstexpr int value = JOIN(WID, TH) + 0;", same);
    build_variants(macros + "constexpr int value = QUOTE(LATER)[0] - '0';", same);
    build_variants(macros + "#if JOIN(WID, TH) == 3\n#define value 3\n#else\n#define value 0\n#endif",
                   [](int width) { return width == 3 ? 3 : 0; });
    build_variants("#undef WIDTH\n#define WIDTH 7\n#define value WIDTH", [](int) { return 7; });
    build_variants("#undef WIDTH\n#define value sizeof(QUOTE(WIDTH))\n" + macros, [](int) { return 6; });
    EXPECT_EQ(used, 0);
}

TEST_F(PrecompiledByDefine, ServeASeriesWithNoHeadersAndOutliveAVariantThatFails) {
    CompileRequest request = request_for("__global__ void series(int *p) { static_assert(STEP != 1); *p = STEP; }");
    request.defines = {{"STEP", 3}};
    const std::string alone = serialise(compile(request));
    request.is_one_of_many = true;
    request.defines = {{"STEP", 0}};
    compile(request);
    request.defines = {{"STEP", 1}};
    EXPECT_THAT(failure_of(request), HasSubstr("test.cu(1): error: static assertion"));
    request.defines = {{"STEP", 3}};
    EXPECT_EQ(serialise(compile(request)), alone);
    EXPECT_EQ(made, 1);
    EXPECT_EQ(used, 1);
}

TEST_F(Precompiled, RepeatTheWarningsOfTheirHeaders) {
    const CompileRequest request = expecting("#warning careful\nconstexpr int value = 1;", 1);
    const std::string plain = compile(request).log;
    EXPECT_THAT(plain, HasSubstr("careful"));
    EXPECT_EQ(compile(request).log, plain);
    EXPECT_EQ(compile(request).log, plain);
    EXPECT_EQ(used, 1);
}

TEST_F(Precompiled, AreNotMadeOfFiles) {
    const test::Scratch scratch;
    for (int value = 0; value < 3; ++value) {
        scratch.write("file.h", "constexpr int value = " + std::to_string(value) + ";");
        CompileRequest request = expecting("#include <file.h>", value);
        request.include_folders = {scratch.root()};
        EXPECT_EQ(compile(request).log, "");
    }
    EXPECT_EQ(made, 0);
}

TEST_F(Precompiled, AreMadeOnceAmongThreadsAndLeaveNoFile) {
    const test::Scratch scratch;
    const char *const before = std::getenv("TMPDIR");
    const std::string kept = before != nullptr ? before : "";
    setenv("TMPDIR", scratch.root().c_str(), 1);
    const CompileRequest requests[] = {expecting("constexpr int value = 1;", 1),
                                       expecting("constexpr int value = 2;", 2)};
    std::vector<std::thread> threads;
    threads.reserve(8);
    for (int i = 0; i < 8; ++i)
        threads.emplace_back([&, i] { EXPECT_EQ(compile(requests[i % 2]).log, ""); });
    for (std::thread &thread : threads)
        thread.join();
    kept.empty() ? unsetenv("TMPDIR") : setenv("TMPDIR", kept.c_str(), 1);
    EXPECT_EQ(made, 2);
    EXPECT_EQ(used, 4);
    EXPECT_THAT(test::files_under(scratch.root()), testing::IsEmpty());
}

TEST_F(Precompiled, NvrtcsOwnNeverServeAnOldHeader) {
    int value = 0;
    const test::Scratch scratch;
    const std::string file = scratch.path("own.pch");
    for (const std::string &option :
         std::vector<std::string>{"--pch", "--pch", "-pch", "--create-pch=" + file, "--use-pch=" + file}) {
        ++value;
        CompileRequest request = request_for("#include \"value.h\"\nstatic_assert(value == " + std::to_string(value) +
                                             ", \"\");\n__global__ void k() {}");
        request.headers = {{"value.h", "constexpr int value = " + std::to_string(value) + ";\n"}};
        request.options = {option};
        EXPECT_EQ(compile(request).log, "");
    }
}

TEST_F(Precompiled, AreFewAtATime) {
    for (int value = 0; value < 6; ++value)
        for (int round = 0; round < 2; ++round)
            compile(expecting("constexpr int value = " + std::to_string(value) + ";", value));
    EXPECT_EQ(made, 6);
    int open = 0;
    for (const auto &entry : std::filesystem::directory_iterator("/proc/self/fd"))
        open += std::filesystem::read_symlink(entry).string().find(".pch") != std::string::npos ? 1 : 0;
    EXPECT_EQ(open, 4);
}

TEST_F(Precompiled, RecoverWhenTheHeapIsTakenAwayAndTooSmall) {
    const CompileRequest request = expecting("constexpr int value = 1;", 1);
    const std::string plain = serialise(compile(request));
    compile(request);
    ASSERT_EQ(nvrtc().api.set_pch_heap(1 << 20), nvrtc_success);
    for (int round = 0; round < 4; ++round) // finds it lost, grows the heap, makes it again, uses it
        EXPECT_EQ(serialise(compile(request)), plain);
    EXPECT_EQ(made, 2);
    EXPECT_EQ(used, 1);
    nvrtc().api.set_pch_heap(256 << 20);
}

} // namespace
} // namespace hotkern::backend::cuda
