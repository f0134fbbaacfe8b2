#include "cli.hpp"

namespace hotkern::test {
namespace {

using testing::HasSubstr;

class BuildCommand : public testing::Test {
protected:
    Finished build(Words words, Variables variables = {}) const {
        words.insert(words.begin(), "build");
        variables.insert({{"HOTKERN_CACHE_DIR", scratch.path("cache")}, {"HOTKERN_DEVICE", {}}});
        return run_hotkern(words, variables, scratch.root());
    }

    Scratch scratch;
};

TEST_F(BuildCommand, MissesThenHitsAndFollowsItsFlags) {
    scratch.write("my include/value.h", "#define VALUE 1\n");
    scratch.write("a.txt", "#include <value.h>\n#if ONE != 1 || SUM(2, 3) != 5 || RAW != 7\n#error wrong\n#endif\n"
                           "__kernel void set(__global int *out) { *out = VALUE; }");
    const Words words{"-I",    "my include", "-DONE",  "-D",    "SUM(a,b)=a + b", "--option=-DRAW=7",
                      "a.txt", "--language", "opencl", "--json"};
    const Finished cold = build(words);
    ASSERT_EQ(cold.status, 0) << cold.err;
    const nlohmann::json first = json_lines(cold).at(0);
    const nlohmann::json second = json_lines(build(words)).at(0);
    EXPECT_EQ(first.at("file"), "a.txt");
    EXPECT_EQ(first.at("cache"), "miss");
    EXPECT_NE(first.at("reason"), "");
    EXPECT_EQ(second.at("cache"), "hit");
    EXPECT_EQ(second.at("key"), first.at("key"));
    EXPECT_GT(second.at("build_ms"), 0);

    Words fast = words;
    fast.emplace_back("--fast-math");
    EXPECT_EQ(build(fast, {{"HOTKERN_CACHE", "require"}}).status, 1);
    scratch.write("my include/value.h", "#define VALUE 2\n");
    EXPECT_THAT(json_lines(build(words)).at(0).at("reason").get<std::string>(), HasSubstr("value.h"));
}

TEST_F(BuildCommand, KeepsTheFilesOrderAndGoesOnAfterAFailure) {
    scratch.write("first.cl", "__kernel void first(__global int *out) { *out = 1; }");
    scratch.write("broken.cl", "__kernel void broken() {\n    oops;\n}");
    scratch.write("last.cl", "__kernel void last(__global int *out) { *out = 2; }");
    const Words files{"first.cl", "broken.cl", "absent\xe9.cl", "notes.txt", "last.cl"};
    for (const char *jobs : {"-j3", "-j1"}) {
        Words words = files;
        words.insert(words.end(), {jobs, "--json"});
        const Finished finished = build(words);
        EXPECT_TRUE(fails_with(finished, 1, "broken.cl:2"));
        const std::vector<nlohmann::json> lines = json_lines(finished);
        ASSERT_EQ(lines.size(), files.size());
        EXPECT_EQ(lines[0].at("file"), "first.cl");
        EXPECT_THAT(lines[1].at("error").get<std::string>(), HasSubstr("oops"));
        EXPECT_EQ(lines[2].at("file"), "absent\uFFFD.cl");
        EXPECT_THAT(lines[3].at("error").get<std::string>(), HasSubstr("--language"));
        EXPECT_EQ(lines[4].at("file"), "last.cl");
        EXPECT_EQ(lines[4].at("cache"), jobs == std::string("-j3") ? "miss" : "hit");
    }
}

TEST_F(BuildCommand, BadSourcesGiveStatusOneAndTheirCause) {
    scratch.write("cycle.cl", "#include \"ping.h\"\n");
    scratch.write("ping.h", "#include \"pong.h\"\n");
    scratch.write("pong.h", "#include \"ping.h\"\n");
    scratch.write("lost.cl", "\n#include \"lost.h\"\n");
    scratch.write("folder.cl/file", "");
    scratch.write("deep.cl", "#include \"0.h\"\n");
    for (int depth = 0; depth < 210; ++depth)
        scratch.write(std::to_string(depth) + ".h", "#include \"" + std::to_string(depth + 1) + ".h\"\n");
    scratch.write("huge.cl", std::string((std::size_t{64} << 20U) + 1, ' '));

    EXPECT_TRUE(fails_with(build({"absent.cl"}), 1, "absent.cl"));
    EXPECT_TRUE(fails_with(build({"folder.cl"}), 1, "folder.cl"));
    EXPECT_TRUE(fails_with(build({"cycle.cl"}), 1, "pong.h"));
    EXPECT_TRUE(fails_with(build({"lost.cl"}), 1, "lost.cl:2"));
    EXPECT_TRUE(fails_with(build({"deep.cl"}), 1, "200"));
    EXPECT_TRUE(fails_with(build({"huge.cl"}), 1, "64 MiB"));
}

TEST_F(BuildCommand, CompilesForSeveralTargetsWithNoGpu) {
    if (const std::string problem = status_of(Api::cuda).compiler_problem; !problem.empty())
        GTEST_SKIP() << problem;
    scratch.write("a.cu", "template <class T> __global__ void set(T *out) { *out = 1; }");
    const Variables no_gpu{{"CUDA_VISIBLE_DEVICES", "-1"}};
    const Finished finished =
        build({"a.cu", "--instance", "set<float>", "--target", "sm_80,sm_86", "--target", "sm_90", "--json"}, no_gpu);
    ASSERT_EQ(finished.status, 0) << finished.err;
    const std::vector<nlohmann::json> lines = json_lines(finished);
    ASSERT_EQ(lines.size(), 3);
    EXPECT_EQ(lines[1].at("target"), "sm_86");
    EXPECT_NE(lines[0].at("key"), lines[2].at("key"));
    EXPECT_THAT(build({"a.cu", "--instance", "set<float>", "--target", "sm_90"}, no_gpu).out,
                testing::StartsWith("a.cu for sm_90: hit"));
    EXPECT_TRUE(fails_with(build({"a.cu", "--target", "sm_1"}, no_gpu), 1, "sm_1"));
    EXPECT_TRUE(fails_with(build({"a.cu"}, no_gpu), 1, "--target sm_90"));
}

TEST_F(BuildCommand, GivesAPipedSourceToEveryTarget) {
    if (const std::string problem = status_of(Api::cuda).compiler_problem; !problem.empty())
        GTEST_SKIP() << problem;
    const char *script = "echo '#error piped' | \"$0\" build /dev/stdin --language cuda --target sm_80,sm_90 --json";
    const std::vector<nlohmann::json> lines = json_lines(
        run({"sh", "-c", script, sibling_program("hotkern")}, {{"HOTKERN_CACHE_DIR", scratch.path("cache")}}));
    ASSERT_EQ(lines.size(), 2);
    for (const nlohmann::json &line : lines)
        EXPECT_THAT(line.value("error", ""), HasSubstr("piped"));
}

} // namespace
} // namespace hotkern::test
