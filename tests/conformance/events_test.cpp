// Order among queues. Each test starts a slow writer on another queue: what fails to wait for it reads zeros.

#include "late_writer.hpp"

#include <unistd.h>

namespace hotkern::test {
namespace {

class Events : public LateWriterTest {
protected:
    Event write_late(int value = 7) {
        Event written;
        set_slowly(other, items(1, {}, &written), late, value, slow_rounds());
        return written;
    }
};
HOTKERN_TEST_ON_EVERY_DEVICE(Events);

TEST_P(Events, TellWhenACommandIsDone) {
    const Event written = write_late();
    written.wait();
    EXPECT_TRUE(written.done());
    EXPECT_THAT(late.to_host(queue), ElementsAre(7));
}

TEST_P(Events, ComeTrueForAHostThatOnlyAsks) {
    const Event written = write_late();
    for (int asked = 0; asked != 10000 && !written.done(); ++asked)
        ::usleep(1000);
    ASSERT_TRUE(written.done());
    EXPECT_THAT(late.to_host(queue), ElementsAre(7));
}

TEST_P(Events, AnEmptyOneCountsAsDone) {
    const Event none;
    none.wait();
    EXPECT_TRUE(none.done());
    basic("set_all")(queue, items(1, {none}), seen, 3);
    EXPECT_THAT(seen.to_host(queue), ElementsAre(3));
}

TEST_P(Events, ALaunchWaitsForAnotherQueue) {
    duplicate(queue, items(1, write_late()), seen, late);
    EXPECT_THAT(seen.to_host(queue), ElementsAre(7));
}

TEST_P(Events, APreparedLaunchWaitsForAnotherQueue) {
    duplicate.prepare(queue, one, seen, late)({.wait_for = write_late()});
    EXPECT_THAT(seen.to_host(queue), ElementsAre(7));
}

TEST_P(Events, ALaunchWaitsForTheLastOfMany) {
    std::vector<Event> events(40, queue.mark());
    events.push_back(write_late());
    duplicate(queue, items(1, events), seen, late);
    EXPECT_THAT(seen.to_host(queue), ElementsAre(7));
}

TEST_P(Events, OneVariableMayBeWaitedForAndSignalled) {
    Event chain = write_late();
    duplicate(queue, items(1, chain, &chain), seen, late);
    basic("add")(other, items(1, chain, &chain), seen, 1);
    chain.wait();
    EXPECT_THAT(seen.to_host(queue), ElementsAre(8));
}

TEST_P(Events, AQueueWaitsForAnothersMark) {
    write_late();
    queue.wait_for(other.mark());
    EXPECT_THAT(late.to_host(queue), ElementsAre(7));
}

TEST_P(Events, CopiesAndFillsWaitAndSignal) {
    seen.copy_from(queue, late, {.wait_for = write_late(1)});
    EXPECT_THAT(seen.to_host(queue), ElementsAre(1));

    Ints host{0};
    Event read;
    late.read_async(queue, host, {.wait_for = write_late(2), .signal = &read});
    read.wait();
    EXPECT_THAT(host, ElementsAre(2));

    late.fill(queue, 30, {.wait_for = write_late(3)});
    other.finish();
    EXPECT_THAT(late.to_host(queue), ElementsAre(30));

    late.write_async(queue, host, {.wait_for = write_late(4)});
    other.finish();
    EXPECT_THAT(late.to_host(queue), ElementsAre(2));
}

TEST_P(Events, AnEmptyLaunchKeepsThemInOrder) {
    Event passed_on;
    basic("set_all")(queue, items(0, write_late(), &passed_on), Array<int>{queue, 0}, 1);
    ASSERT_TRUE(passed_on);
    passed_on.wait();
    EXPECT_THAT(late.to_host(Queue(context)), ElementsAre(7));
}

TEST_P(Events, AnEmptyLaunchThatOnlyWaitsHoldsBackItsQueue) {
    basic("idle")(queue, items(0, write_late()));
    EXPECT_THAT(late.to_host(queue), ElementsAre(7));
}

TEST_P(Events, EmptyCopiesKeepThemInOrder) {
    const Array<int> empty{queue, 0};
    Event chain = write_late();
    empty.fill(Queue(context), 1, {chain, &chain});
    empty.copy_from(Queue(context), Array<int>{queue, 0}, {chain, &chain});
    empty.read_async(Queue(context), {}, {chain, &chain});
    chain.wait();
    EXPECT_THAT(late.to_host(queue), ElementsAre(7));
}

TEST_P(Events, ALaunchWaitsForWhatIsPendingOnItsArrays) {
    late.add_pending(write_late());
    duplicate(queue, one, seen, late.slice(0, 1));
    EXPECT_THAT(seen.to_host(queue), ElementsAre(7));
    EXPECT_THAT(late.pending(), testing::IsEmpty());
}

TEST_P(Events, APreparedLaunchWaitsForWhatBecamePendingLater) {
    const PreparedLaunch prepared = duplicate.prepare(queue, one, seen, late);
    late.add_pending(write_late());
    prepared();
    EXPECT_THAT(seen.to_host(queue), ElementsAre(7));
}

TEST_P(Events, CopiesWaitForWhatIsPending) {
    late.add_pending(write_late(1));
    EXPECT_THAT(late.to_host(queue), ElementsAre(1));
    late.add_pending(write_late(2));
    seen.copy_from(queue, late);
    EXPECT_THAT(seen.to_host(queue), ElementsAre(2));
}

TEST_P(Events, AReplayWaitsAndSignals) {
    const Sequence sequence{queue};
    sequence.add(duplicate, one, seen, late);
    sequence.replay();
    queue.finish();

    Event replayed;
    sequence.replay({.wait_for = write_late(1), .signal = &replayed});
    replayed.wait();
    EXPECT_THAT(seen.to_host(other), ElementsAre(1));
    late.add_pending(write_late(2));
    sequence.replay();
    EXPECT_THAT(seen.to_host(queue), ElementsAre(2));
}

TEST_P(Events, TellTimesOnAQueueWithTiming) {
    const Queue timed{context, {.timing = true}};
    Event brief;
    Event slow;
    set_slowly(timed, items(1, {}, &brief), late, 1, 1);
    set_slowly(timed, items(1, {}, &slow), late, 1, slow_rounds());
    EXPECT_GT(slow.milliseconds(), 1) << "no device does a million dependent rounds in a millisecond";
    EXPECT_LT(slow.milliseconds(), 60000);
    EXPECT_GE(brief.milliseconds(), 0);
    EXPECT_GE(slow.milliseconds_since(brief), 0.99 * slow.milliseconds());
}

TEST_P(Events, NameTheOptionWhenTimesWereNotTaken) {
    EXPECT_THAT(refusal<Error>([&] { write_late().milliseconds(); }), mentions("timing"));
}

TEST_P(Events, AnArrayMayBeDestroyedWhileItsLaunchIsInFlight) {
    duplicate(queue, items(1, write_late()), seen, Array<int>{Queue(context), Ints{5}});
    const Array<int> perhaps_in_its_place{Queue(context), Ints{-1}};
    EXPECT_THAT(seen.to_host(queue), ElementsAre(5));
}

TEST_P(Events, OutliveTheirQueueAndProgram) {
    Event written;
    Program(context, source(basic_kernels))
        .kernel("set_slowly")(Queue(context), items(1, {}, &written), late, 7, slow_rounds());
    written.wait();
    EXPECT_THAT(late.to_host(queue), ElementsAre(7));
}

} // namespace
} // namespace hotkern::test
