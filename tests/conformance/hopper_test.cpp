// Tensor maps, dependent launches, occupancy and attributes: on devices that have them, and on those that do not.

#include "fixture.hpp"

#include <cmath>
#include <numeric>

namespace hotkern::test {
namespace {

constexpr const char *hopper_kernels = R"(
struct alignas(64) Map { char bytes[128]; };
struct Loose { char bytes[128]; };

// Moves a tile of 4 rows of 8 floats from (x, y) of one array to the start of another.
__global__ void move_tile(const __grid_constant__ Map to, const __grid_constant__ Map from, int x, int y) {
    __shared__ alignas(128) float tile[32];
    __shared__ unsigned long long arrived;
    const unsigned at = __cvta_generic_to_shared(tile), flag = __cvta_generic_to_shared(&arrived);
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 128;"
                 "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2, {%3, %4}], [%0];"
                 "{ .reg .pred done; WAIT: mbarrier.try_wait.parity.shared.b64 done, [%0], 0; @!done bra WAIT; }"
                 "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%5, {%6, %6}], [%1];"
                 "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
                 :: "r"(flag), "r"(at), "l"(&from), "r"(x), "r"(y), "l"(&to), "r"(0) : "memory");
}
__global__ void misfits(Loose loose, const Map *pointer) {}

// `first` waits a while for a sign of life from `second`, which can give it only if the two overlap.
__global__ void first(volatile int *state) {
    asm volatile("griddepcontrol.launch_dependents;");
    for (long long start = clock64(); state[0] == 0 && clock64() - start < 400000000;) {}
    state[1] = 10 + state[0];
}
__global__ void second(volatile int *state) {
    state[0] = 1;
    asm volatile("griddepcontrol.wait;" ::: "memory");
    state[2] = state[1];
}

__global__ void __cluster_dims__(2, 1, 1) paired(int *out) {
    __shared__ volatile int fixed[256];
    fixed[threadIdx.x] = 1;
    *out = fixed[0];
}
)";

class Hopper : public ConformanceTest {
protected:
    Kernel kernel(const char *name) const { return shared_program(hopper_kernels).kernel(name); }

    /// Element (y, x) is 100 y + x.
    Array<float> numbered(std::size_t rows) const {
        Floats host(rows * 100);
        std::iota(host.begin(), host.end(), 0.0F);
        return {queue, Shape{rows, 100}, host};
    }

    const Shape tile{4, 8};
};
HOTKERN_TEST_ON_EVERY_DEVICE(Hopper);

TEST_P(Hopper, TensorMapsMoveTiles) {
    const Array<float> out{queue, tile};
    if (!info.has_tensor_maps) {
        EXPECT_THAT(refusal([&] { TensorMap(out, tile); }), mentions("tensor map", "sm_90", info.id));
        return;
    }
    const TypedKernel<void(TensorMap, TensorMap, int, int)> move_tile{kernel("move_tile")};
    const TensorMap to{out, tile};
    // Rows 1, 3, 5 and so on, and columns 4 to 17. The map is the only owner of the array.
    const TensorMap from{numbered(20).view({Slice{.begin = 1, .step = 2}, Slice{4, 18}}), tile, {.fill_nan = true}};
    const Array<float> other = numbered(20);
    other.fill(queue, -1);
    move_tile(queue, one, to, from, 8, 2);
    const Floats moved = out.to_host(queue);
    EXPECT_EQ(moved[0], 512);
    EXPECT_EQ(moved[3 * 8 + 5], 1117);
    EXPECT_TRUE(std::isnan(moved[6]));
    EXPECT_EQ(from.array().shape(), (Shape{10, 14}));

    kernel("move_tile")(queue, one, to.bytes(), from.bytes(), 0, 0);
    EXPECT_EQ(out.to_host(queue)[0], 104);

    const PreparedLaunch prepared = move_tile.prepare(queue, one, to, from, 4, 1);
    prepared.set(1, TensorMap(numbered(8), Shape{8, 8}, {.steps = Shape{2, 1}}));
    prepared();
    EXPECT_EQ(out.to_host(queue)[8], 304);

    const Sequence sequence{queue};
    sequence.add(prepared);
    sequence.replay();
    sequence.set(0, 1, from);
    sequence.replay();
    EXPECT_EQ(out.to_host(queue)[8], 508);
}

TEST_P(Hopper, TensorMapsWaitForTheirArrays) {
    if (!info.has_tensor_maps)
        GTEST_SKIP() << "needs a GPU from sm_90 on";
    const Kernel move_tile = kernel("move_tile");
    const Array<int> in = zeros(32).reshape(tile);
    const Array<int> out{queue, tile};
    Array<int> state = zeros(3);
    const Kernel slow = kernel("first");
    const Queue other{context};
    Event filled;
    slow(other, one, state);
    in.fill(other, 7, {.signal = &filled});
    in.add_pending(filled);
    move_tile(queue, one, TensorMap(out, tile), TensorMap(in, tile), 0, 0);
    EXPECT_THAT(out.to_host(queue), Each(7));
}

