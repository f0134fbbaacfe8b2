// nvcc as the compiler.

#include "fixture.hpp"

#include <hotkern/async.hpp>
#include <hotkern/bundle.hpp>

#include <filesystem>

namespace hotkern::test {
namespace {

namespace fs = std::filesystem;

struct Span {
    int begin;
    short length;
};
HOTKERN_STRUCT(Span, begin, length);

class Nvcc : public BuildTest {
protected:
    void SetUp() override {
        job.options.compiler = "nvcc";
        const std::string refused = build_here("sm_91", Source::cuda(""), job.options).error;
        const std::size_t end = refused.find(" cannot compile for sm_91. Its targets are ");
        if (end == std::string::npos)
            GTEST_SKIP() << refused;
        nvcc = refused.substr(refused.find('/'), end - refused.find('/'));
    }

    std::string write_script(const std::string &name, const std::string &commands) const {
        std::string path = scratch.write(name, "#!/bin/sh\n" + commands + "\n");
        fs::permissions(path, fs::perms::owner_all);
        return path;
    }

    /// The real toolkit through links, with a profile of its own and a script before nvcc that notes each start.
    std::string make_toolkit() const {
        const fs::path real = nvcc.parent_path().parent_path();
        fs::create_directories(scratch.path("toolkit/tools"));
        for (const fs::directory_entry &entry : fs::directory_iterator(real))
            if (entry.path().filename() != "bin" && entry.path().filename() != "tools")
                fs::create_symlink(entry, fs::path(scratch.path("toolkit")) / entry.path().filename());
        for (const char *tool : {"nvcc", "ptxas"})
            fs::create_symlink(real / "bin" / tool, scratch.path("toolkit/tools/") + tool);
        fs::copy_file(real / "bin/nvcc.profile", scratch.path("toolkit/tools/nvcc.profile"));
        write_script("toolkit/bin/nvcc", "echo >>" + scratch.write("starts", "") + "\nexec " +
                                             scratch.path("toolkit/tools/nvcc") + " \"$@\"");
        return scratch.path("toolkit");
    }

    fs::path nvcc;
};
INSTANTIATE_TEST_SUITE_P(, Nvcc, testing::ValuesIn(cuda_targets()), device_test_name);

TEST_P(Nvcc, BuildsAFileWithHostCodeAndAHitStartsNothing) {
    write_value("project/value.h", 5);
    write_bytes(job.file,
                "#include <cstdio>\n#include <unistd.h>\n#include \"value.h\"\n" + kernel("VALUE + sizeof TEXT") +
                    "int main() { int *p; cudaMalloc(&p, 4); value<<<1, 1>>>(p); printf(\"%d\", getpid()); }\n");
    job.options.defines = {{"TEXT", "\"$(echo),`a`\""}};
    const Variables own{{"HOTKERN_NVCC", make_toolkit()}};
    EXPECT_THAT(run_in_new_process(job, own), misses_with(5 + 12));
    EXPECT_NE(read_bytes(scratch.path("starts")), "");
    scratch.write("starts", "");
    const Outcome hit = run_in_new_process(job, own);
    EXPECT_THAT(hit, hits_with(5 + 12));
    EXPECT_EQ(read_bytes(scratch.path("starts")), "");
    EXPECT_FALSE(hit.loaded_nvrtc);

    const std::string profile = scratch.path("toolkit/tools/nvcc.profile");
    write_bytes(profile, read_bytes(profile) + "\nPTXAS_FLAGS += -O1\n");
    EXPECT_THAT(run_in_new_process(job, own).reason, mentions("nvcc.profile changed"));
}

TEST_P(Nvcc, NothingThatItReadsOrRunsGoesStale) {
    write_main("#include <lib/value.h>\n#if __has_include(<extra.h>)\n#endif\n");
    const std::string header = write_value("sys tem/lib/value.h", 1);
    scratch.write("ahead/other.h", "");
    const std::string host = write_script("host/g++", "exec g++ \"$@\"");
    job.options.options = {"-ccbin", host};
    Variables variables{{"CPLUS_INCLUDE_PATH", scratch.path("ahead") + ":" + scratch.path("sys tem")}};
    EXPECT_THAT(run_in_new_process(job, variables), misses_with(1));

    variables["HOTKERN_CACHE"] = "require"; // which tells why it misses, and compiles nothing
    const auto expect_miss_while = [&](const std::string &path, const std::string &content, const char *why) {
        const std::optional<std::string> before = fs::exists(path) ? std::optional(read_bytes(path)) : std::nullopt;
        fs::create_directories(fs::path(path).parent_path());
        write_bytes(path, content);
        EXPECT_THAT(run_in_new_process(job, variables), fails_with(mentions(why)));
        before ? write_bytes(path, *before) : void(fs::remove(path));
    };
    expect_miss_while(header, "#define VALUE 2\n", "lib/value.h changed");
    expect_miss_while(host, read_bytes(host) + "# newer\n", "host/g++ changed");
    expect_miss_while(scratch.path("sys tem/extra.h"), "", "extra.h was added");
    expect_miss_while(scratch.path("ahead/math.h"), "", "ahead/math.h was added");
    EXPECT_THAT(run_in_new_process(job, variables), hits_with(1));
    for (const char *name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "PTXAS_FLAGS", "NVCC_CCBIN", "CPATH"}) {
        Variables changed = variables;
        changed[name] = "-O1";
        EXPECT_THAT(run_in_new_process(job, changed), fails_with(mentions(name)));
    }

