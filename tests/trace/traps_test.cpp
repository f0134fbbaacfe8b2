// The ways in which a tracing language can differ from what its C++ seems to say. Those that must not compile are in
// misuse.cpp.

#include "fixture.hpp"

#include <bit>
#include <cmath>
#include <complex>
#include <limits>
#include <optional>
#include <set>
#include <string>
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

TEST_P(Traps, AKernelFollowsWhatItCapturesByReference) {
    int value = 1;
    const auto store = [&value](auto a) { a[0] = value; };
    const auto following = hk::task(store), frozen = hk::task(store, {.retrace = false});
    const auto add = hk::function("add", [pointer = &value](auto x) { return x + *pointer; });
    const auto applying = hk::task([](auto a, auto function) { a[0] = function(10); });
    const auto scaled = hk::map([&value](auto x) { return x * value; });
    const auto total = hk::reduce(std::plus{}, 0, [&value](auto x) { return x * value; });
    Array<int> out = zeros(1);
    const Array<int> seven = on_device<int>({7});
    const auto result_of = [&](const auto &traced, const auto &...more) {
        return traced(queue, out, more...), out.to_host(queue)[0];
    };
    for (const int now : {1, 2, 1}) {
        value = now;
        EXPECT_EQ(result_of(following), now);
        EXPECT_EQ(result_of(frozen), 1);
        EXPECT_EQ(result_of(applying, add), 10 + now);
        EXPECT_EQ(result_of(scaled, seven), 7 * now);
        EXPECT_EQ(total(queue, seven), 7 * now);
    }
    EXPECT_EQ(following.trace_count(), 2);
}

TEST(TrapsInText, AKernelThatCapturesOnlyNumbersIsTracedOnce) {
    static int runs = 0;
    const auto traced = hk::kernel([tile = std::size_t{64}, scale = 0.5](auto a) { ++runs, a[tile] = scale; });
    EXPECT_EQ(traced.source(ArrayOf<float>{}), traced.source(ArrayOf<float>{}));
    EXPECT_EQ(runs, 1);
}

// AddressSanitizer may move local variables off the stack, where they cannot be watched.
[[gnu::no_sanitize_address]] void set_host_variable_in_branch(ArrayRef a) {
    float sign = 1;
    hk::if_(a[0] < 0, [&] { sign = -1; });
    a[1] = sign;
}

[[gnu::no_sanitize_address]] void count_rounds_on_host(ArrayRef a) {
    int rounds = 0;
    hk::while_([&] { return a[0] > 1; }, [&] { a[0] /= 2, ++rounds; });
    a[1] = rounds;
}

[[gnu::noinline]] void use_scratch_variable_in_branch(ArrayRef a) {
    int scratch = 0;
    hk::if_(a[0] < 0, [&] { scratch = 4, a[1] = scratch; });
}

TEST(TrapsInText, AHelpersScratchVariableIsNewInEachCall) {
    EXPECT_NO_THROW(text_of([](ArrayRef a) { use_scratch_variable_in_branch(a), use_scratch_variable_in_branch(a); }));
}

TEST(TrapsInText, EveryPartOfARecordTellsTwoTracesApart) {
    std::size_t extent = 2;
    std::string code = "$0", format = "a";
    int literal = 1;
    bool is_inside = false;
    const auto traced = hk::task([&](ArrayRef a) {
        const auto own = hk::per_thread<int>(extent);
        own[a[0]] = hk::native<int>({code, code}, {literal});
        hk::if_(a[1] > 0, [&] {
            hk::printf(format);
            if (is_inside)
                hk::fence();
        });
        if (!is_inside)
            hk::fence();
        a[2] = own[1];
    });
    std::set<std::string> texts;
    const auto is_new = [&] { return texts.insert(traced.source(ArrayOf<int>{})).second; };
    EXPECT_TRUE(is_new());
    EXPECT_TRUE((extent = 3, is_new()));
    EXPECT_TRUE((code = "-$0", is_new()));
    EXPECT_TRUE((format = "b", is_new()));
    EXPECT_TRUE((literal = 2, is_new()));
    EXPECT_TRUE((is_inside = true, is_new()));
    EXPECT_FALSE(is_new());
    EXPECT_EQ(traced.trace_count(), texts.size());
}

