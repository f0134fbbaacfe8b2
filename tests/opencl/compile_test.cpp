#include "opencl/fixture.hpp"

#include "backend/opencl/build_log.hpp"
#include "backend/opencl/staging.hpp"

namespace hotkern::backend::opencl {
namespace {

using testing::ContainsRegex;

const char *const stores_value = "__kernel void k(__global int *out) { *out = VALUE; }\n";

CompileRequest with_header(const std::string &header) {
    CompileRequest request = request_of(std::string("#include \"value.h\"\n") + stores_value);
    request.headers = {{"value.h", header}};
    return request;
}

/// Stands in for a race among processes, which is too rare to cause.
class SilentFailures {
public:
    explicit SilentFailures(int count) {
        left = count;
        real = std::exchange(cl.BuildProgram, build);
    }
    ~SilentFailures() { cl.BuildProgram = real; }

private:
    static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                        void (*notify)(cl_program, void *), void *data) {
        const cl_int status = real(program, count, devices, options, notify, data);
        return left-- > 0 ? CL_BUILD_PROGRAM_FAILURE : status;
    }

    static inline int left = 0;
    static inline decltype(cl.BuildProgram) real = nullptr;
};

DEVICE_TEST(Compile, AFailureWithNoLogIsTriedAgain) {
    if (!rig.is_pocl())
        GTEST_SKIP() << "the race is PoCL's";
    const CompileRequest request = with_header("#define VALUE 1\n");
    {
        const SilentFailures twice(2);
        EXPECT_EQ(rig.build(request).artifact.kernels.size(), 1U);
    }
    const SilentFailures always(1000);
    EXPECT_THAT([&] { rig.build(request); },
                testing::ThrowsMessage<CompileFailure>(testing::HasSubstr("gives no log")));
}

DEVICE_TEST(Compile, DefinesPreambleAndOptionsArrive) {
    CompileRequest request = request_of(R"(__kernel void k(__global int *out) {
        out[0] = sizeof(TEXT); out[1] = TWICE(from_preamble()); out[2] = RAW; out[3] = __LINE__;
        out[4] = __FAST_RELAXED_MATH__; })");
    request.defines = {{"TEXT", "\"a \\\"b\\\"\""}, {"TWICE(x)", "(2 *\n(x))"}, {"BASE", 21}};
    request.preamble = "int from_preamble(void) { return BASE; }";
    request.options = {"-D RAW=5"};
    request.fast_math = true;
    EXPECT_THAT(rig.run(request, 5), ElementsAre(6, 42, 5, 2, 1));
}

DEVICE_TEST(Compile, AnEditedHeaderGivesNewCode) {
    EXPECT_THAT(rig.run(with_header("#define VALUE 1")), ElementsAre(1));
    EXPECT_THAT(rig.run(with_header("#define VALUE 2")), ElementsAre(2));
}

TEST(Compile, TheWorkingFolderShadowsNoHeader) {
    if (child_role().empty()) {
        const test::Scratch scratch;
        scratch.write("value.h", "#error shadowed\n");
        const test::Finished child = run_in_child("compile", {}, scratch.root());
        EXPECT_EQ(child.status, 0) << child.out;
        return;
    }
    on_every_device([](Rig &rig) { EXPECT_THAT(rig.run(with_header("#define VALUE 1")), ElementsAre(1)); });
}

DEVICE_TEST(Compile, IncludeFoldersAndHeadersMayHaveAnyName) {
    const test::Scratch scratch;
    const std::string folder = scratch.path("it's \"odd\" ü");
    CompileRequest request = request_of(std::string("#include <disk.h>\n#include \"../up.h\"\n") + stores_value);
    request.include_folders = {folder};
    request.headers = {{"deep/memory.h", "#define A 100"}, {"../up.h", "#define B 20"}};
    for (const int digit : {1, 2}) {
        test::write_bytes(scratch.write("it's \"odd\" ü/disk.h", ""),
                          "#include <deep/memory.h>\n#define VALUE A + B + " + std::to_string(digit));
        EXPECT_THAT(rig.run(request), ElementsAre(120 + digit));
    }
    test::write_bytes(folder + "/disk.h", "\n#error broken\n");
    EXPECT_THAT(MESSAGE_OF(CompileFailure, rig.build(request)), HasSubstr(folder + "/disk.h:2"));
}

DEVICE_TEST(Compile, ErrorsHaveTheUsersFileAndLine) {
    CompileRequest request = with_header("\n\nint f(void) { return nowhere; }\n");
    request.defines = {{"UNUSED", 1}};
    request.preamble = "\n\n\n";
    const std::string log = MESSAGE_OF(CompileFailure, rig.build(request));
    EXPECT_THAT(log, ContainsRegex("(^| |\n)value.h:3:.*nowhere"));
    EXPECT_THAT(log, ContainsRegex("(^| |\n)main.cl:2:.*VALUE"));
    EXPECT_THAT(log, Not(ContainsRegex("hotkern|staging|failed to build")));
}

