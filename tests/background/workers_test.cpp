#include "common/devices.hpp"
#include "common/messages.hpp"
#include "sources.hpp"
#include "watching.hpp"

#include <hotkern/async.hpp>

#include <csignal>
#include <unistd.h>

namespace hotkern::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Workers : public DeviceTest {
protected:
    Workers() { set_job_settings({.jobs = 2}); }
    ~Workers() override { set_job_settings({}); }

    Variables own_variables() const {
        std::filesystem::create_directories(scratch.path("tmp"));
        return {{"HOTKERN_DEVICE", info.id},
                {"HOTKERN_CACHE_DIR", scratch.path("cache")},
                {"TMPDIR", scratch.path("tmp")},
                {"HOTKERN_LOG", "info"}};
    }

    const Scratch scratch;
    const BuildOptions options{.cache_folder = scratch.path("cache")};
    const Language language = language_of(device);
};
HOTKERN_TEST_ON_EVERY_DEVICE(Workers);

TEST_P(Workers, ThreadsGetTheirOwnResultsAndErrors) {
    std::vector<std::future<Program>> builds;
    for (const int value : {1, 2, 1, 3})
        builds.push_back(
            build_async(context, giving(language, value, value == 3 ? "\n\nint wrong = ;\n" : ""), options));
    const Program programs[] = {builds[0].get(), builds[1].get(), builds[2].get()};
    EXPECT_THAT(refusal<BuildError>([&] { builds[3].get(); }), HasSubstr("give:3"));

    EXPECT_EQ(value_given_by(programs[0], queue), 1);
    EXPECT_EQ(value_given_by(programs[1], queue), 2);
    EXPECT_EQ(value_given_by(programs[2], queue), 1);
    EXPECT_NE(programs[0].report().cache, programs[2].report().cache) << "one compile serves both";
    EXPECT_THAT(workers_of(::getpid()), testing::SizeIs(testing::AllOf(testing::Ge(1), testing::Le(2))));
    EXPECT_EQ(compile_async(device, giving(language, 2), options).get().report().cache, CacheResult::hit);
}

TEST_P(Workers, AHungCompilerFailsOneBuildAndHoldsUpNoLaunch) {
    const Program ready{context, giving(language, 4), options};
    EXPECT_EQ(value_given_by(ready, queue), 4);
    flush_cache();

    set_job_settings({.jobs = 2, .compile_timeout = 3});
    std::future<Program> hung = build_async(context, endless(language), options);
    int launches = 0;
    for (; hung.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready; ++launches)
        EXPECT_EQ(value_given_by(ready, queue), 4);
    EXPECT_GT(launches, 1);
    EXPECT_THAT(refusal<BuildError>([&] { hung.get(); }), mentions("give", "HOTKERN_COMPILE_TIMEOUT"));

    set_job_settings({.jobs = 2});
    EXPECT_EQ(value_given_by(build_async(context, giving(language, 5), options).get(), queue), 5);
}

TEST_P(Workers, ACrashedCompilerFailsOneBuild) {
    set_job_settings({.jobs = 1, .workers = WorkerUse::always, .compile_timeout = 100});
    EXPECT_EQ(value_given_by(Program(context, giving(language, 6), options), queue), 6);
    flush_cache();

    // A worker that dies before it has taken the job is replaced, so this goes on until one dies at work.
    std::future<Program> doomed = build_async(context, endless(language), options);
    for (int seconds = 1; doomed.wait_for(std::chrono::seconds(seconds)) != std::future_status::ready; seconds *= 4)
        for (const int worker : workers_of(::getpid()))
            ::kill(worker, SIGKILL);
    EXPECT_THAT(refusal<BuildError>([&] { doomed.get(); }), mentions("give", "crashed", "signal 9"));
    EXPECT_EQ(value_given_by(Program(context, giving(language, 7), options), queue), 7);
}

