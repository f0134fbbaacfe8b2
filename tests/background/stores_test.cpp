#include "stores_fixture.hpp"

namespace hotkern::test {
namespace {

class Stores : public HostTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(Stores);

TEST_P(Stores, FinishAtAnExitFromAnyThreadAndAtAFlush) {
    EXPECT_EQ(host({"build", "1", "launch", "1", "exit-from-thread"}), "miss\n1\n");
    EXPECT_EQ(host({"build", "1", "build", "2", "flush-and-vanish"}), "hit\nmiss\n");
    EXPECT_EQ(host({"build", "2"}), "hit\n");
}

TEST_P(Stores, AllFinishAtAFlushThoughWorkersWouldTakeThem) {
    std::vector<std::string> steps;
    for (const char *value : {"1", "2", "3", "4"})
        steps.insert(steps.end(), {"build", value, "launch", "8"});
    steps.emplace_back("flush-and-vanish");
    host(steps);
    EXPECT_EQ(host({"export"}), "4 entries\n");
}

TEST_P(Stores, ServeAProcessThatWaitsForTheKey) {
    const Process holder(host_command({"build", "1", "stay"}), new_machine());
    ASSERT_TRUE(eventually([&] { return holder.out() == "miss\nstaying\n"; }));
    EXPECT_EQ(host({"build", "1", "launch", "1"}), "hit\n1\n");
}

TEST_P(Stores, FinishBeforeAnExportOrAClear) {
    EXPECT_EQ(host({"build", "1", "clear", "build", "2", "export"}), "miss\nmiss\n1 entries\n");
    const Process holder(host_command({"build", "1", "stay"}), new_machine());
    ASSERT_TRUE(eventually([&] { return holder.out() == "miss\nstaying\n"; }));
    EXPECT_EQ(host({"export"}), "2 entries\n");
}

TEST_P(Stores, FinishBeforeABundleOfTheRunIsMade) {
    if (!compiles_late())
        GTEST_SKIP() << "only PoCL's entries are stored late";
    const std::string bundle = scratch.path("run.bundle");
    Variables variables = new_machine();
    variables["HOTKERN_CACHE_WAIT"] = "0";
    EXPECT_EQ(run(host_command({"build", "1", "launch", "8", "bundle", bundle}), variables).out, "miss\n1\n");
    variables = new_machine();
    variables["HOTKERN_CACHE_DIR"] = scratch.path("elsewhere");
    variables["HOTKERN_BUNDLES"] = bundle;
    EXPECT_EQ(run(host_command({"build", "1", "has-code-for", "8"}), variables).out, "hit\nyes\n");
}

TEST_P(Stores, HoldTheMachineCodeOfEachLocalSizeThatWasLaunched) {
    if (!compiles_late())
        GTEST_SKIP() << "only PoCL makes machine code at a launch";
    EXPECT_EQ(host({"build", "1", "launch", "8"}), "miss\n1\n");
    const std::string first = entry();
    EXPECT_EQ(host({"build", "1", "has-code-for", "8", "has-code-for", "4", "launch", "8"}), "hit\nyes\nno\n1\n");
    EXPECT_TRUE(entry() == first) << "a launch that the entry knows must not write it again";
    EXPECT_EQ(host({"build", "1", "launch", "4"}), "hit\n1\n");
    EXPECT_EQ(host({"build", "1", "has-code-for", "8", "has-code-for", "4"}), "hit\nyes\nyes\n");
}

TEST_P(Stores, GoOnInTheBackgroundWithAndWithoutWorkers) {
    if (!compiles_late())
        GTEST_SKIP() << "only PoCL's entries are stored late";
    for (const char *workers : {"async", "never"}) {
        std::filesystem::remove_all(scratch.path("cache"));
        const Process running(host_command({"build", "1", "launch", "8", "stay"}), new_machine(workers));
        EXPECT_TRUE(eventually([&] {
            return !entry().empty() && host({"build", "1", "has-code-for", "8"}) == "hit\nyes\n";
        })) << workers;
    }
}

TEST_P(Stores, PreloadWhatTheLastRunOfThatNameUsed) {
    EXPECT_EQ(host({"preload", "app", "build", "1", "build", "2"}), "miss\nmiss\n");
    EXPECT_EQ(host({"preload", "other", "build", "1", "hits"}), "hit\nmemory 0 disk 1\n");
    EXPECT_EQ(host({"preload", "app", "hits", "build", "2", "launch", "1", "build", "2", "launch", "1", "hits"}),
              "memory 0 disk 0\nhit\n2\nhit\n2\nmemory 2 disk 0\n");
    EXPECT_EQ(host({"preload", "app", "build", "1", "build", "2", "hits"}), "hit\nhit\nmemory 1 disk 1\n");
}

} // namespace
} // namespace hotkern::test
