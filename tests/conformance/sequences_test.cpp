// Launches and copies that are recorded once and replayed.

#include "fixture.hpp"

namespace hotkern::test {
namespace {

class Sequences : public ConformanceTest {
protected:
    const Sequence sequence{queue};
    Array<int> numbers = zeros(2);
};
HOTKERN_TEST_ON_EVERY_DEVICE(Sequences);

TEST_P(Sequences, RecordWithoutRunningAndReplayInOrder) {
    EXPECT_EQ(sequence.add(basic("add"), items(2), numbers, 1), 0U);
    EXPECT_EQ(sequence.add(basic("scale"), items(2), numbers, 10), 1U);
    EXPECT_EQ(sequence.size(), 2U);
    EXPECT_THAT(numbers.to_host(queue), Each(0));
    sequence.replay();
    sequence.replay();
    EXPECT_THAT(numbers.to_host(queue), Each(110));
}

TEST_P(Sequences, KeepTheirPlaceAmongOtherCommands) {
    for (int step = 0; step != 100; ++step)
        sequence.add(basic("add"), items(2), numbers, step);
    basic("set_slowly")(queue, items(2), numbers, 50, slow_rounds());
    sequence.replay();
    basic("scale")(queue, items(2), numbers, 2);
    EXPECT_THAT(numbers.to_host(queue), Each(10000));
}

TEST_P(Sequences, UseHostMemoryAnewAtEachReplay) {
    Ints in(2);
    Ints out(2);
    const Array<int> copy = zeros(3);
    sequence.add_write(numbers, in.data(), 8);
    sequence.add(basic("scale"), items(2), numbers, 3);
    sequence.add_copy(copy.slice(1, 3), numbers);
    sequence.add_read(copy.slice(1, 3), out.data(), 8);
    for (const int value : {1, 5}) {
        in[0] = value;
        in[1] = -value;
        sequence.replay();
        queue.finish();
        EXPECT_THAT(out, ElementsAre(3 * value, -3 * value));
    }
}

TEST_P(Sequences, ChangesReachOnlyLaterReplays) {
    Array<int> others = zeros(2);
    sequence.add(basic("set_slowly"), one, zeros(1), 1, slow_rounds());
    const std::size_t step = sequence.add(basic("add"), items(2), numbers, 1);
    sequence.replay();
    sequence.set(step, 1, 10);
    sequence.replay();
    sequence.set(step, 0, others);
    sequence.set_sizes(step, one);
    sequence.replay();
    EXPECT_THAT(numbers.to_host(queue), ElementsAre(11, 11));
    EXPECT_THAT(others.to_host(queue), ElementsAre(10, 0));
}

TEST_P(Sequences, AStepMayBecomeEmptyAndComeBack) {
    const std::size_t first = sequence.add(basic("add"), items(0), numbers, 1);
    sequence.add_copy(zeros(0), zeros(0));
    const std::size_t last = sequence.add(basic("add"), items(2), numbers, 10);
    sequence.replay();
    sequence.set(last, 1, 100);
    sequence.replay();
    sequence.set_sizes(first, items(2));
    sequence.set_sizes(last, items(0));
    sequence.replay();
    EXPECT_THAT(numbers.to_host(queue), Each(111));
}

TEST_P(Sequences, MayBeEmptyAndGrowAfterAReplay) {
    Event done;
    sequence.replay({.signal = &done});
    ASSERT_TRUE(done);
    done.wait();
    sequence.add(basic("add"), items(2), numbers, 1);
    sequence.replay();
    sequence.set(0, 1, 2);
    sequence.add(basic("scale"), items(2), numbers, 10);
    sequence.replay();
    EXPECT_THAT(numbers.to_host(queue), Each(30));
}

TEST_P(Sequences, TakeAPreparedLaunchAsItIsNow) {
    const PreparedLaunch add = basic("add").prepare(queue, items(2), numbers, 1);
    sequence.add(add);
    add.set(1, 10);
    sequence.add(add);
    sequence.set(1, 1, 100);
    sequence.replay();
    add();
    EXPECT_THAT(numbers.to_host(queue), Each(111));
}

TEST_P(Sequences, RunWithMuchLocalMemory) {
    const int count = info.local_memory > 100'000 ? 24'000 : 4000;
    Array<int> sums = zeros(4);
    const Kernel through_local = Program(context, source(geometry_kernels)).kernel("through_local");
    sequence.add(through_local, {.global = 4, .local = 4}, sums, 4, local<int>(4));
    sequence.replay();
    sequence.set(0, 1, count);
    sequence.set(0, 2, local<int>(count));
    sequence.replay();
    EXPECT_EQ(sums.to_host(queue)[2], 2 * count);
}

TEST_P(Sequences, KeepTheirArraysAliveAndMayDieInFlight) {
    {
        const Sequence brief{queue};
        brief.add(basic("set_slowly"), one, zeros(1), 1, slow_rounds());
        brief.add(basic("duplicate"), items(2), numbers, Array<int>{queue, Ints{4, 5}});
        const Array<int> perhaps_in_its_place{queue, Ints{-1, -1}};
        brief.replay();
    }
    EXPECT_THAT(numbers.to_host(queue), ElementsAre(4, 5));
}

TEST_P(Sequences, CheckEverythingWhenItIsRecordedOrChanged) {
    Event done;
    EXPECT_THAT(refusal([&] { sequence.add(basic("add"), one, numbers, 1.5); }), mentions("amount", "int", "double"));
    EXPECT_THAT(refusal([&] { sequence.add(basic("add"), items(1, {}, &done), numbers, 1); }), mentions("event"));
    EXPECT_THAT(refusal([&] { sequence.add_copy(numbers, zeros(3)); }), mentions(8, 12));
    EXPECT_THAT(refusal([&] { sequence.add_copy(Array<float>{queue, 2}, numbers); }), mentions("int", "float"));
    EXPECT_THAT(refusal([&] { sequence.add_copy(numbers.read_only(), zeros(2)); }), mentions("read"));
    EXPECT_EQ(sequence.size(), 0U);

    sequence.add(basic("add"), items(2), numbers, 1);
    sequence.add_copy(zeros(2), numbers);
    EXPECT_THAT(refusal([&] { sequence.set(0, 1, 1.5); }), mentions("amount", "int", "double"));
    EXPECT_THAT(refusal([&] { sequence.set(1, 0, numbers); }), mentions("step 1", "no launch"));
    EXPECT_THAT(refusal([&] { sequence.set(9, 0, numbers); }), mentions(9, 2));
    sequence.replay();
    EXPECT_THAT(numbers.to_host(queue), Each(1));
}

} // namespace
} // namespace hotkern::test
