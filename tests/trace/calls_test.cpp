// Specialisation, sizes, and the ways to launch.

#include "fixture.hpp"

#include <hotkern/multi.hpp>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <thread>

namespace hotkern::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class TracedCalls : public TraceTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(TracedCalls);

TEST_P(TracedCalls, AReadBeforeTheKernelsOwnBoundsCheckKeepsTheHiddenOne) {
    const auto copy = hk::kernel(
        [](auto out, auto x) {
            const auto i = hk::global_id();
            const auto value = x[i];
            hk::if_(i < out.size(), [&] { out[i] = value; });
        },
        {.checked = true});
    Array<int> out = zeros(1001);
    run(copy, {}, out, counting(1001));
    copy(queue, {.global = 1001}, out, counting(1001));
    EXPECT_EQ(out.to_host(queue).back(), 1000);
}

TEST_P(TracedCalls, AnIdThatANamedFunctionIndexesWithRunsOverThatAxis) {
    const auto fill_row = hk::function("fill_row", [](auto a, auto row) {
        for (const auto column : hk::range(a.shape(1)))
            a(row, column) = row;
    });
    Array<int> out = zeros(6).reshape(Shape{2, 3});
    run(hk::kernel([&](auto a) { fill_row(a, hk::global_id()); }, {.checked = true}), {}, out);
    EXPECT_THAT(out.to_host(queue), ElementsAre(0, 0, 0, 1, 1, 1));
}

TEST_P(TracedCalls, EachLocalArrayIsAlignedForItsType) {
    using Wide = Vec<float, 8>;
    const auto stage = hk::task([](auto out, auto narrow, auto wide, auto value) {
        narrow[0] = 1;
        wide[out[0]] = value;
        hk::barrier();
        out[0] = narrow[0] + hk::cast<int>(wide[out[1]][7]);
    });
    Array<int> out = zeros(2);
    run(stage, {}, out, hk::local<int>(1), hk::local<Wide>(2), Wide{0, 1, 2, 3, 4, 5, 6, 7});
    EXPECT_THAT(out.to_host(queue), ElementsAre(8, 0));
}

TEST_P(TracedCalls, AnArrayIsReadAsAnotherTypeOnlyWhereItIsAligned) {
    const auto last_lane = hk::task([](auto out, ArrayRef x) { out[0] = x.as<Vec<int, 4>>()[0][3]; });
    Array<int> out = zeros(1);
    const Array<int> x = counting(9);
    last_lane(queue, out, x.slice(4, 9));
    EXPECT_THAT(out.to_host(queue), ElementsAre(7));
    EXPECT_THAT(refusal([&] { last_lane(queue, out, x.slice(1, 9)); }), mentions("argument 1", "multiple of 16"));
}

TEST_P(TracedCalls, AMapChecksTheShapeOfAViewWithItsOffset) {
    const auto twice = hk::map([](auto v) { return 2 * v; });
    Array<int> out = zeros(8);
    EXPECT_THAT(refusal([&] { twice(queue, out, hk::with_offset(counting(8).slice(3, 5))); }), mentions("one shape"));
}

/// It has no bounds check of its own.
auto make_add() {
    return hk::kernel([](auto y, auto x, auto a) { y[hk::global_id()] += a * x[hk::global_id()]; },
                      {.name = "add", .parameters = {"y", "x", "a"}});
}

