// A program's variables, by name.

#include "fixture.hpp"

#include <hotkern/bundle.hpp>
#include <hotkern/configuration.hpp>

namespace hotkern::test {
namespace {

struct Setting {
    float gain;
    int shift;
};
HOTKERN_STRUCT(Setting, gain, shift);

struct SwappedSetting {
    int shift;
    float gain;
};
HOTKERN_STRUCT(SwappedSetting, shift, gain);

constexpr const char *variable_kernels = R"(
struct Setting { float gain; int shift; };
__constant__ Setting setting;
namespace tables { __constant__ int weights[2][3]; }
__constant__ const int fixed[2] = {5, 6};
static __device__ unsigned calls = 40;
__managed__ int managed;
__global__ void weigh(int *out, int i) {
    *out = setting.gain * tables::weights[1][i] + setting.shift + fixed[i];
    managed = ++calls;
}
__global__ void twice(unsigned *number) { *number *= 2; }
)";

class Variables : public ConformanceTest {
protected:
    void expect_typed(const Program &program) const {
        const Array<int> weights = program.variable<int>("tables::weights");
        EXPECT_EQ(weights.shape(), (Shape{2, 3}));
        weights.write(queue, Ints{0, 0, 0, 10, 20, 30});
        program.variable<Setting>("setting").fill(queue, {2, 100});
        Array<int> out = zeros(1);
        program.kernel("weigh")(queue, one, out, 1);
        EXPECT_THAT(out.to_host(queue), ElementsAre(146));
        EXPECT_EQ(to_string(program.variable("calls").type()), "uint");
        EXPECT_THAT(refusal([&] { program.variable<int>("calls"); }),
                    mentions("'calls'", "unsigned int", "not of int"));
        EXPECT_THAT(refusal([&] { weights.write(queue, Ints(5)); }), mentions(5, 6));
    }
};
HOTKERN_TEST_ON_EVERY_DEVICE(Variables);

TEST_P(Variables, AreReadAndWrittenAsArrays) {
    if (!on_cuda()) {
        EXPECT_THAT(refusal([&] { shared_program(basic_kernels).variable("table"); }),
                    mentions("table", "set_constant"));
        return;
    }
    cold_and_warm(variable_kernels, [&](const Program &program) {
        expect_typed(program);
        Array<unsigned> calls = program.variable<unsigned>("::calls");
        program.kernel("twice")(queue, one, calls);
        EXPECT_THAT(calls.to_host(queue), ElementsAre(82));
        EXPECT_THAT(program.variable<int>("managed").to_host(queue), ElementsAre(41));

        // A copy kernel does this write, and the next kernel must see it.
        program.variable<int>("tables::weights").view({Slice{}, 1}).copy_from(queue, Array<int>(queue, Ints{1, 7}));
        Array<int> out = zeros(1);
        program.kernel("weigh")(queue, one, out, 1);
        EXPECT_THAT(out.to_host(queue), ElementsAre(120));

        EXPECT_THAT(program.variable<int>("fixed").to_host(queue), ElementsAre(5, 6));
        EXPECT_THAT(refusal([&] { program.variable<int>("fixed").fill(queue, 0); }), mentions("read-only"));
        EXPECT_THAT(refusal([&] { program.variable<SwappedSetting>("setting"); }), mentions("shift", "offset"));
        EXPECT_THAT(refusal([&] { program.variable<double>("setting"); }), mentions("Setting", "double"));
        EXPECT_THAT(refusal([&] { program.variable("weights"); }), mentions("no variable", "tables::weights"));
    });
}

TEST_P(Variables, KeepTheirProgramAliveAndAreItsOwn) {
    if (!on_cuda())
        GTEST_SKIP() << "only CUDA has variables";
    const auto fresh = [&] { return Program(context, Source::cuda(variable_kernels)).variable<unsigned>("calls"); };
    const Array<unsigned> first = fresh();
    first.fill(queue, 1);
    EXPECT_THAT(fresh().to_host(queue), ElementsAre(40));
    EXPECT_THAT(first.to_host(queue), ElementsAre(1));
}

TEST_P(Variables, HaveTheirTypesInABundle) {
    if (!on_cuda())
        GTEST_SKIP() << "only CUDA has variables";
    const Source text = Source::cuda(std::string(variable_kernels) + "// for a bundle\n");
    const Configuration shipped{{.folder = use_private_cache() + "-empty", .mode = CacheMode::require}};
    shipped.use_bundle(Bundle::compile({text}, {info.target}));
    expect_typed(Program(context.with(shipped), text));
}

TEST_P(Variables, OfLinkedSourcesAreFound) {
    if (!on_cuda())
        GTEST_SKIP() << "only CUDA has variables";
    const Source library = Source::cuda(R"(
        struct Setting { float gain; int shift; };
        __constant__ Setting setting;
        static __device__ int bias = 3;
        __device__ int apply(int x) { return setting.gain * x + bias; })");
    const Source main = Source::cuda("__device__ int apply(int); __global__ void run(int *x) { *x = apply(*x); }");
    for (const bool lto : {true, false}) {
        BuildOptions options;
        options.link = {library};
        options.lto = lto;
        const Program program{context, main, options};
        program.variable<Setting>("setting").fill(queue, {4, 0});
        program.variable<int>("bias").fill(queue, 1);
        Array<int> x{queue, Ints{10}};
        program.kernel("run")(queue, one, x);
        EXPECT_THAT(x.to_host(queue), ElementsAre(41)) << lto;
    }
}

} // namespace
} // namespace hotkern::test
