// Collective operations and runs, as C++ spells them. python/tests/groups_test.py has the property tests.

#include "fixture.hpp"

#include <complex>
#include <vector>

namespace hotkern::test {
namespace {

using TracedGroups = TraceTest;
HOTKERN_TEST_ON_EVERY_DEVICE(TracedGroups);

TEST_P(TracedGroups, ANamedFunctionActsOnTheWorkItemsThatCallIt) {
    const auto count_odd = function("count_odd", [](const Expr &t) {
        if_(t % 2 == 0, [&] { return_(-1); });
        return group_reduce(1);
    });
    const auto body = [&](const ArrayRef &out) {
        const Expr t = local_id();
        const Expr row = global_id() * 4;
        out[row] = select(t < 10, count_odd(t), 0) + 100 * count_odd(t);
        out[row + 1] = t >= 35 && sub_group_all(t >= 35);
        const Expr z = make<std::complex<float>>({cast<float>(t), 1});
        out[row + 2] = cast<int>(sub_group_reduce(shuffle_xor(z, 1))["imag"]);
        if_(t % 3 == 0, [&] {
            out[row + 3] = sub_group_exclusive_scan(
                t, [](const Expr &, const Expr &later) { return later; }, -5);
        });
    };
    auto out = zeros(400 * 40 * 4);
    run(kernel(body), {.groups = 400, .local = 40}, out);

    std::vector<int> expected;
    for (int item = 0; item != 400 * 40; ++item) {
        const int t = item % 40;
        const int first = t % 2 == 0 ? -1 : 5;
        const int before = t == 0 || t == 33 ? -5 : t - 3;
        expected.insert(expected.end(), {(t < 10 ? first : 0) + (t % 2 == 0 ? -100 : 2000), t >= 35, t < 32 ? 32 : 8,
                                         t % 3 == 0 ? before : 0});
    }
    EXPECT_TRUE(out.to_host(queue) == expected);
}

// PoCL 3.1 gave all groups one copy of the array, unless the function was inlined.
TEST_P(TracedGroups, EachGroupHasItsOwnSharedArrayInANamedFunction) {
    const auto swap = function("swap", [](const ArrayRef &tile, const Expr &value) {
        tile[local_id()] = value;
        barrier();
        const Expr other = tile[63 - local_id()];
        barrier();
        return other;
    });
    const auto there_and_back = [&](const ArrayRef &x) {
        const ArrayRef tile = shared<int>(64);
        x[global_id()] = swap(tile, swap(tile, x[global_id()]));
    };
    auto x = counting(1 << 20);
    run(kernel(there_and_back), {.local = 64}, x);
    EXPECT_TRUE(x.to_host(queue) == counting(1 << 20).to_host(queue));
}

TEST_P(TracedGroups, RunsAreCutAtTheEndOfTheArrayAlsoWhenChecked) {
    const auto reverse = [](const ArrayRef &y, const ArrayRef &x) {
        const std::vector<Expr> values = load(x, {4 * global_id()}, 4, -1);
        store(y, {4 * global_id()}, {values.rbegin(), values.rend()});
    };
    for (const bool checked : {false, true}) {
        auto y = zeros(7);
        run(kernel(reverse, {.checked = checked}), {.global = 5}, y, counting(6));
        EXPECT_THAT(y.to_host(queue), testing::ElementsAre(3, 2, 1, 0, -1, -1, 5));
    }
}

} // namespace
} // namespace hotkern::test