TEST_P(TracedCalls, TraceOnceForEachSpecialisation) {
    int traces = 0;
    const auto counted = [&](auto y, auto value, auto) {
        ++traces;
        y[hk::global_id()] = value;
    };
    const auto traced = hk::kernel(counted, {.retrace = false});
    Array<int> a = zeros(12);
    const auto traces_after = [&](auto &&array, auto value, int constant) {
        traced.source(array, value, hk::constant(constant));
        return traces;
    };
    EXPECT_EQ(traces_after(a, 1, 0), 1);
    EXPECT_EQ(traces_after(a.slice(1, 5), 2, 0), 1);
    EXPECT_EQ(traces_after(AnyArray(a), 3, 0), 1);
    EXPECT_EQ(traces_after(ArrayOf<int>{}, 3, 0), 1);
    EXPECT_EQ(traces_after(a, 1, 1), 2);
    EXPECT_EQ(traces_after(a, 1U, 0), 3);
    EXPECT_EQ(traces_after(zeros<float>(1), 1, 0), 4);
    EXPECT_EQ(traces_after(a.reshape(Shape{3, 4}), 1, 0), 5);
    EXPECT_EQ(traces_after(a.view({Slice{.step = 2}}), 1, 0), 6);
    EXPECT_EQ(traces_after(ArrayOf<int>{.is_large = true}, 1, 0), 7);
    traced(queue, a, 5, hk::constant(0));
    EXPECT_EQ(traced.trace_count(), 7);
    traced.clear();
    EXPECT_EQ(traced.trace_count(), 0);
    EXPECT_THAT(a.to_host(queue), Each(5));
}

TEST_P(TracedCalls, CompileBuildsWhatAnyCallRuns) {
    const auto add = make_add();
    add.compile(context, ArrayOf<short>{}, ArrayOf<short>{}, 1);
    Array<short> x = counting<short>(3), y = zeros<short>(3);
    const CapturedLog misses(LogLevel::info);
    add(queue, y, x, 1);
    add(context, {.global = 2, .local = 1}, x, x, 0);
    EXPECT_THAT(misses.lines(), Not(testing::Contains(HasSubstr("add_kernel"))));
    EXPECT_THAT(y.to_host(queue), ElementsAre(0, 1, 2));
    EXPECT_THAT(add.source(y, x, 1),
                testing::AllOf(Not(HasSubstr("stride")), Not(HasSubstr("offset")), Not(HasSubstr("shape"))));
}

Expr tripled(const Expr &value) {
    return value * 3;
}

