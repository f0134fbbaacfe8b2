// `hotkern exec`, and what an unchanged program gains from the cache.

#include "fixture.hpp"

#include <csignal>
#include <deque>
#include <filesystem>
#include <thread>

namespace hotkern::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class Exec : public LayerTest {};
INSTANTIATE_TEST_SUITE_P(, Exec, testing::ValuesIn(one_device_a_platform()), device_test_name);

Finished exec(const std::vector<std::string> &words) {
    return run(std::vector<std::string>{sibling_program("hotkern"), "exec"} + words);
}

TEST_P(Exec, AnEditedHeaderIsSeenAndIsTheReasonForTheMiss) {
    const std::vector<std::string> scene{
        "build", "-I include",
        "#include <value.h>\nkernel void fill(global int *out) { out[get_global_id(0)] = VALUE; }"};
    variables["HOTKERN_LOG"] = "info";
    folder.write("include/value.h", "#define VALUE 1\n");
    EXPECT_THAT(layered(scene).counts(), ElementsAre(0, 1, 0));
    folder.write("include/value.h", "#define VALUE 2\n");
    const Layered edited = layered(scene);
    EXPECT_THAT(edited.out, HasSubstr("wrote 2 ... 2"));
    EXPECT_THAT(edited.err, testing::ContainsRegex("fill.cl.*value.h"));
    folder.write("include/value.h", "#define VALUE 1\n");
    const Layered restored = layered(scene);
    EXPECT_THAT(restored.out, HasSubstr("wrote 1 ... 1"));
    EXPECT_THAT(restored.counts(), ElementsAre(1, 0, 0));
}

TEST_P(Exec, ManyProcessesShareOneCompile) {
    std::deque<Process> processes;
    for (int index = 0; index < 3; ++index)
        processes.emplace_back(under_exec({"build", "-DVALUE=1"}), variables, folder.root());
    int misses = 0;
    for (Process &process : processes) {
        const Layered done(process.wait());
        EXPECT_THAT(done.out, HasSubstr("wrote 1 ... 1"));
        misses += done.counts()[1];
    }
    EXPECT_EQ(misses, 1);
}

TEST_P(Exec, ABundleServesANewMachineWithTheMachineCodeOfTheLaunches) {
    ASSERT_EQ(layered({"build", "-DVALUE=1"}, {"--save-bundle", "app.bundle"}).status, 0);
    variables["HOTKERN_CACHE_DIR"] = folder.path("new/hotkern");
    variables["POCL_CACHE_DIR"] = folder.path("new/pocl");
    variables["HOTKERN_CACHE"] = "require";
    const Layered unlaunched =
        layered({"show", "-DVALUE=1", "kernel void fill(global int *out) { out[get_global_id(0)] = VALUE; }"},
                {"--bundle", "app.bundle"});
    EXPECT_THAT(unlaunched.counts(), ElementsAre(1, 0, 0));
    if (on_pocl()) {
        EXPECT_THAT(files_under(folder.path("new/pocl")), Contains(HasSubstr("/fill/2-1-1")));
        EXPECT_THAT(files_under(folder.path("new/pocl")), Contains(HasSubstr("/fill/4-1-1")));
    }
    EXPECT_THAT(layered({"build", "-DVALUE=1"}, {"--bundle", "app.bundle"}).out, HasSubstr("wrote 1 ... 1"));

    const Layered absent = layered({"build", "-DVALUE=2"}, {"--bundle", "app.bundle"});
    EXPECT_THAT(absent.out, HasSubstr("build: -11"));
    EXPECT_THAT(absent.err, HasSubstr("require")); // from the build's log
}

TEST_P(Exec, ARepeatedBuildIsNoTimeSaved) {
    const Layered twice(run({sibling_program("hotkern"), "exec", "--json", "sh", "-c",
                             R"("$0" build -DVALUE=1; "$0" build -DVALUE=1)", sibling_program("layer_observer")},
                            variables, folder.root()));
    EXPECT_THAT(twice.counts(), ElementsAre(1, 1, 0));
    EXPECT_EQ(twice.summary["seconds_saved"], 0);
}

TEST_P(Exec, ABundleIsWholeOrSaysWhatItLacks) {
    // The script changes its folder, and has an `exec` of its own.
    const auto script = [&](const std::string &lines, const std::vector<std::string> &flags) {
        return run(std::vector<std::string>{sibling_program("hotkern"), "exec"} + flags +
                       std::vector<std::string>{"--", "sh", "-c", "mkdir -p below; cd below; " + lines,
                                                sibling_program("layer_observer"), sibling_program("hotkern")},
                   variables, folder.root());
    };
    variables["HOTKERN_CACHE_DIR"] = "relative";
    const Finished saved = script(R"("$1" exec --summary -- "$0" build -DVALUE=1; "$0" build '-DVALUE=1 -g')",
                                  {"--save-bundle", "app.bundle"});
    EXPECT_EQ(saved.status, 0) << saved.err;
    EXPECT_THAT(saved.err, testing::ContainsRegex("wrote 1 entry.*lacks the builds.*-g"));

    variables["HOTKERN_CACHE_DIR"] = "empty";
    variables["HOTKERN_CACHE"] = "read-only";
    variables["HOTKERN_BUNDLES"] = "app.bundle";
    EXPECT_THAT(Layered(script(R"("$0" build -DVALUE=1)", {"--json"})).counts(), ElementsAre(1, 0, 0));
    EXPECT_EQ(script(R"("$0" build -DVALUE=2)", {"--save-bundle", "other.bundle"}).status, 1);
    EXPECT_FALSE(std::filesystem::exists(folder.path("other.bundle")));
}

