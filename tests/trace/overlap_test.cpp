// Arguments that share their memory.

#include "fixture.hpp"

#include <cstddef>
#include <functional>
#include <numeric>
#include <vector>

namespace hotkern::test {
namespace {

using testing::Each;
using testing::ElementsAre;

class TracedOverlap : public TraceTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(TracedOverlap);

TEST_P(TracedOverlap, AWriteIsSeenThroughAViewOfAnotherType) {
    const auto traced = hk::kernel([](ArrayRef floats, ArrayRef bits) {
        const auto i = hk::global_id();
        const auto before = bits[i];
        floats[i] = 1.0f;
        const auto change = bits[i] - before;
        floats[i] = 0.0f;
        bits[i] += change;
    });
    Array<float> a = zeros<float>(64);
    Array<int> apart = zeros(64), same{a.buffer()};
    for (int round = 0; round != 2; ++round) {
        a.fill(queue, 0.0f);
        run(traced, {}, a, same);
        EXPECT_THAT(a.to_host(queue), Each(1.0f));
        traced(queue, a, apart);
        EXPECT_THAT(apart.to_host(queue), Each(0));
    }
    const PreparedLaunch prepared = traced.prepare(queue, {}, a, apart);
    prepared.set(1, same);
    prepared();
    EXPECT_THAT(a.to_host(queue), Each(1.0f));
    EXPECT_THAT(traced.source(a, apart), testing::Not(testing::HasSubstr("volatile")));
}

TEST_P(TracedOverlap, OneArrayCanBeWrittenAsSeveralTypes) {
    Array<float> a = zeros<float>(4);
    run(hk::task([](ArrayRef floats, const Expr &at) {
            const auto before = floats.as<int>()[at];
            floats[0] = 2.0f;
            floats.as<Vec<int, 2>>()[1] = hk::cast<Vec<int, 2>>(floats.as<int>()[at] - before);
            hk::atomic_add(floats[3], floats[at + 2]);
        }),
        {}, a, 0);
    EXPECT_THAT(a.to_host(queue), ElementsAre(2, 0, 2, 4));
}

TEST_P(TracedOverlap, AMapReadsAllBeforeItWrites) {
    constexpr int side = 64;
    const auto add = hk::map(std::plus{});
    Array<int> a = counting(std::size_t{side} * side).reshape(Shape{side, side});
    EXPECT_THAT(refusal([&] { add.prepare(queue, {}, a, a, a.transpose()); }), mentions("overlaps", "pass a copy"));
    add(queue, a, a, a.transpose());
    std::vector<int> expected;
    for (int i = 0; i != side * side; ++i)
        expected.push_back((i / side + i % side) * (side + 1));
    EXPECT_EQ(a.to_host(queue), expected);

    // Interleaved views share no element, so they need no copy.
    Array<int> pairs = counting(6).reshape(Shape{3, 2});
    Array<int> left = pairs.view({Slice{}, 0});
    add.prepare(queue, {}, left, left, pairs.view({Slice{}, 1}))();
    EXPECT_THAT(pairs.to_host(queue), ElementsAre(1, 1, 5, 3, 9, 5));
}

TEST_P(TracedOverlap, AScanReadsAllBeforeItWrites) {
    constexpr std::size_t count = 20'000;
    Array<int> a = on_device(std::vector<int>(count + 64, 1));
    hk::scan(std::plus{}, 0).inclusive(queue, a.slice(64, count + 64), a.slice(0, count));
    std::vector<int> expected(count);
    std::iota(expected.begin(), expected.end(), 1);
    EXPECT_EQ(a.slice(64, count + 64).to_host(queue), expected);
}

TEST_P(TracedOverlap, OnlyAtomicsMayWriteAViewThatRepeatsItsElements) {
    Array<int> one = zeros(1);
    const std::ptrdiff_t strides[] = {0};
    AnyArray repeated(one.buffer(), type_of<int>(), Shape{4}, strides);
    EXPECT_THAT(refusal([&] { hk::map(std::identity{})(queue, repeated, counting(4)); }),
                mentions("argument 0", "stride of 0"));
    hk::kernel([](auto out) { hk::atomic_add(out[hk::global_id()], 2); })(queue, repeated);
    EXPECT_THAT(one.to_host(queue), ElementsAre(8));
}

} // namespace
} // namespace hotkern::test
