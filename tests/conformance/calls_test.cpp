// The three ways to call: typed, with a run-time list, and prepared.

#include "fixture.hpp"

namespace hotkern::test {
namespace {

class Calls : public ConformanceTest {
protected:
    Array<float> y{queue, Floats{10, 20, 30}};
    const Array<float> x{queue, Floats{1, 2, 3}};
    Array<int> numbers = zeros(3);
};
HOTKERN_TEST_ON_EVERY_DEVICE(Calls);

TEST_P(Calls, Typed) {
    const auto saxpy = shared_program(basic_kernels).kernel<void(float *, const float *, float, int)>("saxpy");
    saxpy(queue, {.global = 3}, y, x, 2.0F, x.size());
    EXPECT_THAT(y.to_host(queue), ElementsAre(12, 24, 36));
}

TEST_P(Calls, WithARunTimeListThatOwnsItsArguments) {
    std::vector<Argument> arguments{y};
    {
        float factor = 2;
        arguments.emplace_back(Array<float>{queue, Floats{1, 2, 3}});
        arguments.emplace_back(factor);
        arguments.emplace_back(3);
        factor = 0;
    }
    const std::vector<Argument> copy = arguments;
    arguments.clear();
    basic("saxpy").launch(queue, items(3), copy);
    EXPECT_THAT(y.to_host(queue), ElementsAre(12, 24, 36));
}

TEST_P(Calls, PreparedRunsNothingUntilItIsCalled) {
    const PreparedLaunch add = basic("add").prepare(queue, items(3), numbers, 5);
    EXPECT_THAT(numbers.to_host(queue), Each(0));
    add();
    add();
    EXPECT_THAT(numbers.to_host(queue), Each(10));
}

TEST_P(Calls, PreparedChangesSingleArgumentsAndSizes) {
    Array<int> others = zeros(3);
    const PreparedLaunch add = basic("add").prepare(queue, items(3), numbers, 1);
    add();
    add.set(1, 10L);
    add.set_sizes(items(2));
    add();
    add.set(0, others);
    add();
    add.set_sizes(items(0));
    add();
    EXPECT_THAT(numbers.to_host(queue), ElementsAre(11, 11, 1));
    EXPECT_THAT(others.to_host(queue), ElementsAre(10, 10, 0));
}

TEST_P(Calls, PreparedKeepsWhatItHadWhenAChangeIsRefused) {
    const PreparedLaunch add = basic("add").prepare(queue, items(3), numbers, 1);
    EXPECT_THAT(refusal([&] { add.set(1, 2.5); }), mentions("amount", "int", "double"));
    EXPECT_THAT(refusal([&] { add.set(0, y); }), mentions("numbers", "int", "float"));
    EXPECT_THAT(refusal([&] { add.set(7, 1); }), mentions(7, 2));
    EXPECT_THAT(refusal([&] { add.set_sizes({.global = 3, .local = 2}); }), mentions(3, 2));
    add();
    EXPECT_THAT(numbers.to_host(queue), Each(1));
}

TEST_P(Calls, PreparedCountsAViewWithItsOffsetAsOneArgument) {
    const PreparedLaunch set_from =
        shared_program(argument_kernels).kernel("set_from").prepare(queue, one, with_offset(numbers.slice(1, 2)), 4);
    set_from();
    set_from.set(0, with_offset(numbers.slice(2, 3)));
    set_from.set(1, 5);
    set_from();
    EXPECT_THAT(numbers.to_host(queue), ElementsAre(0, 4, 5));
}

TEST_P(Calls, PreparedKeepsItsArraysAndItsProgramAlive) {
    const PreparedLaunch duplicate = Program(context, source(basic_kernels))
                                         .kernel("duplicate")
                                         .prepare(queue, items(3), numbers, Array<int>{queue, Ints{7, 8, 9}});
    const Array<int> perhaps_in_its_place{queue, Ints{-1, -1, -1}};
    duplicate();
    EXPECT_THAT(numbers.to_host(queue), ElementsAre(7, 8, 9));
}

TEST_P(Calls, PreparedTakesEventsAtEachLaunchAndNotBefore) {
    Event done;
    EXPECT_THAT(refusal([&] { basic("add").prepare(queue, items(3, {}, &done), numbers, 1); }), mentions("event"));
    basic("add").prepare(queue, items(3), numbers, 1)({.signal = &done});
    ASSERT_TRUE(done);
    done.wait();
    EXPECT_THAT(numbers.to_host(Queue(context)), Each(1));
}

TEST_P(Calls, OfAllThreeKindsMayAlternateOnOneKernel) {
    const Kernel add = basic("add");
    Array<int> second = zeros(3);
    Array<int> third = zeros(3);
    const PreparedLaunch prepared = add.prepare(queue, items(3), numbers, 1);
    const std::vector<Argument> list{second, 10};
    for (int round = 0; round != 3; ++round) {
        prepared();
        add.launch(queue, items(3), list);
        add(queue, items(3), third, 100);
    }
    EXPECT_THAT(numbers.to_host(queue), Each(3));
    EXPECT_THAT(second.to_host(queue), Each(30));
    EXPECT_THAT(third.to_host(queue), Each(300));
}

// A driver may give a new buffer the handle of one that is gone, which fools a launch that skips unchanged arguments.
TEST_P(Calls, SeeEachNewArray) {
    const Kernel set_all = basic("set_all");
    for (int round = 1; round != 20; ++round) {
        Array<int> fresh = zeros(round);
        set_all(queue, items(round), fresh, 1);
        ASSERT_THAT(fresh.to_host(queue), Each(1));
    }
}

TEST_P(Calls, NeedNoArguments) {
    Event done;
    basic("idle")(queue, items(1, {}, &done));
    queue.finish();
    EXPECT_TRUE(done && done.done());
}

TEST_P(Calls, APreparedLaunchRunsOnAnotherQueueOfItsDevice) {
    queue.finish();
    const PreparedLaunch step = basic("add").prepare(queue, one, numbers, 3);
    const Queue other(queue.context(), {.device = queue.device_index(), .timing = true});
    Event done;
    step(other, {.signal = &done});
    EXPECT_GE(done.milliseconds(), 0); // only that queue takes times
    EXPECT_THAT(numbers.to_host(other), ElementsAre(3, 0, 0));
}

} // namespace
} // namespace hotkern::test