TEST_P(Exec, AProgramThatUsesHotkernKeepsItsOwnCache) {
    folder.write("fill.cl", "kernel void fill(global int *out) { out[get_global_id(0)] = 7; }");
    const std::string command = sibling_program("hotkern");
    const Layered done(run({command, "exec", "--json", "--", command, "run", "fill.cl", "--device", GetParam(),
                            "--global", "2", "--print", "0", "i32:2"},
                           variables, folder.root()));
    EXPECT_THAT(done.out, HasSubstr("7"));
    const bool loader_has_layers = exec({"printenv", "LD_PRELOAD"}).out.find("hotkern_preload") == std::string::npos;
    EXPECT_EQ(done.summary["layer_loaded"], loader_has_layers); // hotkern opens the loader, and does not link it
    EXPECT_THAT(done.counts(), ElementsAre(0, 0, 0));
}

TEST_P(Exec, ALoaderWithoutLayersIsStoodInFor) {
    std::string loader = read_bytes(HOTKERN_OPENCL_LOADER);
    for (std::size_t at = loader.find("OPENCL_LAYERS"); at != std::string::npos; at = loader.find("OPENCL_LAYERS"))
        loader[at] = 'X';
    folder.write("old/libOpenCL.so.1", loader);
    const auto extended = [](const char *name, const std::string &first) {
        return std::getenv(name) != nullptr ? first + ":" + std::getenv(name) : first;
    };
    variables["LD_LIBRARY_PATH"] = extended("LD_LIBRARY_PATH", folder.path("old"));
    variables["ASAN_OPTIONS"] = extended("ASAN_OPTIONS", "verify_asan_link_order=0");
    EXPECT_THAT(expect_same_as_bare({"lifetimes"}).counts(), ElementsAre(1, 0, 0));
    EXPECT_THAT(layered({"build", "-DVALUE=1"}).out, HasSubstr("wrote 1 ... 1"));
}

TEST(ExecCommand, TheProgramGetsItsWordsAndGivesItsStatus) {
    for (const std::vector<std::string> &flags : {std::vector<std::string>{"--"}, {"--summary", "--"}, {"--summary"}}) {
        const Finished done = exec(flags + std::vector<std::string>{"sh", "-c", "printf '[%s]' \"$@\"; exit 3", "sh",
                                                                    "--help", "--a=", "-.5", "", "--"});
        EXPECT_EQ(done.out, "[--help][--a=][-.5][][--]");
        EXPECT_EQ(done.status, 3);
        EXPECT_EQ(exec(flags + std::vector<std::string>{"sh", "-c", "kill -TERM $$"}).status, 128 + SIGTERM);
        EXPECT_EQ(exec(flags + std::vector<std::string>{"no-such-program"}).status, 127);
    }
}

TEST(ExecCommand, TheSummaryHasALineOfItsOwn) {
    EXPECT_THAT(exec({"--json", "printf", "abc"}).out, testing::StartsWith("abc\n{"));
}

TEST(ExecCommand, ASignalReachesTheProgram) {
    for (const int number : {SIGTERM, SIGALRM, SIGKILL}) {
        const Scratch folder; // a killed command leaves its report behind
        Process waiting({sibling_program("hotkern"), "exec", "--summary", "--", "sh", "-c",
                         "trap 'exit 5' TERM ALRM; echo $$; for i in $(seq 900); do sleep 0.1; done"},
                        {{"TMPDIR", folder.root()}});
        while (waiting.out().empty())
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
        const std::string program = "/proc/" + std::to_string(std::stoi(waiting.out())) + "/cwd";
        waiting.signal(number);
        EXPECT_EQ(waiting.wait().status, number == SIGKILL ? 128 + SIGKILL : 5);
        std::error_code error;
        for (int tries = 0; tries < 1000 && std::filesystem::exists(program, error); ++tries)
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
        EXPECT_FALSE(std::filesystem::exists(program, error));
    }
}

TEST(ExecCommand, TheProgramsOwnSignalIsNotSentBack) {
    const Finished done = exec({"--summary", "sh", "-c", "kill -USR1 $PPID; sleep 0.2"});
    EXPECT_EQ(done.status, 0);
    EXPECT_THAT(done.err, HasSubstr("the layer was never loaded"));
}

TEST(ExecCommand, MistakesAreRefusedBeforeTheProgramRuns) {
    const Scratch folder;
    const std::string notes = folder.write("notes.txt", "mine");
    EXPECT_EQ(exec({"--summary"}).status, 2);
    for (const char *flag : {"--bundle", "--save-bundle"}) {
        const Finished refused = exec({flag, notes, "--", "echo", "ran"});
        EXPECT_NE(refused.status, 0);
        EXPECT_EQ(refused.out, "");
        EXPECT_THAT(refused.err, HasSubstr("notes.txt"));
    }
    EXPECT_EQ(read_bytes(notes), "mine");
    for (const std::string &place : {folder.root(), folder.path("absent/app.bundle"), notes + "/app.bundle"}) {
        const Finished refused = exec({"--save-bundle", place, "--", "echo", "ran"});
        EXPECT_NE(refused.status, 0);
        EXPECT_EQ(refused.out, "");
    }
    EXPECT_EQ(exec({"--save-bundle", folder.path("none.bundle"), "--", "true"}).status, 1);
    EXPECT_FALSE(std::filesystem::exists(folder.path("none.bundle")));
}

} // namespace
} // namespace hotkern::test
