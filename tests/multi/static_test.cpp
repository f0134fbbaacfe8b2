#include "common/devices.hpp"
#include "common/messages.hpp"
#include "common/process.hpp"
#include "runtime/static_kernel/virtual_grid.hpp"

#include <hotkern/static_kernel.hpp>

#include <cstdlib>
#include <random>

namespace hotkern::test {

namespace {

using Extents = std::vector<std::size_t>;

/// Each work-item adds its ids and sizes, for every dimension and one more, to its own zeroed record.
constexpr const char *ids_text = R"(
KERNEL void ids(GLOBAL_MEM int *out) {
    if (${static.skip}())
        return;
    out += ${static.global_flat_id}() * ${6 * (len(static.global_shape) + 1) + 1};
    atomic_add(out++, ${static.global_flat_size}());
    for (uint d = 0; d <= ${len(static.global_shape)}; ++d) {
% for f in [static.global_id, static.local_id, static.group_id, static.global_size, static.local_size, static.num_groups]:
        *out++ = ${f}(d);
% endfor
    }
})";

std::vector<int> expected_ids(Extents global, Extents local) {
    std::size_t size = 1;
    for (const std::size_t extent : global)
        size *= extent;
    global.push_back(1);
    local.push_back(1);
    std::vector<int> records;
    for (std::size_t item = 0; item < size; ++item) {
        records.push_back(static_cast<int>(size));
        for (std::size_t d = 0, stride = size; d < global.size(); ++d) {
            stride /= global[d];
            const std::size_t id = item / stride % global[d];
            for (const std::size_t value :
                 {id, id % local[d], id / local[d], global[d], local[d], (global[d] + local[d] - 1) / local[d]})
                records.push_back(static_cast<int>(value));
        }
    }
    return records;
}

/// Too much for a large group: registers where the source can say so, and local memory on a CPU.
Source greedy_source() {
    return Source::portable(R"(
% if device_params.api == 'cuda':
KERNEL void __launch_bounds__(64) greedy(GLOBAL_MEM int *out) {
    LOCAL_MEM_DECL volatile int spare[64];
% else:
KERNEL void greedy(GLOBAL_MEM int *out) {
    LOCAL_MEM_DECL volatile int spare[${static.local_shape[0] * (device_params.local_memory // 400)}];
% endif
    spare[get_local_id(0)] = ${static.local_size}(0);
    if (!${static.skip}())
        out[${static.global_id}(0)] = spare[get_local_id(0)];
})");
}

class Static : public DeviceTest {
protected:
    template <class Run>
    void expect_ids(const Extents &global, const Extents &local, Run run) {
        const std::vector<int> expected = expected_ids(global, local);
        Array<int> out{queue, expected.size()};
        out.fill(queue, 0);
        run(out);
        EXPECT_TRUE(out.to_host(queue) == expected) << to_string(Shape(global)) << " by " << to_string(Shape(local));
    }

    StaticKernel ids_kernel(const StaticSizes &sizes) const {
        return {context, Source::portable(ids_text), "ids", sizes};
    }
};
HOTKERN_TEST_ON_EVERY_DEVICE(Static);

TEST_P(Static, GivesEachWorkItemItsIdsOnce) {
    for (const StaticSizes &sizes :
         {StaticSizes{}, StaticSizes{{70'001, 2}, {1, 1}}, StaticSizes{{3, 5, 1, 7, 4, 5}, {2, 2, 3, 1, 4, 3}}}) {
        const StaticKernel kernel = ids_kernel(sizes);
        expect_ids(sizes.global[0].extents(), kernel.local_size().extents(), [&](auto &out) { kernel(queue, out); });
    }
}

TEST_P(Static, TakesEveryKindOfCall) {
    const StaticKernel kernel = ids_kernel({.global = {3, 257}});
    const auto typed = kernel.typed<void(int *)>();
    const auto expect = [&](auto run) { expect_ids({3, 257}, kernel.local_size().extents(), run); };
    Event done;
    expect([&](auto &out) { typed(queue, {.signal = &done}, out); });
    EXPECT_TRUE(done && done.done());
    expect([&](auto &out) { kernel.launch(queue, {}, std::vector<Argument>{out}); });
    expect([&](auto &out) { typed.prepare(queue, out)(); });
    expect([&](auto &out) {
        const Sequence sequence{queue};
        sequence.add(kernel, {}, out);
        sequence.replay();
    });
    EXPECT_THAT(refusal([&] { kernel(queue, {.global = 5}, nullptr); }), mentions("'ids'", "static"));
    EXPECT_THAT(refusal([&] { kernel.typed<void(float *)>(); }), mentions("float"));
}

TEST_P(Static, HasNoExtraWorkItemsWhereTheKernelChecksNoBounds) {
    const StaticKernel kernel{
        context,
        Source::portable("KERNEL void mark(GLOBAL_MEM int *out) { atomic_inc(out + ${static.global_flat_id}()); }"),
        "mark",
        {.global = {3, 303}}};
    EXPECT_EQ(kernel.local_size(), (Shape{1, 101}));
    Array<int> out{queue, std::vector<int>(1000)};
    kernel(queue, out);
    std::vector<int> expected(1000);
    std::fill_n(expected.begin(), 909, 1);
    EXPECT_EQ(out.to_host(queue), expected);
}

TEST_P(Static, RunsNothingForAnEmptySize) {
    Array<int> out{queue, std::vector{7}};
    ids_kernel({.global = {4, 0, 3}})(queue, out);
    EXPECT_EQ(out.to_host(queue)[0], 7);
}

TEST_P(Static, SpreadsGroupsOverASmallGrid) {
    DeviceInfo small = info;
    std::copy_n(Extents{7, 4, 5}.begin(), 3, small.max_groups);
    const runtime::VirtualGrid grid = runtime::make_virtual_grid({9, 13, 3}, {2, 2, 1}, small);
    ASSERT_EQ(grid.real_groups, Range(7, 4, 4)); // 112 for 105
    std::vector<NamedValue> names{{"global_shape", grid.global}};
    for (const std::string name : {"local_id", "local_size", "group_id", "num_groups", "global_id", "global_size",
                                   "global_flat_id", "global_flat_size", "skip"})
        names.push_back({name, "virtual_" + name});
    const Program program{context,
                          Source::portable(runtime::virtual_grid_functions(grid, "virtual_") + ids_text),
                          {.values = {{"static", TemplateValue::record(names)}}}};
    expect_ids(grid.global, grid.local, [&](auto &out) {
        program.kernel("ids")(queue, {.groups = grid.real_groups, .local = grid.real_local}, out);
    });
}

TEST_P(Static, ShrinksItsGroupsAndHitsInASecondProcess) {
    if (!on_cuda() && info.type != DeviceType::cpu)
        GTEST_SKIP() << "this driver refuses too much local memory at the compile, and tells no limit afterwards";
    const char *inherited = std::getenv("HOTKERN_TEST_FILLED_CACHE");
    const Scratch scratch;
    const BuildOptions options{.cache_folder = inherited != nullptr ? inherited : scratch.path("cache"),
                               .cache_mode = inherited != nullptr ? CacheMode::require : CacheMode::on};
    const StaticKernel kernel{context, greedy_source(), "greedy", {.global = 1000}, options};
    const std::size_t local = kernel.local_size()[0];
    EXPECT_THAT(local, testing::AllOf(testing::Ge(32U), testing::Le(100U)));
    Array<int> out{queue, 1000};
    kernel(queue, out);
    EXPECT_THAT(out.to_host(queue), testing::Each(static_cast<int>(local)));
    if (inherited != nullptr)
        return;

    EXPECT_THAT(refusal([&] {
                    StaticKernel(context, greedy_source(), "greedy", {1000, 256}, options);
                }),
                mentions("'greedy'", 256));
    flush_cache();
    const testing::TestInfo &self = *testing::UnitTest::GetInstance()->current_test_info();
    const Finished second = run({sibling_program("test_multi"), std::string("--gtest_filter=Static.") + self.name()},
                                {{"HOTKERN_TEST_FILLED_CACHE", options.cache_folder}});
    EXPECT_THAT(second.out, testing::HasSubstr("[  PASSED  ] 1 test")) << second.err;
}

TEST_P(Static, RefusesWhatFitsNoGrid) {
    EXPECT_THAT(refusal([&] { ids_kernel({{4, 4}, 4}); }), mentions("(4, 4)", "ranks"));
    EXPECT_THAT(refusal([&] { ids_kernel({{4, 4}, {4, 0}}); }), mentions("(4, 0)"));
    EXPECT_THAT(refusal([&] { ids_kernel({{4, 4}, {4, info.max_local_size}}); }), mentions(info.max_local_size));
    EXPECT_THAT(refusal([&] { ids_kernel({{1LL << 40, 1LL << 40}}); }), mentions("at most"));
    EXPECT_THAT(refusal<BuildError>([&] { StaticKernel(context, source(""), "k", {4}); }), mentions("portable"));
}

TEST(VirtualGrids, StayWithinAnyLimitsAndCoverTheGrid) {
    std::mt19937_64 random(1);
    for (int round = 0; round < 2000; ++round) {
        DeviceInfo limits{.max_local_size = 1024, .max_local_sizes = {1024, 1024, 64}};
        for (std::size_t &most : limits.max_groups)
            most = 400 + random() % 70'000;
        Extents global(1 + random() % 5);
        for (std::size_t &extent : global)
            extent = 1 + random() % (global.size() == 1 ? 60'000'000 : global.size() == 2 ? 7000 : 36);
        const std::size_t budget = 1 + random() % 300;
        const runtime::VirtualGrid grid =
            runtime::make_virtual_grid(global, runtime::choose_local_extents(global, budget, 32), limits);
        std::size_t needed = 1;
        for (std::size_t d = 0; d < global.size(); ++d) {
            ASSERT_GE(grid.groups[d] * grid.local[d], global[d]);
            needed *= grid.groups[d];
        }
        std::size_t launched = 1;
        for (unsigned d = 0; d < grid.real_groups.rank; ++d) {
            ASSERT_LE(grid.real_groups[d], limits.max_groups[d]);
            launched *= grid.real_groups[d];
        }
        ASSERT_LE(grid.real_local[0], budget);
        ASSERT_THAT(launched, testing::AllOf(testing::Ge(needed), testing::Le(needed + needed / 100)));
    }
}

TEST(VirtualGrids, CompileForCudaPastItsGridsFirstDimension) {
    use_private_cache();
    if (const std::string problem = status_of(Api::cuda).compiler_problem; !problem.empty())
        GTEST_SKIP() << problem;
    const DeviceInfo gpu{.max_local_size = 1024, .max_local_sizes = {1024}, .max_groups = {INT32_MAX, 65535, 65535}};
    const runtime::VirtualGrid grid = runtime::make_virtual_grid({100'003, 100'003, 7}, {1, 1, 4}, gpu);
    EXPECT_EQ(grid.real_groups.rank, 2U);
    const std::string kernel = "KERNEL void k(GLOBAL_MEM SIZE_T *out) { if (!v_skip()) *out = v_global_flat_id(); }";
    EXPECT_EQ(
        compile(Source::portable(runtime::virtual_grid_functions(grid, "v_") + kernel), {.target = "sm_90"}).log(), "");
}

} // namespace

} // namespace hotkern::test
