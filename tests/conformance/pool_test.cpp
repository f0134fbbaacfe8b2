// The memory pool: what it saves, and that memory is never used again too early.

#include "fixture.hpp"
#include "host.hpp"

#include <algorithm>
#include <random>
#include <thread>

namespace hotkern::test {
namespace {

class Pool : public ConformanceTest {
protected:
    Pool() {
        // A kernel's first launch may wait for the device, which would hide a missing wait.
        Array<int> numbers{own, 1};
        set_slowly(own, one, numbers, 1, 1);
        numbers.fill(own, 0);
        own.finish();
        numbers = {};
        pool.trim();
        before_ = pool.usage();
    }

    ~Pool() override { pool.set_limit(limit_); }

    std::uint64_t driver_allocations() const { return pool.usage().driver_allocations - before_.driver_allocations; }
    std::size_t used_bytes() const { return pool.usage().used_bytes - before_.used_bytes; }

    /// Frees an array while a kernel on `user` is yet to write -1 into it.
    void free_in_use(const Queue &user, std::size_t size = 1) const {
        Array<int> doomed{own, size};
        set_slowly(user, one, doomed, -1, slow_rounds());
        user.flush();
    }

    /// Writes to the array on `first`, and reads it back once `earlier` is idle too.
    static int written_and_read(const Array<int> &numbers, const Queue &first, const Queue &earlier) {
        numbers.fill(first, 7);
        first.finish();
        earlier.finish();
        return numbers.to_host(first)[0];
    }

