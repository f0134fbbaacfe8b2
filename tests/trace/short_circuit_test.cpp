// The reads and statements in a side of `&&`, `||` or `select` happen only if that side is chosen.

#include "fixture.hpp"

namespace hotkern::test {
namespace {

struct Tally {
    int count;
    float weight;
};
HOTKERN_STRUCT(Tally, count, weight);

class ShortCircuits : public TraceTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(ShortCircuits);

/// It has statements, and touches no array.
Expr halvings(const Expr &start) {
    hk::Var rest = start;
    hk::Var steps = 0;
    hk::while_([&] { return rest > 1; }, [&] { rest /= 2, steps += 1; });
    return steps;
}

TEST_P(ShortCircuits, EffectsHappenOnlyOnTheChosenSide) {
    const auto traced = hk::kernel([](ArrayRef out, ArrayRef counts) {
        const auto i = hk::global_id();
        const auto next_slot = [&](int counter) {
            const auto slot = hk::atomic_add(counts[counter], 1);
            return slot + 1;
        };
        const auto unrelated = [&](int counter) {
            hk::atomic_add(counts[counter], 1);
            return 5;
        };
        const auto leaves = [] { return hk::return_(), 0; };
        const auto is_first = i == 0;
        hk::Var v = 0;
        out(i, 0) = hk::select(i == 0, next_slot(0), -1);
        out(i, 1) = hk::select(i != 0, -1, unrelated(1));
        out(i, 2) = hk::select(is_first, unrelated(2), hk::select(i == 1, unrelated(3), unrelated(4)) + 1);
        out(i, 3) = (is_first && next_slot(5) > 0) + 2 * (!is_first || unrelated(6) < i) + 4 * (i == 2 && (v = 7) > 0);
        out(i, 4) = hk::select(++v > 1, v, -v);
        out(i, 5) = hk::select(i < 3, 9, leaves());
    });
    Array<int> out = zeros(24).reshape(Shape{4, 6}), counts = zeros(7);
    run(traced, {}, out, counts);
    EXPECT_THAT(counts.to_host(queue), testing::ElementsAre(1, 1, 1, 1, 2, 1, 1));
    EXPECT_THAT(out.to_host(queue), testing::ElementsAreArray({1,  5,  5, 1, -1, 9, -1, -1, 6, 2, -1, 9, //
                                                               -1, -1, 6, 6, 8,  9, -1, -1, 6, 2, -1, 0}));
}

TEST_P(ShortCircuits, ReadsStayUnderTheirConditionBesideStatements) {
    // Checked mode would report a read that escaped.
    const auto traced = hk::kernel(
        [](ArrayRef out, ArrayRef x) {
            const auto i = hk::global_id();
            const auto sign = [](const Expr &value) {
                hk::Var result = 1;
                hk::if_(value < 0, [&] { result = -1; });
                return result;
            };
            out(i, 0) = hk::select(i < x.size(), halvings(x[i]), -1);
            out(i, 1) = hk::select(i < x.size(), x[i], sign(-i));
            out(i, 2) = hk::select(i >= x.size(), sign(i), x[i]);
            out(i, 3) = hk::select(sign(x.size() - 1 - i) > 0, x[i] + 1, 0);
            out(i, 4) = hk::select(i < x.size(), hk::make<Tally>({x[i], 0}), Tally{3, 0})["count"];
            out(i, 5) = i < x.size() && sign(i) < x[i];
        },
        {.checked = true});
    Array<int> out = zeros(12).reshape(Shape{2, 6});
    run(traced, {}, out, on_device<int>({8}));
    EXPECT_THAT(out.to_host(queue), testing::ElementsAre(3, 8, 8, 9, 8, 1, -1, -1, 1, 0, 3, 0));
}

TEST(ShortCircuitsInText, ASideIsPrintedAsItsLambdaWouldBe) {
    EXPECT_EQ(text_of([](auto a) { a[0] = hk::select(a.size() > 1, halvings(a[1]), a[2]); }), text_of([](auto a) {
                  a[0] = hk::select(
                      a.size() > 1, [&] { return halvings(a[1]); }, [&] { return a[2]; });
              }));
    // What has a name was evaluated before the call, as in C++.
    const std::string named = text_of([](auto a) {
        const auto old = hk::atomic_add(a[1], 1);
        a[0] = hk::select(a.size() > 1, old, 0) + (a.size() > 2 && old > 0);
    });
    EXPECT_THAT(named, testing::Not(testing::HasSubstr("if (arg0_size")));
}

TEST(ShortCircuitsInText, AHostBoolCannotStopStatements) {
    const auto with_flag = [](bool flag) { return [flag](auto a) { a[0] = flag && hk::atomic_add(a[1], 1) > 0; }; };
    EXPECT_THAT(trace_error_of(with_flag(false)), mentions("hk::Expr(flag)"));
    EXPECT_NO_THROW(text_of(with_flag(true)));
    EXPECT_NO_THROW(text_of([](auto a) { a[0] = false && a[1] > 0; }));

    // The side's value need not come from its statements.
    const auto marked = [](const ArrayRef &a) { return a[1] = 1, a[2] > 0; };
    const auto counted = [](const ArrayRef &a) { return hk::atomic_add(a[1], 1), 5; };
    EXPECT_THAT(trace_error_of([&](auto a) { a[0] = false && marked(a); }), mentions("hk::Expr(flag)"));
    EXPECT_THAT(trace_error_of([&](auto a) { a[0] = true || counted(a) < a.size(); }), mentions("hk::Expr(flag)"));
    EXPECT_THAT(trace_error_of([](auto a) { a[0] = false && halvings(a[1]) > 0; }), mentions("hk::Expr(flag)"));
    EXPECT_THAT(trace_error_of([](auto a) {
                    hk::Var v = 0;
                    a[0] = false && ++v > 0;
                }),
                mentions("hk::Expr(flag)"));
}

TEST(ShortCircuitsInText, TheRemedyForAHostBoolKeepsTheText) {
    const auto after_a_store = [](const auto &test) {
        return text_of([&](auto a) {
            a[2] = 1;
            hk::if_(a.size() > 3, [&] { a[0] = test(a); });
        });
    };
    EXPECT_EQ(after_a_store([](auto a) { return false && a[1] > 0; }),
              after_a_store([](auto a) { return Expr(false) && a[1] > 0; }));
}

TEST(ShortCircuitsInText, ASideThatGivesAHostValueCannotHaveStatements) {
    EXPECT_THAT(trace_error_of([](auto a) { a[0] = a.size() > 1 && (a[1] = 1, true); }), mentions("hk::Expr(side)"));
    EXPECT_THAT(trace_error_of([](auto a) { a[0] = a[2] > 1 || (a[1] = 1, 0); }), mentions("hk::Expr(side)"));
    EXPECT_NO_THROW(text_of([](auto a) {
        const auto is_long = a.size() > 1;
        a[1] = 1;
        a[0] = (is_long && true) + (a[1] > 0 || false);
    }));
}

TEST_P(ShortCircuits, AStructFromTheHostLeavesAReadUnderItsCondition) {
    // Checked mode would report a read that escaped. One of the two comes first, in whichever order the host evaluates.
    const auto padded = hk::kernel(
        [](auto out, auto x) {
            const auto i = hk::global_id();
            const auto one = hk::select(i < x.size(), x[i], Tally{10, 0});
            out[i] = one["count"];
            out[i] += hk::select(i >= x.size(), Tally{200, 0}, x[i])["count"];
        },
        {.checked = true});
    Array<int> out = zeros(3);
    run(padded, {}, out, on_device<Tally>({{1, 0}, {2, 0}}));
    EXPECT_THAT(out.to_host(queue), testing::ElementsAre(2, 4, 210));
}

} // namespace
} // namespace hotkern::test
