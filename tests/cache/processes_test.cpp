#include "cache/fixture.hpp"

#include <atomic>
#include <csignal>
#include <sys/wait.h>

namespace hotkern::test {
namespace {

class ManyProcesses : public CacheFixture {
protected:
    /// What `count` processes print that all ask at once.
    Finished crowd(int count, const Words &words, const Variables &variables = {}) {
        std::vector<Process *> started;
        started.reserve(count);
        for (int index = 0; index < count; ++index)
            started.push_back(&start(words, variables));
        Finished all;
        for (Process *process : started) {
            const Finished one = finish(*process);
            all.out += one.out;
            all.err += one.err;
        }
        return all;
    }

    /// The kernel lists a waiter's shared lock on the lock file.
    bool somebody_waits(const Process &process) const {
        return eventually([&] {
            return occurrences(run({"cat", "/proc/locks"}).out, "READ " + std::to_string(process.id()) + " ") > 0;
        });
    }
};

TEST_F(ManyProcesses, SixteenProcessesShareOneBuild) {
    const Finished all = crowd(16, {"a", "--build-ms=400"});
    EXPECT_EQ(occurrences(all.out, "building"), 1);
    EXPECT_EQ(occurrences(all.out, "hit"), 15);
    EXPECT_EQ(all.err, "");
    EXPECT_THAT(files_ending(".lock"), IsEmpty());
}

TEST_F(ManyProcesses, SixteenThreadsShareOneBuildEvenWithNoFolder) {
    settings.folder = scratch.write("a file", "");
    restart();
    const std::uint64_t waits_before = cache_counters().waits;
    std::atomic<int> builds = 0;
    std::atomic<int> started = 0;
    const std::string expected = expected_bytes("a", 100000);
    std::vector<std::thread> threads(16);
    for (std::thread &thread : threads)
        thread = std::thread([&] {
            ++started;
            EXPECT_TRUE(expected == get_or_build(CacheKey("a").add("x", "1"), [&] {
                                        ++builds;
                                        eventually([&] { return started == 16; });
                                        std::this_thread::sleep_for(std::chrono::milliseconds(200));
                                        return std::string(expected);
                                    }).bytes);
        });
    for (std::thread &thread : threads)
        thread.join();
    EXPECT_EQ(builds, 1);
    EXPECT_GT(cache_counters().waits, waits_before);
}

TEST_F(ManyProcesses, AThreadTakesOverFromOneWhoseBuildFails) {
    std::atomic<bool> building = false;
    std::thread failing([&] {
        EXPECT_THROW(get_or_build(CacheKey("thing").add("name", "a"),
                                  [&]() -> std::string {
                                      building = true;
                                      std::this_thread::sleep_for(std::chrono::milliseconds(100));
                                      throw BuildError("no");
                                  }),
                     BuildError);
    });
    eventually([&] { return building.load(); });
    EXPECT_EQ(get("a").cache, CacheResult::miss);
    failing.join();
    EXPECT_THAT(logged, IsEmpty());
}

TEST_F(ManyProcesses, DifferentKeysDoNotWaitForEachOther) {
    start_building({"a"});
    EXPECT_THAT(client({"b", "--counters=1"}).out, HasSubstr("waits=0"));
}

class KilledHolder : public ManyProcesses, public testing::WithParamInterface<const char *> {};

// A wait that ran out would have given a warning.
TEST_P(KilledHolder, IsTakenOverAtOnceThoughItsChildLives) {
    Process &holder =
        start_building({"a", std::string("--child=") + GetParam(), "--child-until=" + scratch.path("end")});
    Process &waiter = start({"a", "--counters=1"}, {{"HOTKERN_CACHE_WAIT", "20s"}});
    ASSERT_TRUE(somebody_waits(waiter));
    holder.signal(SIGKILL);
    const Finished finished = finish(waiter);
    scratch.write("end", "");
    EXPECT_THAT(finished.out, HasSubstr("miss"));
    EXPECT_THAT(finished.out, HasSubstr("waits=1"));
    EXPECT_EQ(finished.err, "");
    EXPECT_TRUE(hits("a"));
    std::this_thread::sleep_for(std::chrono::milliseconds(50)); // for the child to see the file
}

INSTANTIATE_TEST_SUITE_P(Children, KilledHolder, testing::Values("none", "fork", "spawn"));

TEST_F(ManyProcesses, ASuspendedHolderIsLeftBehindAndMayStillFinish) {
    Process &holder = start_building({"a"});
    holder.signal(SIGSTOP);
    const Finished finished = client({"a"});
    EXPECT_THAT(finished.out, HasSubstr("miss"));
    EXPECT_THAT(finished.err, HasSubstr("suspended"));
    holder.signal(SIGCONT);
    release();
    finish(holder);
    EXPECT_TRUE(hits("a"));
}

TEST_F(ManyProcesses, AHolderThatHangsIsWaitedForUntilTheDeadline) {
    start_building({"a"});
    Process &patient = start({"a"});
    ASSERT_TRUE(somebody_waits(patient));
    const Finished impatient = client({"a"}, {{"HOTKERN_CACHE_WAIT", "100ms"}});
    EXPECT_THAT(impatient.out, HasSubstr("miss"));
    EXPECT_THAT(impatient.err, HasSubstr("HOTKERN_CACHE_WAIT"));
    EXPECT_EQ(finish(patient).out, "hit\n");
}

TEST_F(ManyProcesses, AChildForkedDuringABuildWaitsForItsParentsResult) {
    pid_t child = -1;
    get_or_build(CacheKey("thing").add("name", "a"), [&] {
        child = ::fork();
        if (child == 0) {
            ::alarm(30);
            ::_exit(hits("a") ? 0 : 1);
        }
        return expected_bytes("a");
    });
    int status = -1;
    ::waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
}

class FaultyFileSystem : public ManyProcesses, public testing::WithParamInterface<std::pair<const char *, int>> {};

TEST_P(FaultyFileSystem, GivesRightResultsAndAtMostOneWarning) {
    const auto [fault, warnings] = GetParam();
    const Variables variables{{"CACHE_FAULT", fault}};
    start_building({"a"}, {{"CACHE_FAULT", "local-locks"}});
    const Finished alone = client({"a", "b", "c"}, variables);
    EXPECT_EQ(occurrences(alone.out, "miss"), 3);
    EXPECT_EQ(occurrences(alone.err, "warning"), warnings) << alone.err;
    crowd(6, {"d", "e", "a", "--build-ms=20"}, variables);
    EXPECT_EQ(client({"a", "b", "d", "e"}).out, "hit\nhit\nhit\nhit\n");
}

INSTANTIATE_TEST_SUITE_P(Faults, FaultyFileSystem,
                         testing::Values(std::pair{"no-locks", 1}, std::pair{"stale-locks", 1},
                                         std::pair{"local-locks", 0}, std::pair{"stale-reads", 1},
                                         std::pair{"absent", 0}, std::pair{"empty", 1}));

TEST_F(ManyProcesses, PruningAndClearingDisturbNobody) {
    Words names;
    for (int index = 0; index < 150; ++index)
        names.push_back(std::to_string(index));
    std::atomic<bool> done = false;
    std::thread janitor([&] {
        settings.max_entries = 5;
        for (int round = 0; !done; ++round) {
            round % 2 == 0 ? CacheFolder(settings).prune() : CacheFolder(settings).clear();
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
        }
    });
    EXPECT_EQ(crowd(4, names).err, "");
    done = true;
    janitor.join();
}

TEST_F(ManyProcesses, ClearingLeavesALockThatIsHeld) {
    Process &holder = start_building({"a"});
    EXPECT_EQ(CacheFolder().clear().orphans, 0);
    EXPECT_THAT(files_ending(".lock"), SizeIs(1));
    holder.signal(SIGKILL);
    holder.wait();
    EXPECT_EQ(CacheFolder().clear().orphans, 1);
    EXPECT_THAT(files_ending(".lock"), IsEmpty());
}

} // namespace
} // namespace hotkern::test
