#include "common/devices.hpp"
#include "common/files.hpp"
#include "common/messages.hpp"

#include <hotkern/multi.hpp>
#include <hotkern/static_kernel.hpp>

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

namespace hotkern::test {

namespace {

using testing::ElementsAre;

constexpr const char *several_text = R"(
KERNEL void number(GLOBAL_MEM int *out, int first, int factor) {
    out[get_global_id(0)] = (first + get_global_id(0)) * factor;
}
KERNEL void mix(GLOBAL_MEM uint *out, GLOBAL_MEM const uint *in) {
    const SIZE_T i = get_global_id(0) + 2;
    out[i] = in[i - 2] * 3 + in[i] + in[i + 2] * 7;
})";

std::vector<int> from_one(std::size_t size) {
    std::vector<int> numbers(size);
    std::iota(numbers.begin(), numbers.end(), 1);
    return numbers;
}

/// Steps that each read the neighbours' last one, with no wait on the host between them.
void expect_stencil_in_step(const MultiQueue &queues, const Program &program) {
    std::vector<unsigned> host(4096);
    std::generate(host.begin(), host.end(), std::mt19937(1));
    const Split split{.halo = 2, .periodic = true};
    MultiArray<unsigned> now{queues, host, split};
    MultiArray<unsigned> next{queues, host.size(), split};
    for (int step = 0; step < 100; ++step) {
        launch_each(program.kernel("mix"), queues, {.global = now.counts()}, next, std::as_const(now));
        next.exchange_halos(queues);
        std::swap(now, next);
    }
    for (int step = 0; step < 100; ++step) {
        const std::vector<unsigned> in = host;
        for (std::size_t i = 0; i < in.size(); ++i)
            host[i] = in[(i - 2) % 4096] * 3 + in[i] + in[(i + 2) % 4096] * 7;
    }
    EXPECT_TRUE(now.to_host(queues) == host);
}

class FourDevices : public DeviceTest {
protected:
    Context four{std::vector(4, device)};
    MultiQueue queues{four};
    Program program{four, Source::portable(several_text)};
    TypedKernel<void(int *, int, int)> number = program.kernel<void(int *, int, int)>("number");
};
HOTKERN_TEST_ON_EVERY_DEVICE(FourDevices);

TEST_P(FourDevices, ShareOneBuild) {
    EXPECT_EQ(program.artifact(0), program.artifact(3));
    EXPECT_NE(program.native(0), program.native(3));
}

TEST_P(FourDevices, TakeThreeItems) {
    MultiArray<int> numbers{queues, 3};
    std::vector<Event> done;
    launch_each(number, queues, {.global = numbers.counts(), .signal = &done}, numbers, numbers.offsets(), 10);
    EXPECT_THAT(numbers.counts().values(), ElementsAre(1, 1, 1, 0));
    EXPECT_THAT(numbers.to_host(queues), ElementsAre(0, 10, 20));
    ASSERT_EQ(done.size(), 4U);
    for (const Event &event : done)
        EXPECT_TRUE(event && event.done());
}

TEST_P(FourDevices, SplitByWeight) {
    const MultiArray<int> grid{queues, Shape{10, 2}, from_one(20), {.weights = {3, 0, 1, 1.5}}};
    EXPECT_THAT(grid.counts().values(), ElementsAre(5, 0, 2, 3));
    EXPECT_THAT(grid.offsets().values(), ElementsAre(0, 5, 5, 7));
    EXPECT_EQ(grid.ranges()[3], Range(2, 3));
    EXPECT_THAT(grid.part(2).to_host(queues.on(2)), ElementsAre(11, 12, 13, 14));
    EXPECT_EQ(grid.to_host(queues), from_one(20));
}

TEST_P(FourDevices, CloneAndLaunchOnSomeWithTheirOwnSizesAndArguments) {
    MultiArray<int> copies{queues, std::vector{-1, -1}, {.clone = true}};
    launch_each(number, queues.select({3, 1}), {.global = per_device({9, 1, 9, 2})}, copies, 1,
                per_device({0, 10, 0, 30}));
    const std::vector<int> expected[] = {{-1, -1}, {10, -1}, {-1, -1}, {30, 60}};
    for (const Queue &each : queues)
        EXPECT_EQ(copies.part(each.device_index()).to_host(each), expected[each.device_index()]);
}

TEST_P(FourDevices, TakeAListOfArguments) {
    const MultiArray<int> numbers{queues, 4};
    const auto call = [&](const Queue &each, const Launch &launch, std::span<const Argument> arguments) {
        number.launch(each, launch, arguments);
    };
    std::vector<MultiArgument> list{numbers, PerDevice<Argument>(numbers.offsets()), Argument(2)};
    launch_each_list(call, queues, {.global = 1}, list);
    EXPECT_THAT(numbers.to_host(queues), ElementsAre(0, 2, 4, 6));
    list[0] = MultiArgument(numbers, true);
    EXPECT_THAT(refusal([&] { launch_each_list(call, queues, {.global = 1}, list); }), mentions("const"));
}

TEST_P(FourDevices, RunAStaticKernelOfTheirOwnSizes) {
    MultiArray<int> grid{queues, Shape{3, 2}};
    const StaticKernel kernel{four,
                              Source::portable(R"(
        KERNEL void k(GLOBAL_MEM int *out, int first) {
            if (!${static.skip}())
                out[${static.global_flat_id}()] = 10 * (first + ${static.global_id}(0)) + ${static.global_id}(1);
        })"),
                              "k",
                              {.global = grid.shapes()}};
    launch_each(kernel, queues, {}, grid, grid.offsets());
    EXPECT_THAT(grid.to_host(queues), ElementsAre(0, 1, 10, 11, 20, 21));
    EXPECT_EQ(kernel.program().artifact(0), kernel.program().artifact(2));
    EXPECT_EQ(kernel.global_size(3), (Shape{0, 2}));
}

TEST_P(FourDevices, FillHalosFromWhoeverOwnsTheRows) {
    std::mt19937 random(1);
    for (int round = 0; round < 100; ++round) {
        std::vector<std::size_t> chosen{0, 1, 2, 3};
        std::shuffle(chosen.begin(), chosen.end(), random);
        chosen.resize(1 + random() % 4);
        const MultiQueue some = queues.select(chosen);
        const auto rows = static_cast<int>(1 + random() % 9);
        const auto halo = static_cast<int>(random() % (rows + 1));
        Split split{{1}, halo, random() % 2 == 0};
        while (split.weights.size() < chosen.size())
            split.weights.push_back(static_cast<double>(random() % 3));
        const MultiArray<int> grid{some, Shape{rows, 2}, from_one(2 * rows), split};
        for (const std::size_t place : chosen) {
            const auto first = static_cast<int>(grid.offsets()[place]);
            const auto count = static_cast<int>(grid.counts()[place]);
            std::vector<int> expected;
            for (int row = first - halo; count != 0 && row < first + count + halo; ++row)
                for (const int column : {1, 2})
                    expected.push_back(split.periodic || (row >= 0 && row < rows) ? (row + rows) % rows * 2 + column
                                                                                  : 0);
            ASSERT_EQ(grid.part(place).to_host(queues.on(place)), expected) << "round " << round;
        }
    }
}

TEST_P(FourDevices, KeepAStencilInStep) {
    expect_stencil_in_step(queues, program);
}

TEST_P(FourDevices, RefuseWhatIsFromElsewhereBeforeAnyLaunch) {
    MultiArray<int> numbers{queues, from_one(4)};
    MultiArray<int> pair{queues.select({0, 1}), 4};
    MultiArray<int> foreign{MultiQueue{context}, 4};
    Array<int> plain = numbers.part(0);
    const auto launching = [&](auto &out, const auto &first) {
        return refusal([&] { launch_each(number, queues, {.global = 1}, out, first, 0); });
    };
    EXPECT_THAT(launching(plain, 0), mentions("argument 0", "array is on device 0", "launch is on device 1", info.id));
    EXPECT_THAT(launching(pair, 0), mentions("no part on device 2", "lies on device 0", "device 1"));
    EXPECT_THAT(launching(foreign, 0), mentions("multi-array is on device 0", "another Context", info.id));
    EXPECT_THAT(launching(numbers, per_device({1, 2})), mentions("argument 1", "2 values", "4 devices"));
    EXPECT_THAT(refusal([&] { launch_each(number, queues, {.global = per_device({1})}, numbers, 0, 0); }),
                mentions("global", "4 devices"));
    EXPECT_EQ(numbers.to_host(queues), from_one(4));

    EXPECT_THAT(refusal([&] { numbers.to_host(queues.select({0, 1, 3})); }), mentions("device 2", "has only"));
    EXPECT_THAT(refusal([&] { foreign.exchange_halos(queues); }), mentions("another Context"));
    EXPECT_THAT(refusal([&] { MultiQueue({queues.on(1), queue}); }), mentions("device 1", "another Context"));
    EXPECT_THAT(refusal([&] { queues.select({1, 1}); }), mentions("two are on device 1"));
    EXPECT_THAT(refusal([&] { queues.on(4); }), mentions("device 4", "has 4"));
}

TEST_P(FourDevices, RefuseASplitThatDoesNotFit) {
    const auto splitting = [&](const Split &split) { return refusal([&] { MultiArray<int>(queues, 4, split); }); };
    EXPECT_THAT(splitting({.weights = {1, 1}}), mentions("2 weights", "4 queues"));
    EXPECT_THAT(splitting({.weights = {1, -1, 1, 1}}), mentions("negative"));
    EXPECT_THAT(splitting({.weights = {0, 0, 0, 0}}), mentions("not all 0"));
    EXPECT_THAT(splitting({.halo = 5}), mentions("halo of 5"));
    EXPECT_THAT(splitting({.halo = 1, .clone = true}), mentions("cloned"));
    EXPECT_THAT(refusal([&] { MultiArray<int>(queues, Shape{5}, from_one(4)); }), mentions(4, 5));
    EXPECT_THAT((MultiArray<int>{queues, std::vector<int>{}, {.halo = 1}}.to_host(queues)), ElementsAre());
}

/// Every device of the machine in one context, whatever their APIs.
class UnlikeDevices : public testing::Test {
protected:
    void SetUp() override {
        for (const std::string &id : device_ids())
            all.push_back(choose_devices(id)[0]);
        if (all.size() < 2)
            GTEST_SKIP() << "there is one device; POCL_DEVICES=\"pthread basic\" gives two";
    }

