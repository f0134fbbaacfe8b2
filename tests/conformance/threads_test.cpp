// What the headers call safe to share among threads.

#include "fixture.hpp"

#include <latch>
#include <thread>

namespace hotkern::test {
namespace {

constexpr int thread_count = 8;
constexpr int rounds_a_thread = 200;

class Threads : public ConformanceTest {
protected:
    static void together(const std::function<void(int thread)> &work, int count = thread_count) {
        std::latch start(count);
        std::vector<std::jthread> threads;
        threads.reserve(count);
        for (int thread = 0; thread != count; ++thread)
            threads.emplace_back([&, thread] {
                start.arrive_and_wait();
                try {
                    work(thread);
                } catch (const std::exception &error) {
                    ADD_FAILURE() << error.what();
                }
            });
    }

    const Program &program = shared_program(basic_kernels);
    const Kernel add = program.kernel("add");
};
HOTKERN_TEST_ON_EVERY_DEVICE(Threads);

TEST_P(Threads, LaunchOneKernelWithTheirOwnArguments) {
    for (const bool share_queue : {false, true})
        together([&](int thread) {
            const Queue mine = share_queue ? queue : Queue(context);
            Array<int> numbers{mine, Ints(thread + 1)};
            for (int round = 0; round != rounds_a_thread; ++round)
                add(mine, items(thread + 1), numbers, thread + 1);
            EXPECT_THAT(numbers.to_host(mine), Each(rounds_a_thread * (thread + 1)));
        });
}

TEST_P(Threads, LaunchWhatAnotherBuiltBeforeItEnded) {
    Queue theirs;
    Kernel set_all;
    Array<int> numbers;
    const auto on_new_thread = [](const std::function<void()> &work) { together([&](int) { work(); }, 1); };
    on_new_thread([&] {
        theirs = Queue(Context(device));
        set_all = Program(theirs.context(), source(basic_kernels)).kernel("set_all");
        numbers = Array<int>(theirs, 2);
    });
    on_new_thread([&] { set_all(theirs, items(2), numbers, 6); });
    on_new_thread([&] { EXPECT_THAT(numbers.to_host(theirs), ElementsAre(6, 6)); });
    on_new_thread([&] { theirs = {}, set_all = {}, numbers = {}; });
}

TEST_P(Threads, ShareAPreparedLaunch) {
    Array<int> numbers = zeros(2);
    const PreparedLaunch prepared = add.prepare(queue, items(2), numbers, 1);
    together([&](int) {
        for (int round = 0; round != rounds_a_thread; ++round)
            prepared();
    });
    EXPECT_THAT(numbers.to_host(queue), Each(thread_count * rounds_a_thread));
}

TEST_P(Threads, ReplayTheirOwnSequencesOfOneKernel) {
    together([&](int thread) {
        const Sequence sequence{Queue(context)};
        Array<int> numbers{sequence.queue(), Ints(1)};
        sequence.add(add, one, numbers, thread);
        sequence.add(add, one, numbers, 0);
        for (int round = 1; round <= 20; ++round) {
            sequence.set(1, 1, round);
            sequence.replay();
        }
        EXPECT_THAT(numbers.to_host(sequence.queue()), ElementsAre(20 * thread + 210));
    });
}

TEST_P(Threads, AskOneProgramForItsKernelsAndHandles) {
    const Program fresh{context, source(basic_kernels)};
    together([&](int thread) {
        EXPECT_EQ(fresh.kernels().size(), 7U);
        EXPECT_FALSE(fresh.artifact().binary().empty());
        const auto set_all = fresh.kernel<void(int *, int)>("set_all");
        EXPECT_NE(set_all.native(), NativeHandle{});
        Array<int> out{queue, 1};
        set_all(queue, one, out, thread);
        EXPECT_THAT(out.to_host(queue), ElementsAre(thread));
    });
}

TEST_P(Threads, MeetAStructForTheFirstTimeTogether) {
    const Kernel absorb = Program(context, source(struct_kernels), {.structs = types_of<Body>()}).kernel("absorb");
    together([&](int thread) {
        Array<Body> bodies{queue, std::vector<Body>(1)};
        absorb(queue, one, bodies, thread, Body{.tag = 1});
        EXPECT_EQ(bodies.to_host(queue)[0].tag, thread + 1);
    });
}

TEST_P(Threads, ShareAnArrayWithItsViewsAndEvents) {
    const std::size_t step = std::max<std::size_t>(info.view_alignment / sizeof(int), 1);
    Array<int> table{queue, Ints(2 * step)};
    Array<int> view = table.slice(step, step + 1);
    Event written;
    basic("set_slowly")(queue, items(1, {}, &written), view, 9, slow_rounds());
    const Kernel duplicate = basic("duplicate");
    together([&](int) {
        const Queue mine{context};
        Array<int> seen{mine, 1};
        for (int round = 0; round != 10; ++round) {
            table.add_pending(written);
            duplicate(mine, one, seen, view);
            EXPECT_THAT(seen.to_host(mine), ElementsAre(9));
            written.wait();
            EXPECT_THAT(table.pending(), testing::IsEmpty());
        }
    });
}

TEST_P(Threads, AskForDifferentAmountsOfLocalMemory) {
    const Kernel through_local = Program(context, source(geometry_kernels)).kernel("through_local");
    const int most = static_cast<int>(std::min<std::size_t>(info.local_memory - 2 * static_local_bytes, 100'000) / 4);
    together([&](int thread) {
        const int count = most / thread_count / 4 * 4 * (thread + 1);
        Array<int> sums{queue, 4};
        for (int round = 0; round != 10; ++round)
            through_local(queue, {.global = 4, .local = 4}, sums, count, local<int>(count));
        EXPECT_EQ(sums.to_host(queue)[2], 2 * count);
    });
}

} // namespace
} // namespace hotkern::test
