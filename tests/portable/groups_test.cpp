// Sub-groups, halves and random numbers in portable sources.

#include "portable.hpp"

#include "common/messages.hpp"

#include <hotkern/trace.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace hotkern::test {
namespace {

using PortableGroups = PortableTest;
HOTKERN_TEST_ON_EVERY_DEVICE(PortableGroups);

TEST_P(PortableGroups, CollectivesWorkInLoopsFunctionsAndShortSubGroups) {
    // The defines have names that the helpers use too.
    const Program program = build(R"(
FUNCTION long twice(long v, GROUP_SCRATCH_PARAM) { return 2 * work_group_reduce_add(v); }

KERNEL void together(GLOBAL_MEM int64_t *out, int rounds) {
    GROUP_SCRATCH_DECL;
    const int lane = get_sub_group_local_id(), t = get_sub_group_id() * get_max_sub_group_size() + lane;
    out += (get_group_id(0) * 45 + t) * count;
    out[0] = get_sub_group_size() + 100 * get_num_sub_groups();
    out[2] = twice(t + get_group_id(0), GROUP_SCRATCH);
    out[3] = sub_group_ballot(t % 2) + work_group_all(t < 44);
    out[4] = (int64_t)work_group_scan_exclusive_add(0.5f * value);
    out[5] = sub_group_scan_inclusive_max((t * 7) % 10);
    int sum = 0;
    for (int k = lane; k < lane + t; ++k)
        ++sum;
    for (int k = 0; k < rounds; ++k)
        sum += sub_group_shuffle_down(sum, 1 << k);
    out[1] = sum;
})",
                                  {.defines = {{"count", 6}, {"value", 4}}});
    constexpr int groups = 500;
    auto out = zeros<std::int64_t>(groups * 45 * 6);
    program.kernel("together")(queue, {.groups = {groups, 1}, .local = {9, 5}}, out, 2);

    std::vector<std::int64_t> expected;
    for (int group = 0; group != groups; ++group)
        for (int t = 0, most = 0; t != 45; ++t) {
            const int end = t < 32 ? 32 : 45;
            const auto pair = [&](int at) { return at + (at + 1 < end ? at + 1 : at); };
            most = std::max(t % 32 == 0 ? 0 : most, t * 7 % 10);
            expected.insert(expected.end(), {t < 32 ? 232 : 213, pair(t) + pair(t + 2 < end ? t + 2 : t),
                                             2 * (990 + 45 * group), t < 32 ? 0xaaaaaaaa : 0xaaa, 2 * t, most});
        }
    EXPECT_TRUE(out.to_host(queue) == expected);
}

TEST_P(PortableGroups, CallsThatOnlySomeWorkItemsReachAreRefused) {
    const std::vector<std::string> wrong = {
        "if (x[i] > 0) {} else x[0] = helper(GROUP_SCRATCH);",
        "if (get_sub_group_id() == 0) x[0] = work_group_reduce_add(1);",
        "for (int k = 0; k < 9; ++k) { x[0] = sub_group_any(k); if (x[i] == k) break; }",
        "int n = 0; if (i) n++; do x[0] = sub_group_ballot(n); while (n);",
        "if (i >= 9) return; x[0] = work_group_any(i);"};
    std::string text = "FUNCTION int helper(GROUP_SCRATCH_PARAM) { return sub_group_all(1); }\n";
    for (std::size_t number = 0; number != wrong.size(); ++number)
        text += "KERNEL void k" + std::to_string(number) +
                "(GLOBAL_MEM int *x) { GROUP_SCRATCH_DECL; int i = get_global_id(0); " + wrong[number] + " }\n";
    const Source source = Source::portable(text, "wrong.hk");
    std::vector<std::string> logs{refusal<BuildError>([&] { Program(context, source); })};
    if (has_nvrtc())
        logs.push_back(refusal<BuildError>([&] { compile(source, {.target = "sm_90"}); }));
    for (const std::string &log : logs) {
        EXPECT_THAT(log, AllOf(HasSubstr("only some work-items may reach"), Not(HasSubstr("wrong.hk:1:"))));
        for (std::size_t number = 0; number != wrong.size(); ++number)
            EXPECT_THAT(log, HasSubstr("wrong.hk:" + std::to_string(number + 2) + ':')) << wrong[number];
    }
}

TEST_P(PortableGroups, WholeWarpsMaySkipAnOperationOfASubGroup) {
    const Source source = Source::portable(R"(KERNEL void rows(GLOBAL_MEM int *x, int n) {
    GROUP_SCRATCH_DECL;
    const int row = get_global_id(0) / 32;
    if (row >= n)
        return;
    x[row] = sub_group_reduce_add(row + 1);
})");
    if (!context.device().info().vendor.starts_with("NVIDIA")) {
        EXPECT_THAT(refusal<BuildError>([&] { Program(context, source); }), HasSubstr("only some work-items"));
        return;
    }
    auto x = zeros<int>(4);
    Program(context, source).kernel("rows")(queue, {.global = 128, .local = 128}, x, 3);
    EXPECT_THAT(x.to_host(queue), ElementsAre(32, 64, 96, 0));
}

TEST_P(PortableGroups, HalvesAndRandomNumbersAreThoseOfTracedKernels) {
    const Program program = build(R"(
KERNEL void draw(GLOBAL_MEM float *out, GLOBAL_MEM void *halves, GLOBAL_MEM void *bfloats) {
    const int i = get_global_id(0);
    out[3 * i] = random_normal4(7, i, 1).w;
    out[3 * i + 1] = random_uniform(7, i, 2) + (random_bits(7, i, 3) >> 24);
    store_half(halves, i + 1, random_normal(7, i, 1));
    store_bfloat16(bfloats, i + 1, load_half(halves, i + 1));
    fence();
    out[3 * i + 2] = load_bfloat16(bfloats, i + 1);
    atomic_fadd_half(halves, 0, 0.25f);
    atomic_fadd_bfloat16(bfloats, 0, -1);
#ifdef HOTKERN_DOUBLE
    if (random_normal_double(7, i, 1) > 99)
        out[0] = 0;
#endif
})");
    auto out = zeros<float>(300), traced = zeros<float>(300);
    auto halves = zeros<Half>(101);
    auto bfloats = zeros<BFloat16>(101);
    program.kernel("draw")(queue, {.global = 100}, out, halves, bfloats);
    kernel([](const ArrayRef &same) {
        const Expr i = global_id();
        same[3 * i] = random_normal<Vec<float, 4>>(7, i, 1)[3];
        same[3 * i + 1] = random_uniform(7, i, 2) + (random_bits(7, i, 3) >> 24);
        same[3 * i + 2] = cast<BFloat16>(cast<Half>(random_normal(7, i, 1)));
    })(queue, {.global = 100}, traced);
    EXPECT_EQ(out.to_host(queue), traced.to_host(queue));
    EXPECT_EQ(float{halves.to_host(queue)[0]}, 25);
    EXPECT_EQ(float{bfloats.to_host(queue)[0]}, -100);
}

} // namespace
} // namespace hotkern::test