    std::vector<Device> all;
};

TEST_F(UnlikeDevices, AreEachBuiltForOnceAndThenHit) {
    if (all[0].info().name == all.back().info().name && all[0].info().api == all.back().info().api)
        GTEST_SKIP() << "the first and the last device are of one kind";
    const Scratch scratch;
    const Context context{std::vector{all[0], all.back(), all[0]}};
    const BuildOptions options{.cache_folder = scratch.path("cache")};
    const Program cold{context, Source::portable(several_text), options};
    EXPECT_EQ(cold.artifact(0), cold.artifact(2));
    EXPECT_NE(cold.report(0).key, cold.report(1).key);
    flush_cache();
    const Program warm{context, Source::portable(several_text), options};
    for (const std::size_t place : {0, 1, 2}) {
        EXPECT_EQ(cold.report(place).cache, CacheResult::miss);
        EXPECT_EQ(warm.report(place).cache, CacheResult::hit);
    }
    flush_cache();
}

TEST_F(UnlikeDevices, KeepAStencilInStep) {
    const Context context{all};
    expect_stencil_in_step(MultiQueue{context}, Program{context, Source::portable(several_text)});
}

TEST_F(UnlikeDevices, AreBothNamedWhenAQueueIsNotThePrograms) {
    const Program program{
        Context{all[0]}, Source::portable(several_text), {.constants = {constant_array<int>("c", 1)}}};
    const MultiQueue queues{Context{all[1]}};
    const auto names_both = mentions(all[0].info().id, all[1].info().id);
    EXPECT_THAT(refusal([&] { launch_each(program.kernel("number"), queues, {.global = 1}, nullptr, 0, 0); }),
                names_both);
    EXPECT_THAT(refusal([&] { program.set_constant(queues.on(0), "c", std::vector{1}); }), names_both);
}

} // namespace

} // namespace hotkern::test
