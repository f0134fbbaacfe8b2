#include "cli.hpp"

#include <filesystem>

namespace hotkern::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

constexpr const char *run_kernels = R"(
typedef struct { int count; float weight; } Item;

__kernel void saxpy(__global float *y, __global const float *x, float a, int n) {
    int i = get_global_id(0);
    if (i < n)
        y[i] += a * x[i];
}
__kernel void integers(__global long *signed_out, __global ulong *unsigned_out, long a, ulong b, uchar c) {
    signed_out[0] = a;
    unsigned_out[0] = b;
    unsigned_out[1] = c;
}
__kernel void vectors(__global float4 *out, __global float2 *pairs, float4 a, float2 b) {
    out[0] = a;
    pairs[0] = b;
}
__kernel void items(__global Item *out, Item item) { out[1] = item; }
__kernel void greet(int n) { printf("hello %d", n); }
__kernel void untouched(__global void *data) {}
)";

class RunCommand : public DeviceTest {
protected:
    RunCommand()
        : file(scratch.write(on_cuda() ? "kernels.cu" : "kernels.cl", respell(run_kernels, language_of(device)))) {}

    Finished launch(const std::string &kernel, Words words) const {
        if (words.at(0) != "--global" && words[0] != "--at-least" && words[0] != "--groups")
            words.insert(words.begin(), {"--global", "1"});
        words.insert(words.begin(), {"run", file, "--device", info.id, "--kernel", kernel});
        return run_hotkern(words, {}, scratch.root());
    }

    json printed(const std::string &kernel, Words words) const {
        words.emplace_back("--json");
        const Finished finished = launch(kernel, words);
        EXPECT_EQ(finished.status, 0) << finished.err;
        return json_lines(finished).at(0).at("printed");
    }

    Scratch scratch;
    std::string file;
};
HOTKERN_TEST_ON_EVERY_DEVICE(RunCommand);

TEST_P(RunCommand, PrintsValuesAndThenHits) {
    const Finished text = launch("saxpy", {"--global", "4", "--print", "0", "f32:4", "f32:4:iota", "-.5", "4"});
    EXPECT_EQ(text.out, "0 -0.5 -1 -1.5\n") << text.err;

    const json line = json_lines(launch("saxpy", {"--global", "4", "f32:4", "f32:4:iota", "2", "3", "--print", "1",
                                                  "--print", "0", "--json"}))
                          .at(0);
    EXPECT_EQ(line.at("file"), file);
    EXPECT_EQ(line.at("cache"), "hit");
    EXPECT_EQ(line.at("key").get<std::string>().size(), 32);
    EXPECT_GT(line.at("build_ms"), 0);
    EXPECT_GT(line.at("run_ms"), 0);
    EXPECT_EQ(line.at("printed"), json::parse("[[0, 1, 2, 3], [0, 2, 4, 0]]"));
}

TEST_P(RunCommand, TakesRoundedUpSizesAndCountsOfGroups) {
    const json expected = json::parse("[[0, 1, 2]]");
    EXPECT_EQ(printed("saxpy", {"--at-least", "3", "--local", "2", "--print", "0", "f32:3", "f32:3:iota", "1", "3"}),
              expected);
    EXPECT_EQ(printed("saxpy", {"--groups", "2", "--local", "2", "--print", "0", "f32:3", "f32:3:iota", "1", "3"}),
              expected);
    EXPECT_EQ(printed("saxpy", {"--global", "0", "--print", "0", "f32:0", "null", "1", "0"}), json::parse("[[]]"));
}

TEST_P(RunCommand, KeepsAKernelsPrintfOutOfTheJson) {
    EXPECT_EQ(launch("greet", {"7"}).out, "hello 7");
    const Finished finished = launch("greet", {"7", "--json"});
    EXPECT_EQ(json_lines(finished).at(0).at("kernel"), "greet");
    EXPECT_THAT(finished.err, HasSubstr("hello 7"));
}

TEST_P(RunCommand, AnEmptyOptionTakesNoOtherWord) {
    EXPECT_EQ(printed("saxpy", {"--option=", "--print", "0", "f32:1", "f32:1", "1", "1"}), json::parse("[[0]]"));
}