TEST_P(Workers, TheNewestMakesRoomWhenMemoryRunsShort) {
    const CapturedLog log(LogLevel::info);
    set_job_settings({.jobs = 2, .compile_timeout = 1000, .memory_reserve = 0});
    std::future<Program> builds[] = {build_async(context, endless(language, "// one\n"), options),
                                     build_async(context, endless(language, "// two\n"), options)};
    ASSERT_TRUE(eventually([] { return running_compiles().size() == 2 && workers_of(::getpid()).size() >= 2; }));
    EXPECT_EQ(running_compiles()[0].name, "give");

    set_job_settings({.jobs = 2, .compile_timeout = 1000, .memory_reserve = UINT64_MAX});
    const auto made_room = [&] { return testing::Value(log.lines(), testing::Contains(HasSubstr("memory is short"))); };
    EXPECT_TRUE(eventually([&] { return made_room() && workers_of(::getpid()).size() == 1; }));
    EXPECT_EQ(running_compiles().size(), 2U) << "the other waits, and has not failed";

    // It has its turn when the first has ended.
    for (std::size_t left = 2; left != 0; left = running_compiles().size()) {
        for (const int worker : workers_of(::getpid()))
            ::kill(worker, SIGKILL);
        builds[0].wait_for(std::chrono::seconds(2));
        builds[1].wait_for(std::chrono::seconds(2));
    }
    for (std::future<Program> &build : builds)
        EXPECT_THAT(refusal<BuildError>([&] { build.get(); }), mentions("signal 9", "memory"));
}

TEST_P(Workers, EndWithAParentThatIsKilled) {
    Process host(host_command({"async", "1", "endless", "stay"}), own_variables());
    std::vector<int> workers;
    ASSERT_TRUE(
        eventually([&] { return host.out().ends_with("staying\n") && !(workers = workers_of(host.id())).empty(); }));
    host.signal(SIGKILL);
    host.wait();
    EXPECT_TRUE(eventually([&] { return ProcessFacts(std::to_string(workers[0])).has_ended(); }));
    EXPECT_THAT(files_under(scratch.path("tmp")), IsEmpty());
}

TEST_P(Workers, DoNotHoldUpAnExit) {
    const Finished host = run(host_command({"endless", "async", "1"}), [&] {
        Variables variables = own_variables();
        variables["HOTKERN_JOBS"] = "2";
        return variables;
    }());
    EXPECT_EQ(host.status, 0) << host.err;
    EXPECT_TRUE(std::filesystem::is_empty(scratch.path("tmp")));
}

TEST_P(Workers, ABuildWhoseWorkerIsStillStartingIsGivenUpAtExit) {
    Process host(host_command({"endless", "await-worker"}), own_variables());
    ASSERT_TRUE(eventually([&] { return ProcessFacts(std::to_string(host.id())).has_ended(); }));
    EXPECT_EQ(host.wait().status, 0);
}

TEST_P(Workers, LetALogFunctionExitFromWithinABuild) {
    Variables variables = own_variables();
    variables["HOTKERN_LOG"] = "warn";
    EXPECT_EQ(run(host_command({"exit-from-log"}), variables).status, 3);
}

TEST_P(Workers, ExitWhenIdle) {
    Process host(host_command({"async", "1", "stay"}), own_variables());
    ASSERT_TRUE(eventually([&] { return host.out() == "miss\nstaying\n"; }));
    EXPECT_THAT(workers_of(host.id()), Not(IsEmpty()));
    EXPECT_TRUE(eventually([&] { return workers_of(host.id()).empty(); }));
}

TEST_P(Workers, AreFoundBesideAMovedLibraryAndAreNotNeeded) {
    namespace fs = std::filesystem;
    const fs::path libraries = fs::path(sibling_program("..")) / HOTKERN_LIBRARY_FOLDER;
    fs::copy(libraries, scratch.path("moved"), fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    Variables variables = own_variables();
    const char *others = std::getenv("LD_LIBRARY_PATH");
    variables["LD_LIBRARY_PATH"] = scratch.path("moved") + (others != nullptr ? std::string(":") + others : "");

    const Finished with = run(host_command({"async", "1", "launch", "1"}), variables);
    EXPECT_EQ(with.out, "miss\n1\n");
    EXPECT_THAT(with.err, Not(HasSubstr("without workers")));

    fs::remove(scratch.path("moved/hotkern/hotkern-worker"));
    const Finished without = run(host_command({"async", "2", "launch", "1"}), variables);
    EXPECT_EQ(without.out, "miss\n2\n");
    EXPECT_THAT(without.err, mentions("without workers", "moved/hotkern/hotkern-worker"));
}

} // namespace
} // namespace hotkern::test
