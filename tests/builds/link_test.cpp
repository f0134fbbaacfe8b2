// Programs of several sources, each compiled by itself.

#include "fixture.hpp"

#include <hotkern/async.hpp>
#include <hotkern/bundle.hpp>

namespace hotkern::test {
namespace {

struct Pair {
    float first;
    int second;
};
HOTKERN_STRUCT(Pair, first, second);

class Linking : public BuildTest {
protected:
    bool is_cuda() const { return language == Language::cuda; }
    std::string file(const std::string &stem) const { return "project/" + stem + (is_cuda() ? ".cu" : ".cl"); }
    Source text(const std::string &body, const std::string &name) const { return Source::text(body, language, name); }

    std::string caller() const {
        return is_cuda() ? "__device__ int given();\nextern \"C\" __global__ void value(int *out) { *out = given(); }\n"
                         : "int given(void);\n__kernel void value(__global int *out) { *out = given(); }\n";
    }

    std::string callee(const std::string &expression) const {
        if (!is_cuda())
            return "int given(void) { return " + expression + "; }\n";
        return "__device__ int marked[2] = {" + std::to_string(value_marker) + ", " + expression +
               "};\n__device__ int given() { return marked[1]; }\n";
    }

    /// The job's file calls a function of a linked one, which has its value from a header.
    void write_project(const std::string &head = "#include \"value.h\"\n") {
        write_bytes(job.file, caller());
        write_value("project/value.h", 1);
        job.options.link = {Source::file(scratch.write(file("given"), head + callee("VALUE")))};
    }