    variables.erase("HOTKERN_CACHE");
    variables["HOTKERN_WORKERS"] = "always";
    write_value("ahead/lib/value.h", 3);
    const Outcome shadowed = run_in_new_process(job, variables);
    EXPECT_THAT(shadowed, misses_with(3));
    EXPECT_THAT(shadowed.reason, mentions("ahead/lib was added"));
    EXPECT_THAT(run_in_new_process(job, variables), hits_with(3));

    // A link's hit reads no object, and must notice all the same.
    job.options.options = {"-rdc=true"};
    EXPECT_THAT(run_in_new_process(job, variables), misses_with(3));
    write_value("ahead/lib/value.h", 4);
    variables["HOTKERN_CACHE"] = "require";
    EXPECT_THAT(run_in_new_process(job, variables), fails_with(mentions("lib/value.h changed")));
}

TEST_P(Nvcc, VariablesMayChangeBetweenBuilds) {
    const auto with_flags = [&](const char *flags) {
        const ScopedVariable variable("NVCC_PREPEND_FLAGS", flags);
        return build(kernel(), job.options);
    };
    EXPECT_THAT(with_flags("-DVALUE=1"), misses_with(1));
    EXPECT_THAT(with_flags(("-include " + write_value("forced.h", 2)).c_str()), bypasses_with(2));
    EXPECT_THAT(with_flags("-DVALUE=1"), hits_with(1));
}

TEST_P(Nvcc, BuildsAPortableSource) {
    const Source source = Source::portable("__device__ int marked[2] = {" + std::to_string(value_marker) + R"(, 8};
        KERNEL void value(GLOBAL_MEM int *out) {
            const float4 v = fabs(make_float4(1, -2, 3, 4)) * 2.0f;
            const int64_t wide = abs((int64_t)v.y - 8);
            atomic_add(out, clamp(marked[1] - 4, 0, INT_MAX) + (int)wide + (M_PI < 3));
        })");
    EXPECT_THAT(build_here(target, source, job.options),
                testing::AllOf(misses_with(8), testing::Field(&Outcome::log, "")));
}

TEST_P(Nvcc, BuildsEigen) {
    job.options.include_folders = {"/usr/include/eigen3"};
    if (!fs::exists(job.options.include_folders[0]))
        GTEST_SKIP() << "libeigen3-dev is not installed";
    write_bytes(job.file, "#include <Eigen/Core>\n__device__ int marked[2] = {" + std::to_string(value_marker) +
                              ", 32};\n__global__ void value(int *out) {\n"
                              "    *out = Eigen::Vector3i(1, 2, 3).dot(Eigen::Vector3i(4, 5, marked[1] - 26));\n}\n");
    EXPECT_THAT(run_in_new_process(job), misses_with(32));
    EXPECT_THAT(run_in_new_process(job), hits_with(32));
}

TEST_P(Nvcc, KernelsHaveTheirSignaturesAndStructsAreChecked) {
    const Source source = Source::cuda(R"(
        struct Span { int begin; short length; };
        struct Odd { short length; int begin; };
        template <class S, int N> __global__ void ends(int *out, S span) { *out = span.begin + N * span.length; }
        static __global__ void hidden(const float2 *points, size_t count) {}
        void host(int *p) { hidden<<<1, 1>>>(0, 0); ends<Odd, 1><<<1, 1>>>(p, {}); })");
    job.options.instances = {"ends<Span, 2>"};
    job.options.target = is_architecture(target) ? target : choose_devices(target).at(0).info().target;
    const Artifact artifact = compile_async(source, job.options).get();
    std::vector<std::string> signatures;
    for (const Signature &signature : artifact.signatures())
        signatures.push_back(to_string(signature));
    EXPECT_THAT(signatures, testing::UnorderedElementsAre("hidden(const float2 *points, unsigned long count)",
                                                          "ends<Odd, 1>(int *out, Odd span)",
                                                          "ends<Span, 2>(int *out, Span span)"));
    EXPECT_EQ(artifact.binary().find("__hotkern"), std::string_view::npos) << "the reflection leaves no code";
    if (is_architecture(target))
        return;
    const Queue queue{Context(target)};
    const Program program{queue.context(), source, job.options};
    const Array<int> out{queue, 1};
    program.kernel("ends<Span, 2>")(queue, {.global = 1}, out.buffer(), Span{40, 1});
    EXPECT_EQ(out.to_host(queue)[0], 42);
    EXPECT_THAT(refusal([&] { program.kernel("ends<Odd, 1>")(queue, {.global = 1}, out.buffer(), Span{}); }),
                mentions("begin"));
}

TEST_P(Nvcc, ItsBundlesServeWithoutItAndOnlyWhereItIsAskedFor) {
    write_main("", "9");
    const std::string bundle = scratch.path("nvcc.bundle");
    Bundle::compile({Source::file(job.file, language)}, {"compute_75", "sm_90"},
                    {.cache_mode = CacheMode::off, .compiler = "nvcc"})
        .save(bundle);
    const Variables bare{{"HOTKERN_NVCC", "none"}, {"HOTKERN_NVRTC", "none"}, {"HOTKERN_BUNDLES", bundle}};
    EXPECT_THAT(run_in_new_process(job, bare), hits_with(9));
    EXPECT_THAT(run_in_new_process(job, {{"HOTKERN_NVCC", "none"}}), fails_with(mentions("HOTKERN_NVCC=none")));
    job.options.compiler = "nvrtc";
    EXPECT_THAT(run_in_new_process(job, bare), fails_with(mentions("no bundle has it")));
}

TEST_P(Nvcc, ErrorsHaveTheUsersLinesAndNoneOfItsSteps) {
    const auto error_of = [&](const std::string &text, std::vector<std::string> options = {}) {
        const std::string error = build(text, {.options = std::move(options), .compiler = "nvcc"}).error;
        EXPECT_THAT(error, testing::Not(testing::AnyOf(mentions("hotkern"), mentions("#$"), mentions("COLLECT"))));
        return error;
    };
    EXPECT_THAT(error_of("\n__global__ void k() { nonsense; }"), mentions("snippet:2", "nonsense"));
    EXPECT_THAT(error_of("\n\n#include <no_such_header.h>"), mentions("snippet:3", "no_such_header.h"));
    EXPECT_THAT(error_of("", {"--no-such-option"}), mentions("--no-such-option"));
    EXPECT_THAT(error_of("", {"-Xcompiler", "-Wall;true"}), mentions("shell"));
    EXPECT_THAT(build("", {.compiler = "clang"}), fails_with(mentions("clang", "nvrtc", "nvcc")));
}

TEST_P(Nvcc, LinksIntoPtxWhateverABuildSystemsGencodesSay) {
    const Source caller = Source::cuda("__device__ int given();\n__global__ void k(int *out) { *out = given(); }");
    for (const char *compiler : {"nvcc", "nvrtc"}) {
        BuildOptions options{
            .options = {"-gencode arch=compute_90a,code=sm_90a", "-gencode=arch=compute_80,code=sm_80"}};
        options.target = "compute_90";
        options.compiler = compiler;
        options.link = {Source::cuda("__device__ int given() { return 86420; }", "given.cu")};
        EXPECT_THAT(std::string(compile(caller, options).binary()), mentions(".target sm_90a", "86420")) << compiler;
    }
}

TEST_P(Nvcc, WhatItMadeAheadOfTimeCanBeLinked) {
    const std::string function =
        scratch.write("given.cu", "__device__ int marked[2] = {" + std::to_string(value_marker) +
                                      ", 6};\n__device__ int given() { return marked[1]; }\n");
    const std::string caller = "__device__ int given();\n__global__ void value(int *out) { *out = given(); }";
    const std::string architecture = is_architecture(target) ? target : choose_devices(target).at(0).info().target;
    for (const auto &[name, flags] : {std::pair{"given.ltoir", "-ltoir"}, {"given.o", "-dc"}}) {
        const std::string object = scratch.path(name);
        ASSERT_EQ(run({nvcc, flags, "-dlto", "-arch=" + architecture, function, "-o", object}).status, 0);
        EXPECT_THAT(build(caller, {.link = {Source::file(object)}}), misses_with(6)) << name;
        EXPECT_THAT(build(caller, {.link = {Source::file(object)}, .lto = false}), testing::Field(&Outcome::error, ""));
    }
}

} // namespace
} // namespace hotkern::test