TEST_P(Hopper, TensorMapsFitOnlyTheirParameter) {
    if (!info.has_tensor_maps)
        GTEST_SKIP() << "needs a GPU from sm_90 on";
    Array<float> array = numbered(4);
    const TensorMap map{array, tile};
    EXPECT_THAT(refusal([&] { kernel("misfits")(queue, one, map, nullptr); }), mentions("loose", "aligned to 64"));
    EXPECT_THAT(refusal([&] { kernel("misfits")(queue, one, map.bytes(), map); }), mentions("pointer", "its bytes"));
    EXPECT_THAT(refusal([&] { kernel("move_tile")(queue, one, array, map, 0, 0); }), mentions("'to'", "array"));
    EXPECT_THAT(refusal([&] { TensorMap(array.transpose(), tile); }), mentions("(100, 4)", "(4, 8)", "Transpose"));
}

TEST_P(Hopper, DependentLaunchesOverlapWhereTheyCan) {
    const Launch dependent{.global = 1, .local = 1, .dependent = true};
    Array<int> state = zeros(3);
    if (!info.has_clusters) {
        basic("set_slowly")(queue, one, state, 5, slow_rounds());
        basic("add")(queue, dependent, state, 2);
        EXPECT_EQ(state.to_host(queue)[0], 7);
        return;
    }
    const Kernel first = kernel("first");
    const Kernel second = kernel("second");
    const auto overlaps = [&](const std::function<void()> &run) {
        state.fill(queue, 0);
        run();
        const Ints seen = state.to_host(queue);
        EXPECT_EQ(seen[2], seen[1]) << "the second kernel must see the first one's result";
        return seen[1] == 11;
    };
    const PreparedLaunch prepared = second.prepare(queue, dependent, state);
    EXPECT_FALSE(overlaps([&] { first(queue, one, state), second(queue, one, state); }));
    EXPECT_TRUE(overlaps([&] { first(queue, one, state), second(queue, dependent, state); }));
    EXPECT_TRUE(overlaps([&] { first(queue, one, state), prepared(); }));

    const Sequence sequence{queue};
    sequence.add(first, one, state);
    sequence.add(prepared);
    EXPECT_TRUE(overlaps([&] { sequence.replay(); }));
    sequence.set_sizes(1, one);
    EXPECT_FALSE(overlaps([&] { sequence.replay(); }));

    const Sequence after_copy{queue};
    after_copy.add(prepared);
    after_copy.add_copy(state, Array<int>(queue, Ints{0, 5, 0}));
    after_copy.add(prepared);
    after_copy.replay();
    EXPECT_THAT(state.to_host(queue), ElementsAre(1, 5, 5));
}

TEST_P(Hopper, OccupancyFollowsTheGroupsNeeds) {
    const Kernel plain = basic("add");
    if (!on_cuda()) {
        EXPECT_THAT(refusal([&] { plain.occupancy(); }), mentions("add", "occupancy", info.id));
        EXPECT_THAT(refusal([&] { plain.occupancy({.local = 4}); }), mentions("occupancy"));
        return;
    }
    const Occupancy best = plain.occupancy();
    EXPECT_EQ(best.fraction, 1.0);
    EXPECT_EQ(best.groups, best.groups_per_unit * info.compute_units);
    EXPECT_EQ(plain.occupancy({.local = {16, 8}}).groups_per_unit * 128, best.groups_per_unit * best.local_size);
    const std::size_t most = plain.attributes().max_dynamic_local_memory;
    EXPECT_EQ(plain.occupancy({.local = 128, .local_memory = most}).groups_per_unit, 1U);
    EXPECT_EQ(plain.occupancy({.local_memory = most}).local_size, 1024U);
    EXPECT_THAT(refusal([&] { plain.occupancy({.local_memory = most + 1}); }), mentions(most, most + 1));
    EXPECT_THAT(refusal([&] { plain.occupancy({.local = 2048}); }), mentions(2048));
    if (!info.has_clusters)
        return;
    const Occupancy clustered = plain.occupancy({.local = {32, 4}, .local_memory = most, .cluster = 4});
    EXPECT_GT(clustered.clusters, 0U);
    EXPECT_EQ(clustered.groups, 4 * clustered.clusters);
    EXPECT_LE(clustered.groups, info.compute_units);
    const Occupancy fixed = kernel("paired").occupancy({.local = 256});
    EXPECT_GT(fixed.clusters, 0U);
    EXPECT_EQ(fixed.groups, 2 * fixed.clusters);
    EXPECT_THAT(refusal([&] { kernel("paired").occupancy({.cluster = 4}); }), mentions("cluster", 2));
}

TEST_P(Hopper, AttributesAreReadAndPreferencesSet) {
    const Kernel plain = basic("add");
    EXPECT_EQ(plain.attributes().max_dynamic_local_memory, info.local_memory - plain.limits().local_memory);
    EXPECT_THAT(refusal([&] { plain.set_preferences({.carveout = 101}); }), mentions("carveout", 101));
    plain.set_preferences({.carveout = 50});
    EXPECT_EQ(plain.attributes().preferences.carveout, on_cuda() ? 50 : -1);
    plain.set_preferences({});
    EXPECT_EQ(plain.attributes().preferences.carveout, -1);
    if (!info.has_clusters)
        return;
    const Kernel paired = kernel("paired");
    paired.set_preferences({.cluster_scheduling = ClusterScheduling::balanced});
    const KernelAttributes attributes = paired.attributes();
    EXPECT_EQ("sm_" + std::to_string(attributes.architecture), info.target);
    EXPECT_EQ(attributes.max_dynamic_local_memory, info.local_memory - 1024);
    EXPECT_THAT(attributes.required_cluster, ElementsAre(2, 1, 1));
    EXPECT_EQ(attributes.preferences.cluster_scheduling, ClusterScheduling::balanced);
}

} // namespace
} // namespace hotkern::test