    const Queue own{context};
    const Queue other{context};
    const Kernel set_slowly = basic("set_slowly");
    const MemoryPool pool = context.memory_pool();

private:
    std::size_t limit_ = pool.limit();
    MemoryUsage before_;
};
HOTKERN_TEST_ON_EVERY_DEVICE(Pool);

TEST_P(Pool, AQueueGetsItsMemoryBackWhileItsCommandsRun) {
    free_in_use(own, 1000);
    for (int round = 0; round < 20; ++round)
        Array<int>{own, 1000}.fill(own, 3);
    EXPECT_EQ(written_and_read(Array<int>{own, 1000}, own, own), 7);
    EXPECT_EQ(driver_allocations(), 1);
}

TEST_P(Pool, SizesThatVaryDoNotPileUp) {
    for (std::size_t size = 970; size <= 1020; ++size) {
        const Array<int> numbers{own, size};
        numbers.fill(own, 3);
        EXPECT_EQ(numbers.to_host(own), Ints(size, 3));
    }
    EXPECT_LE(pool.usage().cached_bytes, 4 * 4096);
    if (on_cuda()) {
        EXPECT_EQ(driver_allocations(), 2) << "one of the first size, and one that is rounded up for all others";
    }
}

TEST_P(Pool, AnotherQueueGetsItOnlyOnceThoseAreDone) {
    free_in_use(own);
    EXPECT_EQ(written_and_read(Array<int>{other, 1}, other, own), 7);

    // Nobody tells the pool that these are done: it finds out by itself.
    pool.trim();
    const std::uint64_t so_far = driver_allocations();
    for (int round = 0; round < 100; ++round) {
        Event filled;
        Array<int>{own, 1}.fill(other, round, {.signal = &filled});
        filled.wait();
    }
    EXPECT_LT(driver_allocations() - so_far, 50);
}

TEST_P(Pool, MemoryThatIsFirstUsedOnAnotherQueueWaitsForItsLastOwner) {
    free_in_use(own);
    EXPECT_EQ(written_and_read(Array<int>{own, 1}, other, own), 7);
    EXPECT_EQ(driver_allocations(), 1);
}

TEST_P(Pool, AQueueThatIsGoneIsStillWaitedFor) {
    free_in_use(Queue(context));
    const Array<int> numbers{own, 1};
    numbers.fill(own, 7);
    own.finish();
    free_in_use(own, 1000);
    free_in_use(own, 1000); // By the end of these, the first kernel has ended too.
    EXPECT_THAT(numbers.to_host(own), ElementsAre(7));
}

TEST_P(Pool, ASequenceKeepsItsArraysAndItsReplayIsWaitedFor) {
    {
        const Sequence sequence{other};
        {
            Array<int> doomed{own, 1};
            sequence.add(set_slowly.prepare(other, one, doomed, -1, slow_rounds()));
        }
        EXPECT_GT(used_bytes(), 0);
        sequence.replay();
        other.flush();
    }
    EXPECT_EQ(used_bytes(), 0);
    EXPECT_EQ(written_and_read(Array<int>{own, 1}, own, other), 7);
}

TEST_P(Pool, TheHostIsNotGivenAHandleThatIsStillInUse) {
    const std::unique_ptr<Host> host = Host::borrowing(other);
    free_in_use(own);
    const Array<int> numbers{own, 1};
    host->fill(numbers.native(), 1, 7);
    other.finish();
    own.finish();
    EXPECT_THAT(numbers.to_host(own), ElementsAre(7));
    EXPECT_EQ(driver_allocations(), 1);
}

TEST_P(Pool, MemoryThatWasLentIsNotUsedAgainBeforeTheHostIsDone) {
    const std::unique_ptr<Host> host = Host::borrowing(other);
    for (int round = 0; round < 2; ++round) {
        Array<int> delay{other, 1};
        {
            const Array<int> lent{own, 1};
            const NativeHandle handle = lent.native();
            set_slowly(other, one, delay, 0, slow_rounds());
            host->fill(handle, 1, -1);
        }
        EXPECT_EQ(written_and_read(Array<int>{own, 1}, own, other), 7);
        pool.set_limit(16); // Now a single block is worth a wait for the device.
    }
}

TEST_P(Pool, ServesABorrowedQueueAndLeavesItAloneOnceItIsClosed) {
    const Context guests = Context::adopt(info.api, Host::with_own_queue(device)->context);
    const MemoryPool its_pool = guests.memory_pool();
    {
        const std::unique_ptr<Host> host = Host::with_own_queue(device);
        const Queue guest = Queue::adopt(guests, host->queue);
        for (int round = 0; round < 100; ++round)
            Array<int>{guest, 1}.fill(guest, -1);
        EXPECT_EQ(its_pool.usage().driver_allocations, 1);
    }
    const Queue later{guests};
    its_pool.set_limit(16);
    EXPECT_EQ(written_and_read(Array<int>{later, 1}, later, later), 7);
    EXPECT_GT(its_pool.trim(), 0);
}

TEST_P(Pool, OnCudaMemoryThatAGraphUsesIsNotUsedAgain) {
    if (!on_cuda())
        GTEST_SKIP() << "stream capture is CUDA's";
    Array<int> result{own, 1};
    Array<int> warmed_up{own, 1};
    set_slowly(own, one, warmed_up, 0, 1);
    const CurrentContext current(context.native());
    void *const stream = own.native().as<void *>();
    cuda("cuStreamBeginCapture_v2", stream, 0);
    EXPECT_NO_THROW({
        const Array<int> temporary(own, 1);
        set_slowly(own, one, warmed_up, -1, slow_rounds());
        temporary.fill(own, 5);
        result.copy_from(own, temporary);
    });
    void *graph = nullptr;
    void *executable = nullptr;
    cuda("cuStreamEndCapture", stream, &graph);
    cuda("cuGraphInstantiateWithFlags", &executable, graph, 0ULL);

    // One array was freed during the capture. The other is freed while the graph runs in another stream.
    cuda("cuGraphLaunch", executable, other.native().as<void *>());
    warmed_up = {};
    const Array<int> first{own, 1};
    const Array<int> second{own, 1};
    second.fill(own, 7);
    EXPECT_EQ(written_and_read(first, own, other), 7);
    EXPECT_THAT(second.to_host(own), ElementsAre(7));
    EXPECT_THAT(result.to_host(own), ElementsAre(5));
    cuda("cuGraphExecDestroy", executable);
    cuda("cuGraphDestroy", graph);
}

TEST_P(Pool, ReportsItsUseAndGivesMemoryBack) {
    {
        const Buffer small{own, 1000};
        const Buffer large{own, 1 << 20};
        EXPECT_EQ(used_bytes(), 1000 + (1 << 20));
        EXPECT_GE(pool.usage().peak_used_bytes, pool.usage().used_bytes);
    }
    EXPECT_EQ(used_bytes(), 0);
    EXPECT_EQ(pool.usage().cached_bytes, 1000 + (1 << 20));
    EXPECT_EQ(pool.trim(2000), 1 << 20);
    EXPECT_GE(trim_memory_pools(), 1000);
    EXPECT_EQ(pool.usage().cached_bytes, 0);

    pool.set_limit(10'000);
    for (std::size_t bytes = 1000; bytes < 20'000; bytes += 1000) {
        Buffer(own, bytes).fill(own, "x", 1);
        EXPECT_LE(pool.usage().cached_bytes, 10'000);
    }
    pool.set_limit(0);
    const Buffer exact{own, 1000};
    EXPECT_EQ(used_bytes(), 1000);
    EXPECT_EQ(pool.usage().cached_bytes, 0);
}

TEST_P(Pool, MakesRoomBeforeTheDeviceIsFull) {
    if (info.type != DeviceType::cpu)
        GTEST_SKIP() << "it would take a GPU's memory from its other users";
    pool.set_limit(SIZE_MAX);
    // These are never written, so they take no more than addresses.
    const std::size_t bytes = std::min(info.max_buffer_size, info.global_memory / 8);
    { const Buffer cached{own, bytes / 2}; }
    std::vector<Buffer> buffers;
    while (pool.usage().used_bytes + bytes <= info.global_memory)
        buffers.emplace_back(own, bytes);
    EXPECT_EQ(pool.usage().cached_bytes, 0);
}

TEST_P(Pool, ThreadsAndQueuesNeverShareABlock) {
    const auto work = [&](int seed) {
        std::mt19937 random(seed);
        const Queue queues[] = {own, Queue(context), Queue(context)};
        for (int round = 0; round < 150; ++round) {
            const Queue &user = queues[random() % 3];
            const Array<int> numbers{queues[random() % 3], 20'000 + random() % 5000};
            numbers.fill(user, 1000 * seed + round);
            if (random() % 3 == 0) {
                const Ints values = numbers.to_host(user);
                ASSERT_EQ(std::count(values.begin(), values.end(), 1000 * seed + round), std::ssize(values));
            }
            if (random() % 50 == 0)
                pool.trim(100'000);
        }
    };
    std::thread second(work, 2);
    work(1);
    second.join();
    EXPECT_EQ(used_bytes(), 0);
}

} // namespace
} // namespace hotkern::test