TEST(TrapsInText, AHostVariableCannotCarryAValueOutOfATracedBlock) {
    EXPECT_THAT(trace_error_of(&set_host_variable_in_branch), mentions("traps_test.cpp", "host variable", "hk::Var"));
    EXPECT_THAT(trace_error_of(&count_rounds_on_host), mentions("host variable"));
    EXPECT_NO_THROW(text_of([](ArrayRef a) {
        int j = 0;
        const int width = 4;
        hk::if_(a[0] < 0, [&] {
            for (j = 0; j != width; ++j)
                a[j] = 0;
        });
        for (j = 0; j != 2 * width; ++j)
            a[j] += width;
    }));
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

TEST(TrapsInText, ArraysCannotStaySwappedWhenATracedBlockEnds) {
    const auto ping_pong = [](int swaps) {
        return [swaps](ArrayRef out) {
            auto a = hk::per_thread<float>(1), b = hk::per_thread<float>(1);
            std::swap(a, out);
            for ([[maybe_unused]] auto round : hk::range(out.size()))
                for (int step = 0; step != swaps; ++step) {
                    ArrayRef own = a;
                    own = b;
                    own[0] = a[0] * 2;
                    std::swap(a, b);
                }
        };
    };
    EXPECT_THAT(trace_error_of(ping_pong(1)), mentions("traps_test.cpp", "hk::ArrayRef", "Swap twice"));
    EXPECT_NO_THROW(text_of(ping_pong(2)));
    EXPECT_THAT(trace_error_of([](ArrayRef a) { hk::if_(a[0] > 0, [&] { a = hk::shared<float>(1); }); }),
                mentions("swaps or assigns"));
}

TEST_P(Traps, ANamedFunctionFollowsWhatItCaptures) {
    const auto traced = hk::task([](ArrayRef out) {
        int factor = 0;
        const auto inner = hk::function("inner", [&](auto x) { return x * factor; });
        const auto outer = hk::function("outer", [&](auto x) {
            auto own = hk::per_thread<int>(1);
            own[0] = inner(x);
            return own[0] + 1;
        });
        for (int call = 0; call != 4; ++call) {
            factor = 2 + call % 2;
            out[call] = outer(out.size());
        }
    });
    Array<int> out = zeros(4);
    run(traced, {}, out);
    EXPECT_THAT(out.to_host(queue), ElementsAre(9, 13, 9, 13));
    EXPECT_THAT(traced.source(out), testing::AllOf(HasSubstr("outer_function_0"), Not(HasSubstr("_function_1"))));
}

TEST_P(Traps, ALiteralThatAFloatCannotHoldStaysDouble) {
    Array<double> out = zeros<double>(5);
    run(hk::task([](auto a, auto large, auto small) {
            a[0] = large * 1e-60;
            a[1] = -1e60 * small;
            a[2] = small > 1e-60 && hk::fmin(large * large, 1e300) < 1e301;
            a[3] = (hk::make<std::complex<float>>({large, 0}) * std::complex{0.0, 1e-60})["imag"];
            a[4] = large * hk::select(small > 0, 1e-44, 1.0);
        }),
        {}, out, 0x1p100f, 0x1p-100f);
    EXPECT_THAT(out.to_host(queue),
                ElementsAre(0x1p100 * 1e-60, -1e60 * 0x1p-100, 1, 0x1p100 * 1e-60, 0x1p100 * 1e-44));
    EXPECT_THAT(text_of([](auto a) { a[0] = a[1] * 3.4028235e38 + a[2] * 1e-37 + a[3] * 0.0 + a[4] * HUGE_VAL; }),
                Not(HasSubstr("double")));
}

TEST(TrapsInText, AnIntegerLiteralMustFitWhereItIsStored) {
    EXPECT_THAT(trace_error_of([](auto) { hk::Var<std::uint8_t>() = 256; }), mentions("256", "does not fit"));
    EXPECT_THAT(trace_error_of([](auto) { hk::atomic_min(hk::shared<int>(1)[0], std::int64_t{1} << 40); }),
                mentions("does not fit in int"));
    EXPECT_NO_THROW(text_of([](auto) { hk::Var<std::uint8_t>(-1) = 255; }));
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
