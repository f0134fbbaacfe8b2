// The ways in which a tracing language can differ from what its C++ seems to say. Those that must not compile are in
// misuse.cpp.

#include "fixture.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

namespace hotkern::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Traps : public TraceTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(Traps);

TEST(TrapsInText, TheOrderOfEvaluationLeavesNoMark) {
    const auto body = [](bool is_left_first) {
        return [is_left_first](auto a) {
            hk::Var v = a[9];
            v += 1;
            std::optional<Expr> sides[2];
            for (const int side : {!is_left_first, is_left_first}) {
                const hk::Var copy = v; // as a helper's parameter
                const Expr loaded = a[side] + copy;
                sides[side].emplace(loaded * loaded);
            }
            a[2] = 0;
            a[3] = *sides[0] - *sides[1];
        };
    };
    EXPECT_EQ(text_of(body(true)), text_of(body(false)));
}

TEST_P(Traps, AReadHappensWhereItIsWritten) {
    Array<int> out = on_device<int>({0, 0, 7, 0, 0, 0, 0, 0});
    run(hk::task([](auto a) {
            hk::Var v = 1;
            auto old = v + 1;
            v = 0;
            a[0] = old;
            a[1] = v;

            auto element = a[2];
            a[2] = 8;
            a[3] = element;

            auto before = a[4] + 5;
            hk::atomic_add(a[4], 1);
            a[5] = before;

            auto own = hk::shared<int>(1);
            own[0] = 3;
            auto early = own[0];
            hk::barrier();
            own[0] = 4;
            a[6] = early;

            hk::Var end = 3;
            for ([[maybe_unused]] auto i : hk::range(end))
                a[7] = ++end;
        }),
        {}, out);
    EXPECT_THAT(out.to_host(queue), ElementsAre(2, 0, 8, 7, 1, 5, 3, 6));
}

TEST_P(Traps, ACopyOrAMoveIsANewVariable) {
    Array<int> out = zeros(6);
    run(hk::task([](auto a) {
            hk::Var x = 1, y = 2;
            std::swap(x, y);
            hk::Var copy = x;
            hk::Var moved = std::move(y);
            x += 10;
            y = 20;
            const auto by_value = [](auto own) {
                own += 100;
                return own;
            };
            a[4] = by_value(x);
            std::vector<hk::Var<>> many;
            for (int i = 0; i != 5; ++i)
                many.emplace_back(i);
            many[0] += many[4];
            a[0] = x, a[1] = y, a[2] = copy, a[3] = moved, a[5] = many[0];
        }),
        {}, out);
    EXPECT_THAT(out.to_host(queue), ElementsAre(12, 20, 2, 1, 112, 4));
}

TEST_P(Traps, CapturesFreezeInEachKernelObject) {
    int value = 1;
    const auto make = [&] { return hk::task([&value](auto a) { a[0] = value; }); };
    const auto first = make(), second = make();
    Array<int> out = zeros(1);
    const auto result_of = [&](const auto &traced) { return traced(queue, out), out.to_host(queue)[0]; };
    EXPECT_EQ(result_of(first), 1);
    value = 2;
    EXPECT_EQ(result_of(second), 2);
    EXPECT_EQ(result_of(first), 1);
    first.clear();
    EXPECT_EQ(result_of(first), 2);
}

TEST_P(Traps, AKernelOnAnotherLineIsAHit) {
    for (const bool checked : {false, true}) {
        const auto here = hk::kernel([](auto a) { a[hk::global_id()] = 41; }, {.checked = checked});
        const auto lower = hk::kernel(
            [](auto a) {
                const auto i = hk::global_id();
                a[i] = 41;
            },
            {.checked = checked});
        const std::string key = here.compile(context, ArrayOf<int>{}).report().key;
        const BuildReport report = lower.compile(context, ArrayOf<int>{}).report();
        EXPECT_EQ(report.key, key);
        EXPECT_EQ(report.cache, CacheResult::hit);
    }
}

TEST_P(Traps, AShortCircuitKeepsItsLoads) {
    // Checked mode would report any load that escaped.
    const auto guarded = hk::kernel(
        [](auto out, auto x) {
            const auto square = [](auto value) { return value * value; };
            const auto i = hk::global_id();
            hk::Var flags = 0;
            hk::if_(i < x.size() && x[i] > 0, [&] {
                flags |= 1;
            }).else_if(i >= x.size(), [&] {
                  flags |= 2;
              }).else_if(x[i] == 0, [&] { flags |= 4; });
            flags |= (i >= x.size() || square(x[i]) == 4) << 3;
            flags |= hk::select(i < x.size(), square(x[i] + 1), 0) << 4;
            const auto counted = i < x.size() && [&] { return hk::atomic_add(x[i], 0) == 1; };
            out[i] = flags + 1000 * counted + hk::select(i != 0, 0 / i, 0);
        },
        {.checked = true});
    Array<int> out = zeros(4), x = counting(3);
    run(guarded, {}, out, x);
    EXPECT_THAT(out.to_host(queue), ElementsAre(4 + 16, 1 + 64 + 1000, 1 + 8 + 144, 2 + 8));
}

