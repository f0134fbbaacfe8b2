// Memory remembers the queues that used it. Each test starts a slow writer: what fails to wait for it reads zeros.

#include "host.hpp"
#include "late_writer.hpp"

#include <thread>

namespace hotkern::test {
namespace {

using testing::IsEmpty;

class Uses : public LateWriterTest {
protected:
    void write_late(const Queue &on, int value = 7) { set_slowly(on, one, late, value, slow_rounds()); }

    int read_after_work() {
        queue.wait_for(late.work_so_far(queue));
        return late.to_host(queue)[0];
    }

    void *new_stream() const {
        const CurrentContext current(context.native());
        void *stream = nullptr;
        cuda("cuStreamCreate", &stream, 1U);
        return stream;
    }
};
HOTKERN_TEST_ON_EVERY_DEVICE(Uses);

TEST_P(Uses, FollowEveryKindOfCommand) {
    const Array<int> zero = zeros(1);
    const int eight = 8;
    const Sequence launches(other);
    launches.add(set_slowly.prepare(other, one, late, 5, 1));
    const Sequence copies(other);
    copies.add_write(late, &eight, sizeof eight);
    Array<int> busy = zeros(1);
    const std::function<void()> commands[] = {[&] { set_slowly(other, one, late, 1, 1); },
                                              [&] { set_slowly.prepare(other, one, late, 2, 1)(); },
                                              [&] { late.slice(0, 1).fill(other, 3); },
                                              [&] { late.copy_from(other, zero); },
                                              [&] { launches.replay(); },
                                              [&] { copies.replay(); },
                                              [&] { late.write_async(other, std::span(&eight, 1)); }};
    Ints found;
    for (const auto &command : commands) {
        set_slowly(other, one, busy, 0, slow_rounds());
        command();
        found.push_back(read_after_work());
    }
    EXPECT_THAT(found, ElementsAre(1, 2, 3, 0, 5, 8, 8));
}

TEST_P(Uses, LeaveOutWhatNeedsNoWait) {
    write_late(other);
    EXPECT_THAT(seen.work_so_far(), IsEmpty());
    EXPECT_THAT(late.work_so_far(other), IsEmpty());
    EXPECT_THAT(late.work_so_far(Queue::adopt(context, other.native())), IsEmpty());
    other.finish();
    EXPECT_THAT(late.work_so_far(), IsEmpty());
}

TEST_P(Uses, OutliveTheirQueues) {
    write_late(Queue(context));
    for (int round = 0; round != 20; ++round)
        duplicate(Queue(context), one, seen, late);
    EXPECT_EQ(read_after_work(), 7);
    for (const Event &event : seen.work_so_far())
        event.wait();
    EXPECT_THAT(seen.work_so_far(), IsEmpty());
}

TEST_P(Uses, OrderAQueueThatWaitsForMemory) {
    const Queue careful(context, {.wait_for_memory = true});
    write_late(other, 1);
    duplicate(careful, one, seen, late);
    EXPECT_THAT(seen.to_host(careful), ElementsAre(1));
    write_late(other, 2);
    duplicate.prepare(careful, one, seen, late)();
    EXPECT_THAT(seen.to_host(careful), ElementsAre(2));
    write_late(other, 3);
    EXPECT_THAT(late.to_host(careful), ElementsAre(3));
}

TEST_P(Uses, SurviveABorrowedStreamThatWasClosed) {
    if (!on_cuda())
        GTEST_SKIP() << "an adopted OpenCL queue is retained";
    for (int value = 1; value != 4; ++value) {
        void *const stream = new_stream();
        const Queue borrowed = Queue::adopt(context, stream);
        set_slowly(borrowed, one, late, value, 20 * slow_rounds());
        cuda("cuStreamDestroy_v2", stream);
        EXPECT_EQ(read_after_work(), value);
    }
}

TEST_P(Uses, FollowTheDefaultStreamsOfAnotherThread) {
    if (!on_cuda())
        GTEST_SKIP() << "only CUDA has default streams";
    for (const int handle : {0, 1, 2}) {
        const Queue stream = Queue::adopt(context, handle);
        std::thread([&] { write_late(stream, 10 + handle); }).join();
        if (handle == 2)
            stream.finish(); // this thread's stream, which has nothing to do
        EXPECT_EQ(read_after_work(), 10 + handle);
    }
}

TEST_P(Uses, LeaveACaptureAlone) {
    if (!on_cuda())
        GTEST_SKIP() << "only CUDA captures streams";
    void *const stream = new_stream();
    for (const Queue &captured : {other, Queue::adopt(context, stream)}) {
        const int value = captured == other ? 1 : 2;
        const CurrentContext current(context.native());
        set_slowly(captured, one, late, value, 20 * slow_rounds());
        cuda("cuStreamBeginCapture_v2", captured.native().as<void *>(), 0);
        duplicate(captured, one, seen, late);
        EXPECT_EQ(read_after_work(), value);
        void *graph = nullptr;
        cuda("cuStreamEndCapture", captured.native().as<void *>(), &graph);
        cuda("cuGraphDestroy", graph);
    }
    cuda("cuStreamDestroy_v2", stream);
}

} // namespace
} // namespace hotkern::test
