// What must not cause a miss, and how builds use the cache.

#include "fixture.hpp"

#include <algorithm>
#include <filesystem>
#include <latch>
#include <list>
#include <thread>

namespace hotkern::test {
namespace {

namespace fs = std::filesystem;
using testing::IsEmpty;
using testing::SizeIs;

class Hits : public BuildTest {
protected:
    void SetUp() override {
        BuildTest::SetUp();
        write_main("#include \"value.h\"\n");
        write_value("project/value.h", 1);
    }

    static void expect_one_compile(const std::vector<Outcome> &outcomes) {
        EXPECT_THAT(outcomes, testing::Each(testing::AnyOf(misses_with(1), hits_with(1))));
        EXPECT_THAT(outcomes, testing::Contains(misses_with(1)).Times(1));
    }
};
HOTKERN_TEST_ON_EVERY_TARGET(Hits);

TEST_P(Hits, ASecondProcessGetsWhatTheFirstCompiled) {
    const Outcome first = run_twice();
    const Outcome second = run_twice();
    EXPECT_THAT(first, misses_with(1));
    EXPECT_THAT(second, hits_with(1));
    EXPECT_THAT(first.key, testing::MatchesRegex("[0-9a-f]{32}"));
    EXPECT_EQ(second.key, first.key);
    EXPECT_EQ(second.binary_hash, first.binary_hash);
    EXPECT_NE(first.reason, "");
    EXPECT_EQ(second.reason + first.printed + second.printed, "");
    EXPECT_EQ(first.loaded_nvrtc, language == Language::cuda);
    EXPECT_FALSE(second.loaded_nvrtc);
}

TEST_P(Hits, SourcesAndCacheMoveToAnotherFolderAndMachine) {
    scratch.write("project/value.h", "#include <deep.h>\n");
    write_value("project/include/deep.h", 1);
    job.options.include_folders = {scratch.path("project/include")};
    EXPECT_THAT(run_in_new_process(job), misses_with(1));

    const Scratch elsewhere;
    fs::copy(scratch.path("project"), elsewhere.path("checkout"), fs::copy_options::recursive);
    fs::remove_all(scratch.path("project"));
    fs::rename(job.options.cache_folder, elsewhere.path("restored"));
    const Job moved{target, "checkout/main.src", {.include_folders = {"checkout/include"}, .cache_folder = "restored"}};
    const Variables other_machine{{"HOME", elsewhere.root()},
                                  {"POCL_CACHE_DIR", elsewhere.path("pocl")},
                                  {"CUDA_CACHE_PATH", elsewhere.path("nvidia")}};
    EXPECT_THAT(run_in_new_process(moved, other_machine, elsewhere.root()), hits_with(1));
}

TEST_P(Hits, AForcedIncludeMovesWithItsProject) {
    write_main("");
    job.options.options = {"-include", write_value("here/forced.h", 1)};
    EXPECT_THAT(run_twice(), misses_with(1));
    job.options.options.back() = write_value("there/forced.h", 1);
    EXPECT_THAT(run_twice(), hits_with(1));
    job.options.options.back() = write_value("other/forced.h", 2);
    EXPECT_THAT(run_twice(), misses_with(2));
}

TEST_P(Hits, AHeaderIsTouchedOrEditedAndEditedBack) {
    EXPECT_THAT(run_twice(), misses_with(1));
    fs::last_write_time(scratch.path("project/value.h"), fs::file_time_type::clock::now() - std::chrono::hours(1));
    EXPECT_THAT(run_twice(), hits_with(1));
    write_value("project/value.h", 2);
    EXPECT_THAT(run_twice(), misses_with(2));
    write_value("project/value.h", 1);
    EXPECT_THAT(run_twice(), hits_with(1));
}

TEST_P(Hits, AHeaderThatIsNotReachedIsEdited) {
    write_main("#include \"value.h\"\n#if FEATURE > 1\n#include \"switched_off.h\"\n#endif\n"
               "// #include \"in_a_comment.h\"\n");
    job.options.defines = {{"FEATURE", 1}};
    job.options.include_folders = {scratch.path("later")};
    const auto write_unreached = [&](int value) {
        for (const char *name :
             {"project/other.h", "project/switched_off.h", "project/in_a_comment.h", "later/value.h"})
            write_value(name, value);
    };
    write_unreached(5);
    EXPECT_THAT(run_twice(), misses_with(1));
    write_unreached(6);
    EXPECT_THAT(run_twice(), hits_with(1));
}

TEST_P(Hits, ADeadBranchNamesAFileThatDoesNotExist) {
    write_main("#if 0\n#include \"gone.h\"\n#endif\n#ifdef NEVER_DEFINED\n#include <gone/too.h>\n#endif\n"
               "#ifdef __APPLE__\n#include \"only_there.h\"\n#endif\n#include \"value.h\"\n");
    EXPECT_THAT(run_twice(), misses_with(1));
    EXPECT_THAT(run_twice(), hits_with(1));
}

TEST_P(Hits, SixteenThreadsShareOneCompile) {
    std::vector<Outcome> outcomes(16);
    {
        std::latch start(std::ssize(outcomes));
        std::list<std::jthread> threads;
        for (Outcome &outcome : outcomes)
            threads.emplace_back([&] {
                start.arrive_and_wait();
                outcome = run_here(job);
            });
    }
    expect_one_compile(outcomes);
}

TEST_P(Hits, ProcessesShareOneCompile) {
    std::list<Process> processes;
    for (int started = 0; started != 4; ++started)
        processes.emplace_back(command_for(job));
    std::vector<Outcome> outcomes;
    for (Process &process : processes)
        outcomes.push_back(outcome_from(process.wait()));
    expect_one_compile(outcomes);
}

TEST_P(Hits, AnEntryThatIsCutOffIsReplaced) {
    EXPECT_THAT(run_in_new_process(job), misses_with(1));
    const std::vector<std::string> entries = entries_under(job.options.cache_folder);
    ASSERT_THAT(entries, SizeIs(1));
    fs::resize_file(entries[0], fs::file_size(entries[0]) - 100);
    EXPECT_THAT(run_in_new_process(job), misses_with(1));
    EXPECT_THAT(run_in_new_process(job), hits_with(1));
}

TEST_P(Hits, AnEntryThatTheDriverRejectsIsReplaced) {
    if (is_architecture(target))
        GTEST_SKIP() << "no driver sees the binary";
    EXPECT_THAT(run_in_new_process(job), misses_with(1));
    const std::vector<std::string> entries = entries_under(job.options.cache_folder);
    ASSERT_THAT(entries, SizeIs(1));
    const Artifact artifact = compile(choose_devices(target).at(0), Source::file(job.file, language), job.options);
    ASSERT_EQ(
        run({sibling_program("builds_spoil_entry"), entries[0], scratch.write("binary", artifact.binary())}).status, 0);

    const Outcome rejected = run_in_new_process(job);
    EXPECT_THAT(rejected, misses_with(1));
    EXPECT_THAT(rejected.reason, mentions("refused"));
    EXPECT_THAT(run_in_new_process(job), hits_with(1));
}

TEST_P(Hits, AFailedCompileStoresNothing) {
    write_main("", "undeclared_thing");
    for (int attempt = 0; attempt != 2; ++attempt)
        EXPECT_THAT(run_twice(), fails_with(mentions("undeclared_thing")));
    EXPECT_THAT(entries_under(job.options.cache_folder), IsEmpty());
}

TEST_P(Hits, TheModesSayWhatIsReadAndWritten) {
    const auto in_mode = [&](CacheMode mode) {
        job.options.cache_mode = mode;
        Outcome outcome = run_here(job);
        flush_cache();
        return outcome;
    };
    EXPECT_THAT(in_mode(CacheMode::require), fails_with(mentions("require")));
    EXPECT_THAT(in_mode(CacheMode::off), bypasses_with(1));
    EXPECT_EQ(in_mode(CacheMode::read_only).values[0], 1);
    EXPECT_THAT(files_under(job.options.cache_folder), IsEmpty());

    EXPECT_THAT(in_mode(CacheMode::on), misses_with(1));
    EXPECT_THAT(in_mode(CacheMode::require), hits_with(1));
    EXPECT_THAT(in_mode(CacheMode::read_only), hits_with(1));
    EXPECT_THAT(in_mode(CacheMode::off), bypasses_with(1));
}

TEST_P(Hits, AnUnusableFolderCostsOneWarningAndNoBuild) {
    job.options.cache_folder = "";
    const Outcome outcome = run_in_new_process(job, {{"HOTKERN_CACHE_DIR", scratch.write("a-file", "")}});
    EXPECT_EQ(outcome.values[0], 1) << outcome;
    EXPECT_THAT(outcome.printed, mentions("HOTKERN_CACHE_DIR"));
    EXPECT_EQ(std::ranges::count(outcome.printed, '\n'), 1) << outcome.printed;
}

} // namespace
} // namespace hotkern::test
