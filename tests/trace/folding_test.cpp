// Launches with more groups in y or z than the device allows.

#include "fixture.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace hotkern::test {
namespace {

/// A CPU has no such limit, so it is given a small one, and folds all the same.
class TracedFolding : public TraceTest {
protected:
    void SetUp() override {
        if (info.type == DeviceType::cpu)
            limits()[1] = limits()[2] = 6;
    }
    void TearDown() override { std::copy_n(before_.max_groups, 3, limits()); }

    const std::size_t beyond = info.type == DeviceType::cpu ? 7 : 65537;

private:
    std::size_t *limits() const { return const_cast<DeviceInfo &>(info).max_groups; }

    const DeviceInfo before_ = info;
};
HOTKERN_TEST_ON_EVERY_DEVICE(TracedFolding);

TEST_P(TracedFolding, EachElementOfATallArrayIsVisitedOnce) {
    const auto number = hk::kernel([](ArrayRef out) {
        const auto x = hk::global_id(0), y = hk::global_id(1);
        out(y, x) += y * 3 + x;
    });
    const auto expect_numbered = [&](const Array<int> &array) {
        std::vector<int> expected(array.size());
        std::iota(expected.begin(), expected.end(), 0);
        EXPECT_TRUE(array.to_host(queue) == expected) << to_string(array.shape());
    };
    const auto tall = [&](std::size_t rows) { return zeros(rows * 3).reshape(Shape{rows, 3}); };
    Array<int> direct = tall(beyond * 64 + 1);
    number(queue, direct);
    expect_numbered(direct);

    Array<int> small = tall(64);
    const PreparedLaunch prepared = number.prepare(queue, {}, small);
    for (const std::size_t rows : {beyond * 64 + 5, std::size_t{64}}) {
        Array<int> other = tall(rows);
        prepared.set(0, other);
        prepared();
        expect_numbered(other);
    }
}

TEST_P(TracedFolding, IdsAndSizesAreThoseOfTheLaunch) {
    const auto report = hk::kernel([](ArrayRef counts, ArrayRef seen) {
        const auto y = hk::global_id(1) - 10, z = hk::global_id(2);
        hk::atomic_add(counts[z * hk::global_size(1) + y], 1);
        hk::atomic_max(seen[0], hk::group_id(1));
        hk::atomic_max(seen[1], hk::group_id(2));
        hk::atomic_max(seen[2], hk::group_count(1));
        hk::atomic_max(seen[3], hk::group_count(2));
        hk::atomic_max(seen[4], hk::global_size(2));
    });
    for (const auto &[y, z] : {std::pair{beyond, std::size_t{2}}, std::pair{std::size_t{3}, beyond}}) {
        Array<int> counts = zeros(y * z * 4), seen = zeros(5);
        report(queue, {.groups = {3, y, z}, .local = {1, 2, 2}, .offset = {0, 10, 0}}, counts, seen);
        EXPECT_EQ(std::ranges::count(counts.to_host(queue), 3), y * z * 4);
        EXPECT_THAT(seen.to_host(queue), testing::ElementsAre(y - 1, z - 1, y, z, 2 * z));
    }
}

TEST_P(TracedFolding, TooManyEvenForThatAreRefused) {
    if (info.max_groups[1] > beyond)
        GTEST_SKIP() << "only CUDA limits the groups in y";
    const auto mark = hk::kernel([](ArrayRef out) { out[0] = hk::group_id(2); });
    Array<int> out = zeros(1);
    EXPECT_THAT(refusal([&] {
                    mark(queue, {.groups = {1, beyond, beyond}, .local = {1, 1, 1}}, out);
                }),
                mentions(beyond, "together"));
}

} // namespace
} // namespace hotkern::test