TEST(BuildLog, PhysicalLinesBecomeTheUsersOwn) {
    const std::string text = "first\n" + line_directive("a \"b\".cl") + "one\ntwo\n  # line 70\nseventy\n";
    EXPECT_EQ(follow_line_directives("in.cl:1:5: x\nin.cl:4:2: y\nfrom in.cl:6:\nmain.cl:4: in.cl: z", "in.cl", text),
              "in.cl:1:5: x\na \"b\".cl:2:2: y\nfrom a \"b\".cl:70:\nmain.cl:4: in.cl: z");
}

TEST(BuildLog, WhatAnOptimiserSaysOfEveryKernelIsDropped) {
    EXPECT_EQ(clean_log("Compilation started\nk.cl:2:2: warning: mind this\n"
                        "remark: <unknown>:0:0: 7 instructions in function\nDone.\n"),
              "k.cl:2:2: warning: mind this\n");
}

DEVICE_TEST(Compile, AWarningOfThePreprocessorIsGivenOnce) {
    const std::string log = rig.build(with_header("#define VALUE 1\n#warning once only\n")).artifact.log;
    EXPECT_THAT(log, testing::HasSubstr("once only"));
    EXPECT_EQ(log.find("warning: "), log.rfind("warning: ")) << log;
}

DEVICE_TEST(Compile, WarningsAreKeptEachTimeAndNotPrinted) {
    CompileRequest request = with_header("#define VALUE 1\n#warning mind this\n");
    testing::internal::CaptureStderr();
    const std::string first = rig.build(request).artifact.log;
    const std::string second = rig.compiler().compile(request).log;
    const std::string printed = testing::internal::GetCapturedStderr();
    if (rig.is_pocl()) { // other drivers have no switch for it
        EXPECT_EQ(printed, "");
    }
    EXPECT_THAT(first, ContainsRegex("value.h:2:.*mind this"));
    EXPECT_EQ(second, first);

    request.headers[0].text.insert(0, "\n");
    EXPECT_THAT(rig.build(request).artifact.log, ContainsRegex("value.h:3:.*mind this"));

    CompileRequest lone = request_of("#warning no header\nkernel void k(global int *x) {}\n");
    lone.options = {"-w"};
    EXPECT_EQ(rig.build(lone).artifact.log, "");
    lone.options.clear();
    EXPECT_THAT(rig.build(lone).artifact.log, HasSubstr("no header")) << "-w must end with its own build";
}

DEVICE_TEST(Compile, BadRequestsSayWhatIsWrong) {
    CompileRequest request = request_of("__kernel void k(void) {}");
    request.options = {"--no-such-option"};
    EXPECT_THAT(MESSAGE_OF(CompileFailure, rig.build(request)), HasSubstr("--no-such-option"));
    request.options.clear();
    request.headers = {{"/absolute.h", ""}};
    EXPECT_THAT(MESSAGE_OF(CompileFailure, rig.build(request)), HasSubstr("needs a relative name"));
    request.instances = {"k<int>"};
    EXPECT_THAT(MESSAGE_OF(CompileFailure, rig.compiler().compile(request)), HasSubstr("CUDA's"));
    EXPECT_THAT(MESSAGE_OF(Error, rig.device->hardware->compiler("sm_90")), HasSubstr("CUDA's"));
}

DEVICE_TEST(Compile, AnUndefinedFunctionIsTheSourcesFault) {
    const CompileRequest request =
        request_of("int absent(void);\n__kernel void k(__global int *out) { *out = absent(); }");
    EXPECT_THAT(MESSAGE_OF(CompileFailure, rig.build(request)), HasSubstr("absent"));
}

DEVICE_TEST(Compile, AProgramMayHaveNoKernel) {
    for (const char *text : {"", "int helper(void) { return 1; }"}) {
        const Artifact artifact = rig.compiler().compile(request_of(text));
        EXPECT_TRUE(artifact.kernels.empty());
        EXPECT_NE(rig.device->load(artifact), nullptr);
    }
}

DEVICE_TEST(Binary, RunsAfterBeingStored) {
    const std::string stored = serialise(rig.compiler().compile(with_header("#define VALUE 1")));
    const Artifact artifact = parse_artifact(SharedBytes::of(stored));
    EXPECT_THAT(rig.run(*rig.device->load(artifact), artifact), ElementsAre(1));
}

DEVICE_TEST(Binary, AForeignOneIsRejected) {
    for (const std::string &bytes : {std::string(), std::string(4096, 'x')})
        EXPECT_THROW(rig.device->load({.binary = SharedBytes::of(bytes)}), RejectedBinary);
}

} // namespace
} // namespace hotkern::backend::opencl