TEST_P(RunCommand, NumbersArriveAndPrintExactly) {
    EXPECT_EQ(printed("integers", {"--print", "0", "--print", "1", "i64:1", "u64:2", "-9223372036854775808",
                                   "18446744073709551615", "0xff"})
                  .dump(),
              "[[-9223372036854775808],[18446744073709551615,255]]");
    EXPECT_EQ(printed("vectors", {"--print", "0", "--print", "1", "f32:4", "c64:1", "-inf,nan,inf,0.1", "1e-3-2j"}),
              json({{"-inf", "nan", "inf", double(0.1F)}, {{double(1e-3F), -2.0}}}));
    EXPECT_EQ(launch("vectors", {"--print", "1", "--print", "2", "f32:4", "c64:1", "0.1,2,3,4", "-1,2"}).out,
              "-1+2j\n0.1 2 3 4\n");
}

TEST_P(RunCommand, MakesEveryElementType) {
    for (const std::string type : {"i8", "u16", "i32", "u64", "f16", "f64"})
        EXPECT_EQ(printed("untouched", {"--print", "0", type + ":3:iota"}), json::parse("[[0, 1, 2]]")) << type;
    EXPECT_EQ(printed("untouched", {"--print", "0", "c128:2:iota"}), json::parse("[[[0, 0], [1, 0]]]"));
}

TEST_P(RunCommand, RandomBuffersRepeatButDifferFromEachOther) {
    const Words words{"--print", "0", "--print", "1", "f32:64:random", "f32:64:random", "0", "0"};
    const json first = printed("saxpy", words);
    EXPECT_EQ(first, printed("saxpy", words));
    EXPECT_NE(first[0], first[1]);
    EXPECT_THAT(first[0].get<std::vector<double>>(), testing::Each(testing::AllOf(testing::Ge(0), testing::Lt(1))));
}

TEST_P(RunCommand, BuffersFillStructs) {
    EXPECT_EQ(printed("items", {"--print", "0", "i32:4", "i32:2:iota"}), json::parse("[[0, 0, 0, 1]]"));
    EXPECT_TRUE(fails_with(launch("items", {"i32:3", "i32:2"}), 1, "not a whole number of elements"));
    EXPECT_TRUE(fails_with(launch("items", {"i32:4", "i32:3"}), 1, "it has 12 bytes"));
    EXPECT_TRUE(fails_with(launch("items", {"c64:2", "i32:2"}), 1, "complex<float> is laid out differently"));
    EXPECT_TRUE(fails_with(launch("items", {"i32:4", "1,2,3"}), 1, "takes no list of numbers"));
}

TEST_P(RunCommand, SavesTheShapeAndTypeThatItRead) {
    const std::string big_endian_columns{0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6};
    scratch.write("a.npy", npy_bytes(npy_dictionary(">i2", "(2, 3)", true), big_endian_columns));
    EXPECT_EQ(printed("untouched", {"a.npy", "--print", "0", "--save", "0=a.npy"}),
              json::parse("[[1, 2, 3, 4, 5, 6]]"));
    const std::string saved = read_bytes(scratch.path("a.npy"));
    EXPECT_THAT(saved, HasSubstr("{'descr': '<i2', 'fortran_order': False, 'shape': (2, 3), }"));
    EXPECT_EQ(saved.substr(128), bytes_of<std::int16_t>({1, 2, 3, 4, 5, 6}));

    std::filesystem::create_symlink("a.npy", scratch.path("link.npy"));
    EXPECT_EQ(launch("saxpy", {"--global", "2", "--save", "0=link.npy", "f32:2", "f32:2:iota", "3", "2"}).status, 0);
    EXPECT_EQ(read_bytes(scratch.path("a.npy")).substr(128), bytes_of<float>({0, 3}));
}

TEST_P(RunCommand, AFailureLeavesTheOldFileWhole) {
    const std::string old = scratch.write("out/old.npy", "\x93NUMPY, precious");
    EXPECT_EQ(launch("saxpy", {"--save", "0=" + old, "f32:1"}).status, 1);
    EXPECT_TRUE(fails_with(launch("untouched", {"--save", "0=absent/a.npy", "u8:1"}), 1, "cannot write absent/a.npy"));

    const Finished past_the_size_limit =
        run({"sh", "-c", "trap '' XFSZ; ulimit -f 8192; exec \"$@\"", "sh", sibling_program("hotkern"), "run", file,
             "--device", info.id, "--kernel", "untouched", "--global", "1", "--save", "0=" + old, "u8:10000000"});
    EXPECT_TRUE(fails_with(past_the_size_limit, 1, "cannot write " + old));
    EXPECT_EQ(read_bytes(old), "\x93NUMPY, precious");
    EXPECT_THAT(files_under(scratch.path("out")), testing::SizeIs(1));
}