    std::size_t entries() const { return entries_under(job.options.cache_folder).size(); }
};
HOTKERN_TEST_ON_EVERY_TARGET(Linking);

TEST_P(Linking, EachSourceAndTheResultAreCachedByThemselves) {
    write_project("#include \"value.h\"\n#warning mind this\n");
    EXPECT_THAT(run_in_new_process(job), misses_with(1));
    EXPECT_EQ(entries(), 3U);
    const Outcome hit = run_in_new_process(job);
    EXPECT_THAT(hit, hits_with(1));
    EXPECT_FALSE(hit.loaded_nvrtc);
    EXPECT_THAT(hit.log, mentions(scratch.path(file("given")), 2, "mind this"));

    write_value("project/value.h", 2);
    const Outcome changed = run_in_new_process(job, {{"HOTKERN_WORKERS", "always"}});
    EXPECT_THAT(changed, misses_with(2));
    EXPECT_THAT(changed.reason, testing::AllOf(mentions("given.c", "value.h changed"), testing::Not(mentions("main"))));
    EXPECT_EQ(entries(), 5U) << "the main source is not compiled again";
    write_value("project/value.h", 1);
    EXPECT_THAT(run_in_new_process(job, {{"HOTKERN_CACHE", "require"}}), hits_with(1));
}

TEST_P(Linking, FaultsAreNamedAndNotCached) {
    const auto linked_with = [&](std::vector<Source> link) { return build(caller(), {.link = std::move(link)}); };
    const Source good = text(callee("7"), "good");
    EXPECT_THAT(linked_with({text("", "empty")}), fails_with(mentions("cannot link snippet with empty", "given")));
    EXPECT_EQ(entries(), 2U);
    EXPECT_THAT(linked_with({good, text(callee("8"), "other")}), fails_with(mentions("cannot link", "defined")));
    EXPECT_THAT(linked_with({text("\nnonsense x;", "bad")}), fails_with(mentions("cannot build bad", 2)));
    EXPECT_THAT(linked_with({is_cuda() ? Source::opencl("", "alien") : Source::cuda("", "alien")}),
                fails_with(mentions("cannot link", "alien")));
    EXPECT_THAT(linked_with({good}), misses_with(7));
    EXPECT_THAT(linked_with({text(callee("sizeof __DATE__"), "dated")}), bypasses_with(12));
}

TEST_P(Linking, AKernelIsCheckedAgainstTheTypesOfItsOwnSource) {
    if (is_architecture(target))
        GTEST_SKIP() << "it needs a GPU";
    const auto source = [&](const std::string &members, const std::string &kernel, const std::string &rest) {
        const std::string twice = is_cuda() ? "__device__ int twice(int x)" : "int twice(int x)";
        return text(respell("typedef struct { " + members + " } P;\n" + twice + rest + "\n__kernel void idle_" +
                                kernel + "(void) {}\n__kernel void " + kernel +
                                "(__global int *out, P p) { *out = twice(p.second); }\n",
                            language),
                    kernel);
    };
    const Queue queue{Context(target)};
    const Program program = build_async(queue.context(), source("int second; float first;", "swapped", ";"),
                                        {.cache_folder = job.options.cache_folder,
                                         .link = {source("float first; int second;", "fitting", " { return 2 * x; }")}})
                                .get();
    EXPECT_EQ(program.kernels().size(), 4U);
    const Array<int> out{queue, 1};
    program.kernel("fitting")(queue, {.global = 1}, out.buffer(), Pair{0.5F, 21});
    EXPECT_EQ(out.to_host(queue)[0], 42);
    EXPECT_THAT(refusal([&] { program.kernel("swapped")(queue, {.global = 1}, out.buffer(), Pair{}); }),
                mentions("first"));
}

TEST_P(Linking, ArithmeticIsThatOfTheWholeProgram) {
    if (is_architecture(target))
        GTEST_SKIP() << "it needs a GPU";
    const std::string kernel = "LINKED_FUNCTION void work(GLOBAL_MEM float *x);\n"
                               "KERNEL void k(GLOBAL_MEM float *x) { work(x); }\n";
    const std::string work = "LINKED_FUNCTION void work(GLOBAL_MEM float *x) { x[0] /= x[1]; x[2] *= x[3]; }\n";
    const Queue queue{Context(target)};
    const auto results = [&](const std::string &main, std::vector<Source> link) {
        const Program program{
            queue.context(),
            Source::portable(main),
            {.options = {is_cuda() ? "--ftz=true" : "-cl-denorms-are-zero"}, .link = std::move(link)}};
        const Array<float> x{queue, std::vector{21.0F, 7.0F, 1e-30F, 1e-10F}};
        program.kernel("k")(queue, {.global = 1}, x.buffer());
        return x.to_host(queue);
    };
    EXPECT_EQ(results(kernel, {Source::portable(work)}),
              results("#define LINKED_FUNCTION FUNCTION\n" + kernel + work, {}));
}

class CudaLinking : public Linking {};
INSTANTIATE_TEST_SUITE_P(, CudaLinking, testing::ValuesIn(cuda_targets()), device_test_name);

TEST_P(CudaLinking, ABundleServesWithNoCompiler) {
    // The scan's first guess about this macro is wrong, so the source's key is that of a later scan.
    write_project("#include <math_constants.h>\n#ifdef CUDART_PI_F\n#include \"value.h\"\n#endif\n");
    const std::string bundle = scratch.path("linked.bundle");
    const std::string architecture = is_architecture(target) ? target : choose_devices(target).at(0).info().target;
    Bundle::compile({Source::file(job.file, language)}, {architecture},
                    {.cache_mode = CacheMode::off, .link = job.options.link})
        .save(bundle);
    const Variables bare{{"HOTKERN_NVRTC", "none"}, {"HOTKERN_BUNDLES", bundle}};
    EXPECT_THAT(run_in_new_process(job, bare), hits_with(1));
    write_value("project/value.h", 2);
    EXPECT_THAT(run_in_new_process(job, bare), fails_with(mentions("no bundle has it")));
}

TEST_P(CudaLinking, WhatNvJitLinkLetsPassIsRefused) {
    const std::string needs_variable = "extern __device__ int absent;\n__global__ void k(int *o) { *o = absent; }";
    const Source good = text(callee("7"), "good");
    for (const bool lto : {true, false}) {
        EXPECT_THAT(build(needs_variable, {.link = {good}, .lto = lto}), fails_with(mentions("error", "absent")));
        EXPECT_THAT(build(caller(), {.link = {good, good}, .lto = lto}), fails_with(mentions("defined")));
        EXPECT_THAT(build(caller(), {.link = {good}, .lto = lto}), misses_with(7));
    }
    for (const char *option : {"-rdc=true", "--device-c", "-dlto", "-ewp"}) {
        EXPECT_THAT(build(caller(), {.options = {option}}), fails_with(mentions("given()"))) << option;
        EXPECT_THAT(build(caller() + callee("3"), {.options = {option}}), misses_with(3)) << option;
    }
    EXPECT_THAT(build(caller(), {.options = {"-G"}, .link = {good}}), misses_with(7));
}

TEST_P(CudaLinking, TheDeviceRuntimeJoinsAProgramThatLaunchesKernels) {
    const Outcome outcome =
        build("__global__ void child(int *out);\n"
              "__global__ void parent(int *out) { child<<<1, 1>>>(out); }",
              {.link = {text(callee("5") + "__global__ void child(int *out) { *out = given(); }", "c")}});
    EXPECT_THAT(outcome, misses_with(5));
}

TEST_P(CudaLinking, ReadyObjectsAreInputsByTheirContent) {
    const auto ptx_with = [&](int value) {
        return ".version 7.0\n.target sm_75\n.address_size 64\n.visible .global .align 4 .u32 marked[2] = {" +
               std::to_string(value_marker) + ", " + std::to_string(value) +
               "};\n.visible .func (.param .b32 r) _Z5givenv() {\n.reg .b32 x; ld.global.u32 x, [marked+4];\n"
               "st.param.b32 [r], x; ret; }\n.visible .entry _Z4idlePKfs(.param .u64 a, .param .u16 b) { ret; }\n";
    };
    write_bytes(job.file, caller());
    job.options.link = {Source::file(scratch.write("given.ptx", ptx_with(1)))};
    EXPECT_THAT(run_twice(), misses_with(1));
    EXPECT_THAT(run_twice(), hits_with(1));
    scratch.write("given.ptx", ptx_with(2));
    const Outcome changed = run_twice();
    EXPECT_THAT(changed, misses_with(2));
    EXPECT_THAT(changed.reason, mentions("given.ptx changed"));

    const Artifact linked = compile(Source::cuda(caller()), {.target = "sm_90", .link = {Source::object(ptx_with(3))}});
    ASSERT_EQ(linked.signatures().size(), 2U);
    EXPECT_THAT(to_string(linked.signatures()[1]), mentions("idle(", "float", "short"));

    // The symbol of an extern "C" kernel has no types, so a source declares it.
    const Source plain = Source::object(ptx_with(3) + ".visible .entry plain(.param .u64 a, .param .u32 b) { ret; }\n");
    const auto declared_as = [&](const std::string &parameters) {
        return compile(Source::cuda("extern \"C\" __global__ void plain(" + parameters + ");"),
                       {.target = "sm_90", .link = {plain}});
    };
    EXPECT_EQ(to_string(declared_as("float *x, int n").signatures().at(0)), "plain(float *x, int n)");
    EXPECT_THAT(refusal<BuildError>([&] { declared_as("float *x, long n"); }), mentions("plain", "other parameters"));

    const auto refuses = [&](std::string_view bytes, const char *why) {
        EXPECT_THAT(build(caller(), {.link = {Source::object(std::string(bytes), "x.o")}}),
                    fails_with(mentions("x.o", why)));
    };
    refuses("", "none of");
    refuses("not PTX, for all its .version and .target", "must have code for sm_");
    refuses(linked.binary(), "linked already");
    refuses(linked.binary().substr(0, 900), "cut short");
    EXPECT_THAT(refusal<BuildError>([] { compile(Source::object("x"), {.target = "sm_90"}); }), mentions("link"));
}

TEST_P(CudaLinking, TheLinkInlinesAndKeepsTheRulesOfArithmetic) {
    const auto ptx_for = [&](std::vector<std::string> options, bool fast_math = false) {
        const Artifact artifact = compile(
            Source::cuda("__device__ float f(float *);\ntemplate <int> __global__ void k(float *o) { *o = f(o); }"),
            {.options = std::move(options),
             .fast_math = fast_math,
             .instances = {"k<3>"},
             .target = "compute_80",
             .link = {Source::cuda("__device__ float f(float *o) { return o[0] * o[1] + o[2] / o[3]; }")}});
        EXPECT_EQ(artifact.signatures().at(0).name, "k<3>");
        return std::string(artifact.binary());
    };
    EXPECT_THAT(ptx_for({}), testing::AllOf(mentions("fma.rn.f32", "div.rn.f32"), testing::Not(mentions("call"))));
    EXPECT_THAT(ptx_for({"--fmad=false", "--ftz=true"}), mentions("mul.rn.ftz.f32", "div.rn.ftz.f32"));
    EXPECT_THAT(ptx_for({}, true), mentions("div.approx.ftz.f32"));
    EXPECT_THAT(ptx_for({"--prec-div=true"}, true), mentions("div.rn.ftz.f32"));
}

} // namespace
} // namespace hotkern::test
