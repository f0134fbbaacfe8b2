// A read that stands under `&&`, `||` or `select` is either kept there or refused, whatever stands beside it.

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

TEST(ShortCircuitsInText, AHelperThatReturnsAValueIsNoticed) {
    EXPECT_THAT(trace_error_of([](auto a) { a[0] = a.size() > 1 && halvings(a[1]) > 2; }), mentions("a && [&]"));
    EXPECT_THAT(trace_error_of([](auto a) { a[0] = hk::select(a.size() > 1, a[1], halvings(a.size())); }),
                testing::AnyOf(mentions("name first"), mentions("hk::select(condition, [&]")));
    EXPECT_NO_THROW(text_of([](auto a) {
        const Expr known = halvings(a[2]);
        hk::Var changed = 0;
        changed += 1;
        a[0] = a.size() > 1 && known > Expr(changed);
    }));
}

TEST(ShortCircuitsInText, StatementsOnTheRightAreNoticedHoweverTheyAreHidden) {
    const auto refuses = [](auto right) {
        const auto with_and = [&](auto a) { a[0] = a.size() > 1 && right(a) > 0; };
        const auto with_or = [&](auto a) {
            const auto is_short = a.size() < 2;
            a[0] = is_short || right(a) > 0;
        };
        EXPECT_THAT(trace_error_of(with_and), mentions("a && [&]"));
        EXPECT_THAT(trace_error_of(with_or), mentions("a && [&]"));
    };
    refuses([](ArrayRef a) {
        const auto old = hk::atomic_add(a[1], 1.0f);
        return old + 1;
    });
    refuses([](ArrayRef a) {
        a[1] = 7;
        return a.size();
    });
    refuses([](ArrayRef a) { return hk::function("next", [](auto x) { return x + 1; })(hk::atomic_add(a[1], 1.0f)); });
    refuses([](ArrayRef a) {
        const auto steps = halvings(a[1]);
        return steps * steps;
    });
    const auto assigns = [](auto a) {
        hk::Var found = 0.0f;
        a[0] = a.size() > 1 && (found = a[1]) > 0;
    };
    EXPECT_THAT(trace_error_of(assigns), mentions("a && [&]"));
    EXPECT_NO_THROW(text_of([](auto a) { a[0] = halvings(a[1]) > 0 && halvings(a.size()) > 1 && a[2] > 0 && 1; }));
}

TEST(ShortCircuitsInText, MakingAStructIsAStatement) {
    const auto body = [](auto a) { a[0] = hk::select(a.size() > 1, hk::make<Tally>({1, a[1]}), Tally{})["weight"]; };
    EXPECT_THAT(trace_error_of(body), mentions("hk::select(condition, [&]"));
}

TEST(ShortCircuitsInText, AConditionWithStatementsNeedsANameBeforeItShortCircuitsARead) {
    EXPECT_THAT(trace_error_of([](auto a) { a[0] = hk::select(halvings(a.size()) > 0, a[1] + 1, 0); }),
                mentions("name first"));
    EXPECT_NO_THROW(text_of([](auto a) { a[0] = hk::select(halvings(a[1]) > 0, a.size() + 1, 0); }));
    EXPECT_NO_THROW(text_of([](auto a) {
        const auto is_valid = halvings(a.size()) > 0;
        a[0] = hk::select(is_valid, a[1], 0);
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