TEST(TrapsInText, ShortCircuitedStatementsMustBeALambda) {
    EXPECT_THAT(trace_error_of([](auto a) { a[0] = a[1] > 0 && hk::atomic_add(a[2], 1) > 0; }), mentions("a && [&]"));
    const auto sum = [](auto a) {
        hk::Var total = 0.0f;
        for (auto i : hk::range(4))
            total += a[i];
        return total * 2;
    };
    EXPECT_THAT(trace_error_of([&](auto a) { a[0] = hk::select(a.size() >= 4, sum(a), 0); }),
                mentions("hk::select(condition, [&]"));
    const auto sign = [](auto x) {
        hk::Var result = 1;
        hk::if_(x < 0, [&] { result = -1; });
        return result;
    };
    EXPECT_THAT(trace_error_of([&](auto a) { a[0] = a.size() > 1 && sign(a[1]) > 0; }), mentions("a && [&]"));
    EXPECT_THAT(trace_error_of([&](auto a) { a[0] = a.size() > 1 && sign(a.size()) > a[1]; }), mentions("a && [&]"));
    EXPECT_NO_THROW(text_of([&](auto a) { a[0] = a[1] > 0 && sign(a.size()) > 0; }));
    EXPECT_NO_THROW(text_of([&](auto a) {
        const auto known = sum(a);
        const auto old = hk::atomic_add(a[2], 1);
        a[0] = a[1] > 0 && known > old;
    }));
}

TEST(TrapsInText, APlainBreakOrReturnIsNoticed) {
    const int line = __LINE__ + 2;
    const std::string message = trace_error_of([](auto a) {
        for (auto i : hk::range(4)) {
            a[i] = 0;
            break;
        }
        a[0] = 1;
    });
    EXPECT_THAT(message, mentions(place(line), "hk::break_()"));
    EXPECT_THAT(trace_error_of([](auto a) {
                    for (auto i : hk::range(a.size())) {
                        a[i] = 0;
                        return;
                    }
                }),
                mentions("plain break, return"));
    EXPECT_THAT(trace_error_of([](auto a) { hk::if_(a[0] > 0, [&] { return; }); }), mentions("hk::return_()"));
    EXPECT_THAT(trace_error_of([](auto a) { hk::if_(a[0] > 0, [&] { hk::break_(); }); }),
                mentions("not in a traced loop"));
}

TEST(TrapsInText, AValueCannotLeaveItsBlockFunctionOrTrace) {
    std::optional<Expr> kept;
    const int line = __LINE__ + 2;
    const std::string message = trace_error_of([&](auto a) {
        hk::if_(a[0] > 0, [&] { kept.emplace(a[1] + 1); });
        a[2] = *kept;
    });
    EXPECT_THAT(message, mentions(place(line), place(line + 1), "hk::Var"));
    EXPECT_THAT(trace_error_of([&](auto a) { a[0] = *kept; }), mentions("another trace"));
    EXPECT_THAT(refusal<TraceError>([&] { *kept + 1; }), mentions(place(__LINE__), "hk::kernel"));
    EXPECT_THAT(trace_error_of([](auto a) {
                    const auto outer = a[0];
                    a[1] = hk::function("inner", [&](auto x) { return x + outer; })(1);
                }),
                mentions("Pass it as an argument"));
}

TEST(TrapsInText, ALiteralTakesTheTracedType) {
    const std::string text =
        text_of([](auto a) { a[0] = hk::pow(a[1] * 0.5, 1.5) + a[2] * hk::select(a[3] < 0.1, -1.0, 1.0); });
    EXPECT_THAT(text, mentions("0.5f", "1.5f", "0.1f", "-1.0f"));
    EXPECT_THAT(text, Not(HasSubstr("double")));
}

TEST_P(Traps, FloatsArriveExactly) {
    const auto arrive = [&]<class Real, class Bits>(Real, Bits) {
        using Limits = std::numeric_limits<Real>;
        const std::vector<Real> numbers{Real(0.1),
                                        Real(-0.0),
                                        Limits::quiet_NaN(),
                                        -Limits::quiet_NaN(),
                                        Limits::infinity(),
                                        -Limits::infinity(),
                                        Limits::denorm_min(),
                                        Limits::max(),
                                        std::nextafter(Real(1), Real(2))};
        Array<Real> out = zeros<Real>(numbers.size());
        run(hk::task([&](auto a) {
                for (std::size_t i = 0; i != numbers.size(); ++i)
                    a[i] = numbers[i];
            }),
            {}, out);
        const std::vector<Real> got = out.to_host(queue);
        for (std::size_t i = 0; i != numbers.size(); ++i)
            EXPECT_EQ(std::bit_cast<Bits>(got[i]), std::bit_cast<Bits>(numbers[i])) << numbers[i];
    };
    arrive(0.0f, 0U);
    arrive(0.0, 0ULL);
}

TEST_P(Traps, NoBoundsCheckSkipsABarrier) {
    const auto rotate = hk::kernel([](auto a) {
        const auto i = hk::global_id();
        auto tile = hk::shared<int>(8);
        tile[hk::local_id()] = hk::select(i < a.size(), a[i], -1);
        hk::barrier();
        hk::if_(i < a.size(), [&] { a[i] = tile[(hk::local_id() + 1) % 8]; });
    });
    Array<int> a = counting(10);
    EXPECT_THAT(rotate.source(a), Not(HasSubstr("return")));
    run(rotate, {.local = 8}, a);
    EXPECT_THAT(a.to_host(queue), ElementsAre(1, 2, 3, 4, 5, 6, 7, 0, 9, -1));

    const auto unaware = hk::kernel([](auto b) {
        hk::barrier();
        b[hk::global_id()] = 1;
    });
    EXPECT_THAT(refusal([&] { unaware(queue, {.local = 8}, a); }), mentions("does not divide"));
}

} // namespace
} // namespace hotkern::test