TEST_P(TracedCalls, FunctionsAsArgumentsAreNeverStale) {
    const auto apply = hk::task([](auto a, auto function) { a[0] = function(a[0]); });
    Array<int> a = on_device<int>({1});
    apply(queue, a, [](auto v) { return v + 1; });
    apply(queue, a, tripled);
    apply(queue, a, hk::function("less", [](auto v) { return v - 1; }));
    for (const int factor : {10, 100, 10})
        apply(queue, a, [&](auto v) { return v * factor; });
    EXPECT_THAT(a.to_host(queue), ElementsAre(50'000));
    EXPECT_EQ(apply.trace_count(), 5);
}

TEST_P(TracedCalls, ViewsTravelUnseen) {
    const auto add = make_add();
    const Array<int> x = counting(24).reshape(Shape{2, 3, 4});
    Array<int> whole = zeros(9);
    Array<int> y = whole.slice(1, 7);
    run(add, {}, y, x.view({Slice{.step = -1}, Slice{}, 1}).transpose(), 1);
    EXPECT_THAT(whole.to_host(queue), ElementsAre(0, 13, 1, 17, 5, 21, 9, 0, 0));
    add(queue, whole.slice(0, 0), x, 1);
    EXPECT_THAT(refusal([&] { add(queue, x, x, 1); }), mentions("const", "y"));
    EXPECT_THAT(refusal([&] { add(queue, y, NativeBuffer<int>{}, 1); }), mentions("argument 1", "Buffer::adopt"));
    EXPECT_THAT(refusal([&] { add(queue, y, ArrayOf<int>{}, 1); }), mentions("not for a launch"));
}

TEST_P(TracedCalls, WithNoSizeTheFirstArrayIsCoveredInGoodGroups) {
    const auto note = hk::kernel([](auto a) { a[hk::global_id()] = 10'000 * hk::local_size() + hk::global_size(); });
    Array<int> whole = zeros(1100);
    note(queue, whole.slice(0, 1009));
    EXPECT_THAT(whole.slice(0, 1009).to_host(queue), Each(256 * 10'000 + 1009));
    EXPECT_THAT(whole.slice(1009, 1100).to_host(queue), Each(0));

    const auto rows_first =
        hk::kernel([](auto a) { a(hk::global_id(0), hk::global_id(1)) = 10 * hk::global_id(0) + hk::global_id(1); });
    Array<int> matrix{queue, Shape{2, 3}};
    rows_first(queue, matrix);
    EXPECT_THAT(matrix.to_host(queue), ElementsAre(0, 1, 2, 10, 11, 12));

    const auto plane = hk::kernel([](auto a) { a[hk::global_id(0)] = hk::global_id(1); });
    EXPECT_THAT(refusal([&] { plane(queue, whole); }), mentions("dimension 1", "global size"));
    EXPECT_THAT(refusal([&] { hk::kernel([](auto) {})(queue, 1); }), mentions("no array", "global size"));
}

TEST_P(TracedCalls, SizesComeFromTheCallThenAFunctionThenTheOptions) {
    const auto mark =
        hk::kernel([](auto a, auto) { a[hk::global_id()] = hk::global_size(); }, {.global = 2, .offset = 1});
    const auto sized = mark.with_sizes([](const Array<int> &, int count) { return Launch{.global = count}; });
    const auto marks_of = [&](const auto &traced, const Launch &launch) {
        Array<int> a = zeros(5);
        traced(queue, launch, a, 3);
        return a.to_host(queue);
    };
    EXPECT_THAT(marks_of(mark, {}), ElementsAre(0, 2, 2, 0, 0));
    EXPECT_THAT(marks_of(sized, {}), ElementsAre(0, 3, 3, 3, 0));
    EXPECT_THAT(marks_of(sized, {.global = 1, .offset = 4}), ElementsAre(0, 0, 0, 0, 1));
    EXPECT_THAT(marks_of(sized, {.groups = 2, .local = 2}), ElementsAre(0, 4, 4, 4, 4));
    EXPECT_THAT(refusal([&] { marks_of(mark, {.global = 3, .local = 2}); }), mentions("does not divide"));
}

TEST_P(TracedCalls, AContextCallHasFinishedAndEventsPassThrough) {
    Array<int> x = counting(3), y = zeros(3);
    Event done;
    make_add()(context, {.signal = &done}, y, x, 2);
    ASSERT_TRUE(done);
    EXPECT_TRUE(done.done());
    EXPECT_THAT(y.to_host(queue), ElementsAre(0, 2, 4));
}

TEST_P(TracedCalls, ArraysPastTwoToThe31IndexRightly) {
    const std::size_t columns = (std::size_t{1} << 30) + 8;
    if (info.max_buffer_size < 2 * columns)
        GTEST_SKIP() << "the device has no buffer of over 2 GiB";
    Array<std::uint8_t> huge{queue, 2 * columns};
    const auto mark = hk::kernel([](auto flat, auto matrix) {
        const auto i = hk::global_id();
        flat[i] = (i >> 28) + i % 4;
        matrix(1, hk::cast<int>(i - matrix.shape(1))) += 100;
    });
    run(mark, {.offset = 2 * columns - 3}, huge, huge.reshape(Shape{2, columns}));
    EXPECT_THAT(huge.slice(2 * columns - 3, 2 * columns).to_host(queue), ElementsAre(109, 110, 111));

    Array<int> y = zeros(2);
    make_add()(queue, y, huge.reshape(Shape{2, columns}).view({Slice{}, -1}).view({Slice{.step = -1}}), 1);
    EXPECT_EQ(y.to_host(queue)[0], 111);
}

TEST_P(TracedCalls, APreparedLaunchTakesOtherArrays) {
    const Array<int> x = counting(6);
    Array<int> y = zeros(2), longer = zeros(6);
    const PreparedLaunch prepared = make_add().prepare(queue, {}, y, x, 1);
    prepared();
    prepared.set(0, longer.slice(1, 5));
    prepared.set(2, std::int64_t{10});
    prepared();
    prepared.set_sizes({.global = 2});
    EXPECT_THAT(refusal([&] { prepared.set(1, zeros<float>(6)); }), mentions("argument 1", "array of int"));
    EXPECT_THAT(refusal([&] { prepared.set(1, x.view({Slice{.step = 2}})); }), mentions("contiguous"));
    EXPECT_THAT(refusal([&] { prepared.set(2, 0.5); }), mentions("argument 2", "int"));
    EXPECT_THAT(refusal([&] { prepared.set(0, x); }), mentions("const"));
    EXPECT_THAT(refusal([&] { prepared.set(3, 1); }), mentions("no argument 3"));
    prepared();
    EXPECT_THAT(y.to_host(queue), ElementsAre(0, 1));
    EXPECT_THAT(longer.to_host(queue), ElementsAre(0, 0, 20, 20, 30, 0));
}

TEST_P(TracedCalls, ASequenceWorksOutSizesAgain) {
    const auto add =
        make_add().with_sizes([](const auto &y, const auto &, int a) { return Launch{.global = y.size() - a}; });
    const Array<int> x = counting(6);
    Array<int> y = zeros(4), other = zeros(6);
    const Sequence sequence{queue};
    const std::size_t step = sequence.add(add, {}, y, x, 1);
    sequence.replay();
    sequence.set(step, 0, other.slice(1, 6));
    sequence.replay();
    sequence.set(step, 2, 2);
    sequence.replay();
    EXPECT_THAT(y.to_host(queue), ElementsAre(0, 1, 2, 0));
    EXPECT_THAT(other.to_host(queue), ElementsAre(0, 0, 3, 6, 3, 0));
}

TEST_P(TracedCalls, MultiArraysGoToEachDevice) {
    std::vector<Device> all{device};
    for (const std::string &id : device_ids())
        all.push_back(choose_devices(id)[0]);
    const MultiQueue queues{Context{all}};
    const MultiArray<int> x{queues, std::vector{1, 2, 3, 4, 5, 6, 7}};
    MultiArray<int> y{queues, std::vector<int>(7)};
    const auto add = make_add();
    launch_each(add, queues, {}, y, x, 2);
    EXPECT_THAT(y.to_host(queues), ElementsAre(2, 4, 6, 8, 10, 12, 14));
    EXPECT_EQ(add.trace_count(), 1);
}

TEST_P(TracedCalls, MultiArraysWithHalosWorkLaunchedPreparedAndRecorded) {
    const MultiQueue queues{Context{std::vector{device, device, device}}};
    const auto step = hk::kernel([](auto next, auto now, auto first_row, int scale) {
        const auto i = hk::global_id();
        next[i + 1] = scale * (now[i] + now[i + 2]) + hk::cast<int>(first_row + i);
    });
    // The second device has no rows.
    const Split split{.weights = {3, 0, 2}, .halo = 1};
    const MultiArray<int> now{queues, std::vector{1, 2, 3, 4, 5}, split};
    MultiArray<int> next{queues, std::vector<int>(5), split};
    const auto result_of = [&](const auto &call) {
        next.fill(queues, -1);
        launch_each(call, queues, {.global = now.ranges()}, next, now, now.offsets(), hk::constant(10));
        return next.to_host(queues);
    };
    const std::vector expected{20, 41, 62, 83, 44};
    EXPECT_EQ(result_of(step), expected);
    EXPECT_EQ(result_of([&](const Queue &own, const Launch &launch, auto &&...arguments) {
                  step.prepare(own, launch, arguments...)();
              }),
              expected);
    EXPECT_EQ(result_of([&](const Queue &own, const Launch &launch, auto &&...arguments) {
                  const Sequence sequence{own};
                  sequence.add(step, launch, arguments...);
                  sequence.replay();
              }),
              expected);
}

TEST_P(TracedCalls, ThreadsShareAKernelWhileItIsCleared) {
    const auto add = make_add();
    const Array<int> x = counting(3);
    std::vector<std::thread> threads;
    for (int number = 1; number != 5; ++number)
        threads.emplace_back([&, number] {
            const Queue own{context};
            Array<int> y{own, std::vector<int>(3)};
            for (int call = 0; call != 200; ++call) {
                add(own, y, x, number);
                if (call % 50 == number)
                    add.clear();
            }
            EXPECT_THAT(y.to_host(own), ElementsAre(0, 200 * number, 400 * number));
        });
    for (std::thread &thread : threads)
        thread.join();
}

TEST_P(TracedCalls, CheckedModeNamesTheArrayTheIndexAndTheLine) {
    const int line = __LINE__ + 4;
    const auto poke = hk::task(
        [](auto matrix, auto row, auto column, auto slot) {
            const auto own = hk::shared<int>(4);
            matrix(row, column) += 1;
            own[slot] = 0;
        },
        {.name = "poke", .parameters = {"matrix"}, .checked = true});
    Array<int> a = zeros(6).reshape(Shape{2, 3});
    const auto fault_of = [&](int row, int column, int slot) {
        return refusal<BoundsError>([&] { poke(queue, a, row, column, slot); });
    };
    EXPECT_THAT(fault_of(0, 3, 0),
                mentions(place(line), "'poke'", "index 3", "axis 1 of argument 0 (matrix)", "size is 3"));
    EXPECT_THAT(fault_of(-1, 0, 0), mentions("index -1", "axis 0"));
    EXPECT_THAT(a.to_host(queue), Each(0));
    EXPECT_THAT(fault_of(0, 0, 4), mentions(place(line + 1), "shared array", line - 1));
    run(poke, {}, a, 1, 2, 3);
    EXPECT_THAT(a.to_host(queue), ElementsAre(1, 0, 0, 0, 0, 1));

    const PreparedLaunch prepared = poke.prepare(queue, {}, a, 2, 0, 0);
    const Sequence sequence{queue};
    sequence.add(prepared);
    EXPECT_THAT(refusal<BoundsError>([&] { prepared(); }), mentions("index 2"));
    EXPECT_THAT(refusal<BoundsError>([&] { sequence.replay(); }), mentions("index 2"));
    prepared.set(1, 1);
    prepared();
    EXPECT_THAT(a.to_host(queue), ElementsAre(1, 0, 0, 1, 0, 1));
}

TEST_P(TracedCalls, AVariableChecksTheIndicesAndDivisionsOfEveryKernel) {
    ::setenv("HOTKERN_CHECKED", "1", 1);
    const int line = __LINE__ + 3;
    const auto divide = hk::kernel([](auto out, auto a, auto b, auto at) {
        const auto i = hk::global_id();
        out(i / out.shape(1), i % out.shape(1)) = hk::select(at >= 0, hk::floor_div(a, b), out[at] % b);
    });
    ::unsetenv("HOTKERN_CHECKED"); // a kernel reads it when it is made
    Array<int> out = zeros(6).reshape(Shape{2, 3});
    const auto fault_of = [&](int a, int b, int at) {
        return refusal<BoundsError>([&] { divide(queue, out, a, b, at); });
    };
    EXPECT_THAT(fault_of(7, 0, 0), mentions(place(line), "divided by zero"));
    EXPECT_THAT(fault_of(INT32_MIN, -1, 0), mentions("overflows"));
    EXPECT_THAT(fault_of(7, 1, -1), mentions("index -1"));
    run(divide, {}, out, -7, 2, 0);
    EXPECT_THAT(out.to_host(queue), Each(-4));
}

} // namespace
} // namespace hotkern::test