TEST_P(RunCommand, SavingLosesNoFileAndNoArray) {
    const std::string source = read_bytes(file);
    std::filesystem::create_symlink(file, scratch.path("link.npy"));
    for (const std::string &target : {file, std::string("link.npy")})
        EXPECT_TRUE(fails_with(launch("untouched", {"--save", "0=" + target, "u8:1"}), 2, "is not a .npy file"));
    EXPECT_EQ(read_bytes(file), source);
    EXPECT_TRUE(fails_with(launch("saxpy", {"--save", "0=y.npy", "--save", "1=./y.npy", "f32:1", "f32:1", "3", "1"}), 2,
                           "its own file"));
}

TEST_P(RunCommand, RefusesArgumentsThatDoNotFit) {
    scratch.write("cut.npy", npy_bytes(npy_dictionary("<f4", "(4,)"), "abcd"));
    const std::tuple<const char *, Words, const char *> cases[] = {
        {"absent", {"1"}, "absent"},
        {"saxpy", {"f32:1", "f32:1", "1"}, "saxpy"},
        {"saxpy", {"f32:1", "f32:1", "1", "1", "1"}, "saxpy"},
        {"saxpy", {"f64:1", "f32:1", "1", "1"}, "double"},
        {"saxpy", {"1", "f32:1", "1", "1"}, "float *y"},
        {"saxpy", {"f32:1", "f32:1", "f32:1", "1"}, "'a' is float"},
        {"saxpy", {"f32:1", "f32:1", "1", "1.0"}, "only an integer"},
        {"saxpy", {"f32:1", "f32:1", "1e39", "1"}, "out of range"},
        {"saxpy", {"f32:1", "f32:1", "1+2j", "1"}, "one real number"},
        {"saxpy", {"f32:9999999999999999999", "f32:1", "1", "1"}, "limit"},
        {"saxpy", {"cut.npy", "f32:1", "1", "1"}, "cut.npy: it is cut short"},
        {"saxpy", {"absent.npy", "f32:1", "1", "1"}, "cannot read absent.npy"},
        {"saxpy", {"--global", "3", "--local", "2", "f32:3", "f32:3", "1", "3"}, "local"},
        {"saxpy", {"--global", "1000000", "--local", "1000000", "f32:1", "f32:1", "1", "1"}, "1000000"},
        {"integers", {"i64:1", "u64:2", "0", "0", "256"}, "out of range"},
        {"integers", {"i64:1", "u64:2", "0", "-1", "0"}, "out of range"},
        {"integers", {"i64:1", "u64:2", "0", "18446744073709551616", "0"}, "in range"},
        {"vectors", {"i32:4", "c64:1", "1,2,3,4", "1,2"}, "float4"},
        {"vectors", {"f32:4", "c64:1", "1,2,3", "1,2"}, "4 numbers"},
    };
    for (const auto &[kernel, words, message] : cases)
        EXPECT_TRUE(fails_with(launch(kernel, words), 1, message));

    const json line = json_lines(launch("saxpy", {"f32:1", "--json"})).at(0);
    EXPECT_EQ(line.at("file"), file);
    EXPECT_THAT(line.at("error").get<std::string>(), HasSubstr("saxpy"));
}

TEST_P(RunCommand, NeedsAKernelsNameOnlyAmongSeveral) {
    EXPECT_TRUE(fails_with(run_hotkern({"run", file, "--device", info.id, "--global", "1"}), 2, "\n  saxpy(float *y"));

    const char *opencl = "__kernel void swap(__global int *data, __local int *near) { int i = get_local_id(0);"
                         "near[i] = data[i]; barrier(CLK_LOCAL_MEM_FENCE); data[i] = near[1 - i]; }";
    const char *cuda = "__global__ void swap(int *data) { extern __shared__ int near[]; int i = threadIdx.x;"
                       "near[i] = data[i]; __syncthreads(); data[i] = near[1 - i]; }";
    const std::string one = on_cuda() ? scratch.write("one.cu", cuda) : scratch.write("one.cl", opencl);
    // With no --device, the language chooses one.
    const Finished finished =
        run_hotkern({"run", one, "--global", "2", "--local", "2", "--print", "0", "i32:2:iota", "local:8"},
                    {{"HOTKERN_DEVICE", {}}});
    EXPECT_EQ(finished.out, "1 0\n") << finished.err;
}

TEST_P(RunCommand, BuildsTheTemplateInstanceThatItIsToRun) {
    if (!on_cuda())
        GTEST_SKIP() << "OpenCL C has no templates";
    file = scratch.write("set.cu", "template <class T, int N> __global__ void set(T *out) { *out = N; }");
    EXPECT_EQ(printed("set<short, 4>", {"--print", "0", "i16:1"}), json::parse("[[4]]"));
}

} // namespace
} // namespace hotkern::test
