// What only a whole process can show. See scenes.cpp.

#include "common/process.hpp"
#include "fixture.hpp"

#include <sstream>

namespace hotkern::test {
namespace {

using testing::AllOf;
using testing::StartsWith;

class Processes : public ConformanceTest {
protected:
    /// The scene's lines of output. It must exit cleanly and in silence.
    std::vector<std::string> play(const char *scene, const Variables &variables = {}) const {
        const Finished finished = run({sibling_program("conformance_scenes"), scene, info.id}, variables);
        EXPECT_EQ(finished.status, 0) << finished.out;
        EXPECT_EQ(finished.err, "");
        std::vector<std::string> lines;
        std::istringstream out(finished.out);
        for (std::string line; std::getline(out, line);)
            lines.push_back(line);
        return lines;
    }
};
HOTKERN_TEST_ON_EVERY_DEVICE(Processes);

TEST_P(Processes, AChildForkedBeforeFirstUseWorks) {
    EXPECT_THAT(play("fork-first"), ElementsAre("child 1", "status 0", "parent 2"));
}

TEST_P(Processes, AChildForkedAfterALaunchGetsErrorsThatNameFork) {
    const auto refused = [](const char *what) { return AllOf(StartsWith(what), mentions("fork")); };
    EXPECT_THAT(play("fork-after-launch"),
                ElementsAre("parent 1", refused("launch"), refused("prepared"), refused("read"), refused("finish"),
                            refused("wait"), refused("build"), refused("context"), "status 0", "parent 2"));
}

TEST_P(Processes, ADeviceFaultIsAnErrorThatNamesTheKernel) {
    if (info.type == DeviceType::cpu)
        GTEST_SKIP() << "on a CPU, a kernel's fault is the process's own";
    EXPECT_THAT(play("fault"), testing::Contains(mentions("kernel 'set_all'")));
}

TEST_P(Processes, ObjectsMayOutliveMainWithWorkInFlight) {
    EXPECT_THAT(play("outlive-main"), ElementsAre("main 2"));
}

TEST_P(Processes, ALaunchAllocatesNothingInHotkern) {
#ifdef HOTKERN_SANITIZED
    GTEST_SKIP() << "the sanitizer owns operator new";
#endif
    EXPECT_THAT(play("allocations"), ElementsAre("typed 0", "many 0", "struct 0", "list 0", "prepared 0", "waiting 0",
                                                 "replay 0", testing::MatchesRegex("control [1-9][0-9]{2,}")));
}

TEST_P(Processes, AMillionLaunchesDoNotGrowTheProcess) {
#ifdef HOTKERN_SANITIZED
    GTEST_SKIP() << "the sanitizer holds freed memory back";
#endif
    if (const std::string twin = first_twin().info().id; twin != info.id)
        GTEST_SKIP() << "it is slow, and the same as on " << twin;
    int launches = 0;
    long grown_kilobytes = 0;
    // PoCL wakes every one of its threads for each launch.
    const Variables one_thread{{"POCL_MAX_PTHREAD_COUNT", "1"}, {"POCL_CPU_MAX_CU_COUNT", "1"}};
    std::istringstream(play("million", one_thread).at(0)) >> launches >> grown_kilobytes;
    EXPECT_EQ(launches, 1'050'000);
    EXPECT_LT(grown_kilobytes, 2048) << "that is two bytes a launch";
}

} // namespace
} // namespace hotkern::test
