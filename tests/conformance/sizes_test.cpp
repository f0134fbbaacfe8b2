// Every way to give sizes, and dynamic local memory.

#include "fixture.hpp"

namespace hotkern::test {
namespace {

class Sizes : public ConformanceTest {
protected:
    struct Seen {
        Ints global, local, first_id;
    };

    Kernel kernel(const char *name) const { return shared_program(geometry_kernels).kernel(name); }

    Seen seen(const Launch &launch, const char *name = "geometry") const {
        Array<int> out = zeros(9);
        kernel(name)(queue, launch, out);
        const Ints all = out.to_host(queue);
        return {{all[0], all[1], all[2]}, {all[3], all[4], all[5]}, {all[6], all[7], all[8]}};
    }

    std::string refused(const Launch &launch, const char *name = "geometry") const {
        return refusal([&] { seen(launch, name); });
    }

    void expect_local_memory_works(int bytes) const {
        const int count = bytes / 4;
        Array<int> sums = zeros(4);
        kernel("through_local")(queue, {.global = 4, .local = 4}, sums, count, local<int>(count));
        const int each = count / 4;
        EXPECT_THAT(sums.to_host(queue), ElementsAre(count + 2 * each, count + 3 * each, 2 * count, count + each));
    }

    void expect_local_memory_refused(std::size_t bytes) const {
        Array<int> sums = zeros(4);
        const Kernel through_local = kernel("through_local");
        const std::size_t left = info.local_memory - through_local.limits().local_memory;
        EXPECT_THAT(refusal([&] { through_local(queue, {.global = 4, .local = 4}, sums, 0, local(bytes)); }),
                    testing::AnyOf(mentions("through_local", info.local_memory), mentions("through_local", left)));
    }
};
HOTKERN_TEST_ON_EVERY_DEVICE(Sizes);

TEST_P(Sizes, ExactInOneToThreeDimensions) {
    EXPECT_THAT(seen({.global = 12, .local = 4}).global, ElementsAre(12, 1, 1));
    EXPECT_THAT(seen({.global = {8, 3}, .local = {4, 1}}).global, ElementsAre(8, 3, 1));
    const Seen three = seen({.global = {8, 6, 9}, .local = {4, 2, 3}});
    EXPECT_THAT(three.global, ElementsAre(8, 6, 9));
    EXPECT_THAT(three.local, ElementsAre(4, 2, 3));
}

TEST_P(Sizes, XComesFirstAndEveryItemRuns) {
    Array<int> cells = zeros(4 * 3 * 2);
    kernel("number_cells")(queue, {.global = {4, 3, 2}}, cells);
    const Ints numbers = cells.to_host(queue);
    for (int cell = 0; cell != 24; ++cell)
        EXPECT_EQ(numbers[cell], cell % 4 + 100 * (cell / 4 % 3) + 10000 * (cell / 12));
}

TEST_P(Sizes, RoundedUpToWholeGroups) {
    EXPECT_THAT(seen({.at_least = 9, .local = 4}).global, ElementsAre(12, 1, 1));
    EXPECT_THAT(seen({.at_least = {8, 5, 1}, .local = {4, 2, 3}}).global, ElementsAre(8, 6, 3));
}

TEST_P(Sizes, AsACountOfGroups) {
    EXPECT_THAT(seen({.groups = 5, .local = 4}).global, ElementsAre(20, 1, 1));
    EXPECT_THAT(seen({.groups = {2, 3, 4}, .local = {4, 2, 3}}).global, ElementsAre(8, 6, 12));
}

TEST_P(Sizes, AChosenLocalSizeDividesAnExactOne) {
    for (const int count : {1, 10007, 6000, 1 << 16}) {
        const Seen chosen = seen({.global = count});
        EXPECT_THAT(chosen.global, ElementsAre(count, 1, 1));
        EXPECT_LE(chosen.local[0], kernel("geometry").limits().max_local_size);
    }
    EXPECT_GE(seen({.global = 1 << 16}).local[0], 32) << "such small groups waste the device";
}

TEST_P(Sizes, AChosenLocalSizeAddsLessThanAGroup) {
    const Seen chosen = seen({.at_least = 10007});
    EXPECT_GT(chosen.local[0], 1);
    EXPECT_GE(chosen.global[0], 10007);
    EXPECT_LT(chosen.global[0], 10007 + chosen.local[0]);
}

TEST_P(Sizes, AChosenLocalSizeKeepsToTheKernelsOwnBound) {
    EXPECT_THAT(seen({.global = 4096}, "bounded").local, ElementsAre(8, 1, 1));
    EXPECT_THAT(refused({.global = 4096, .local = 16}, "bounded"), mentions("bounded", 16, 8));
    if (!on_cuda()) {
        EXPECT_THAT(seen({.groups = 3}, "bounded").global, ElementsAre(24, 1, 1));
    }
}

TEST_P(Sizes, AGlobalOffsetMovesTheIds) {
    const Launch launch{.global = {4, 2}, .local = {4, 1}, .offset = {100, 7}};
    if (info.has_global_offset)
        EXPECT_THAT(seen(launch).first_id, ElementsAre(100, 7, 0));
    else
        EXPECT_THAT(refused(launch), mentions("offset"));
    EXPECT_EQ(info.has_global_offset, !on_cuda());
}

TEST_P(Sizes, AnEmptyRangeRunsNothing) {
    for (const Launch &empty : {Launch{.global = 0}, Launch{.global = {4, 0}, .local = {4, 1}}, Launch{.at_least = 0},
                                Launch{.groups = {2, 2, 0}, .local = {4, 1, 1}}})
        EXPECT_THAT(seen(empty).global, Each(0));
}

TEST_P(Sizes, MalformedOnesAreRefused) {
    EXPECT_THAT(refused({}), mentions("global", "at_least", "groups"));
    EXPECT_THAT(refused({.global = 4, .groups = 1, .local = 4}), mentions("global", "groups"));
    EXPECT_THAT(refused({.groups = 4}), mentions("groups", "local"));
    EXPECT_THAT(refused({.global = 10, .local = 4}), mentions(10, 4, "at_least"));
    EXPECT_THAT(refused({.global = {4, 4}, .local = 4}), mentions("dimension"));
    EXPECT_THAT(refused({.global = 4, .local = 0}), mentions("local", 0));
    EXPECT_THAT(refusal([&] { seen({.global = -3}); }), mentions("-3"));
}

TEST_P(Sizes, TooLargeOnesGetTheLimit) {
    const std::size_t limit = kernel("geometry").limits().max_local_size;
    EXPECT_THAT(refused({.groups = {1, 1}, .local = {limit, 2}}), mentions(limit));
    EXPECT_THAT(refused({.groups = SIZE_MAX / 2, .local = 4}), mentions("geometry"));
    EXPECT_THAT(refused({.at_least = SIZE_MAX, .local = 4}), mentions("geometry"));
    if (info.platform == "Portable Computing Language") {
        EXPECT_THAT(refused({.groups = {65536, 65536}, .local = {1, 1}}), mentions("4294967295 in all"));
    }
    if (const std::size_t most = info.max_groups[1]; most < SIZE_MAX) {
        EXPECT_THAT(refused({.groups = {1, most + 1}, .local = {1, 1}}), mentions(most));
    }
}

TEST_P(Sizes, DynamicLocalMemoryRunsUpToTheDevicesLimit) {
    if (on_cuda()) {
        ASSERT_GT(info.local_memory, 48U * 1024) << "the limit must be the one that a kernel can opt in to";
    }
    for (const int bytes : {64, 48 * 1024, 96 * 1024, 64})
        if (bytes + static_local_bytes <= info.local_memory)
            expect_local_memory_works(bytes);
        else
            expect_local_memory_refused(bytes);
    expect_local_memory_refused(info.local_memory - kernel("through_local").limits().local_memory + 4);
    expect_local_memory_refused(SIZE_MAX);
}

TEST_P(Sizes, DynamicLocalMemoryMayBeEmpty) {
    expect_local_memory_works(0);
}

TEST_P(Sizes, DynamicLocalMemoryCanBeDeclaredAndChanged) {
    const TypedKernel<void(int *, int, Local<int>)> through_local{kernel("through_local")};
    Array<int> sums = zeros(4);
    const PreparedLaunch prepared = through_local.prepare(queue, {.global = 4, .local = 4}, sums, 4, local<int>(4));
    const int count = info.local_memory > 65536 ? 15000 : 4000;
    prepared.set(1, count);
    prepared.set(2, local<int>(count));
    prepared();
    EXPECT_EQ(sums.to_host(queue)[2], 2 * count);
    EXPECT_THAT(refusal([&] { prepared.set(2, local<int>(SIZE_MAX / 4 + 2)); }), mentions("through_local"));
}

TEST_P(Sizes, GroupsFormClusters) {
    if (!info.has_clusters) {
        EXPECT_THAT(refused({.groups = 4, .local = 4, .cluster = 2}), mentions("cluster"));
        return;
    }
    const Kernel cluster_ranks = shared_program(cuda_only_kernels).kernel("cluster_ranks");
    Array<int> ranks = zeros(4);
    cluster_ranks(queue, {.groups = 4, .local = 32, .cluster = 2}, ranks);
    EXPECT_THAT(ranks.to_host(queue), ElementsAre(20, 21, 20, 21));
    EXPECT_THAT(refusal([&] { cluster_ranks(queue, {.groups = 3, .local = 32, .cluster = 2}, ranks); }),
                mentions("cluster", 3, 2));

    const Sequence sequence{queue};
    sequence.add(cluster_ranks, {.groups = 4, .local = 32, .cluster = 4}, ranks);
    sequence.replay();
    EXPECT_THAT(ranks.to_host(queue), ElementsAre(40, 41, 42, 43));
}

TEST_P(Sizes, CooperativeGroupsSynchronise) {
    if (!info.has_cooperative_launch) {
        EXPECT_THAT(refused({.groups = 4, .local = 4, .cooperative = true}), mentions("cooperative"));
        return;
    }
    const Kernel sum_over_grid = shared_program(cuda_only_kernels).kernel("sum_over_grid");
    constexpr int too_many = 100000;
    Array<int> parts = zeros(too_many);
    Array<int> sums = zeros(too_many);
    sum_over_grid(queue, {.groups = 8, .local = 32, .cooperative = true}, parts, sums);
    EXPECT_THAT(sums.slice(0, 8).to_host(queue), Each(36));
    EXPECT_THAT(refusal<Error>([&] {
                    sum_over_grid(queue, {.groups = too_many, .local = 256, .cooperative = true}, parts, sums);
                }),
                testing::AnyOf(mentions("cooperative"), mentions("COOPERATIVE")));
}

} // namespace
} // namespace hotkern::test
