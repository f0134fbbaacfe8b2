#include "cli.hpp"

namespace hotkern::test {
namespace {

using testing::HasSubstr;

Variables without_drivers(const Scratch &empty) {
    return {{"OCL_ICD_VENDORS", empty.root()},
            {"OCL_ICD_FILENAMES", {}},
            {"CUDA_VISIBLE_DEVICES", "-1"},
            {"HOTKERN_DEVICE", {}}};
}

TEST(Usage, HelpHasExamplesAndVersionIsTheLibrarys) {
    for (const Words &words : {Words{"--help"}, {"build", "--help"}, {"run", "-h"}}) {
        const Finished help = run_hotkern(words);
        EXPECT_EQ(help.status, 0);
        EXPECT_THAT(help.out, HasSubstr("Examples:\n  hotkern "));
    }
    EXPECT_EQ(run_hotkern({"--version"}).out, std::string("hotkern ") + version() + "\n");
}

TEST(Usage, AWrongCommandLineGivesStatusTwoBeforeAnyFileIsRead) {
    const auto run_with = [](Words words) {
        words.insert(words.begin(), {"run", "absent.cl", "--global", "4"});
        return words;
    };
    const std::pair<Words, const char *> cases[] = {
        {{}, "a command is needed"},
        {{"compile"}, "compile"},
        {{"build"}, "FILE is required"},
        {{"build", "a.cl", "--fast"}, "Try `hotkern build --help`"},
        {{"build", "a.cl", "-j", "0"}, "--jobs"},
        {{"build", "a.cl", "-D", "=1"}, "names no macro"},
        {{"build", "a.cl", "--language", "metal"}, "metal"},
        {{"build", "a.cu", "--target", "sm_80,,sm_90"}, "--target"},
        {{"run", "a.cl"}, "--global"},
        {{"run", "a.cl", "--global", "-4"}, "whole numbers"},
        {{"run", "a.cl", "--global", "1,2,3,4"}, "one to three"},
        {{"run", "a.cl", "--global", "99999999999999999999"}, "whole numbers"},
        {run_with({"--groups", "2"}), "exactly one of"},
        {run_with({"1", "two"}), "argument 1, 'two'"},
        {run_with({"1,"}), "expected a number"},
        {run_with({"float:4"}), "'float' is not an element type"},
        {run_with({"f32:-4"}), "not a count"},
        {run_with({"f32:4:ones"}), ":iota or :random"},
        {run_with({"local:big"}), "local:BYTES"},
        {run_with({"--print", "1", "f32:4"}), "no such argument"},
        {run_with({"--print", "0", "local:4"}), "no values"},
        {run_with({"--save", "a.npy", "f32:4"}), "I=FILE.npy"},
        {run_with({"--save", "0=a.npy", "3"}), "not a buffer"},
    };
    for (const auto &[words, message] : cases) {
        const Finished finished = run_hotkern(words);
        EXPECT_TRUE(fails_with(finished, 2, message));
        EXPECT_EQ(finished.out, "");
    }
}

TEST(Usage, OutputThatCannotBeWrittenIsAFailure) {
    use_private_cache();
    EXPECT_TRUE(fails_with(run({"sh", "-c", "\"$0\" devices >/dev/full", sibling_program("hotkern")}), 1,
                           "cannot write to standard output"));
}

TEST(DevicesCommand, ListsWhatTheLibraryHas) {
    use_private_cache();
    const std::vector<Device> all = devices();
    const std::vector<nlohmann::json> lines = json_lines(run_hotkern({"devices", "--json"}));
    const Finished text = run_hotkern({"devices"});
    EXPECT_EQ(text.status, 0);
    ASSERT_EQ(lines.size(), all.size());
    for (std::size_t index = 0; index < all.size(); ++index) {
        EXPECT_EQ(lines[index].at("id"), all[index].info().id);
        EXPECT_EQ(lines[index].at("max_local_size"), all[index].info().max_local_size);
        EXPECT_THAT(text.out, HasSubstr(all[index].info().name));
    }
    EXPECT_THAT(text.out, HasSubstr("(default)"));
}

TEST(DevicesCommand, SaysWhyEachApiIsAbsent) {
    const Scratch empty;
    const Finished finished = run_hotkern({"devices"}, without_drivers(empty));
    EXPECT_TRUE(fails_with(finished, 1, "no device was found"));
    EXPECT_THAT(finished.out, testing::ContainsRegex("cuda +no device: [^\n]+\n"));
    EXPECT_THAT(finished.out, testing::ContainsRegex("opencl +no device: [^\n]+\n"));
}

TEST(DevicesCommand, BuildAndRunFailClearlyWithNoDevice) {
    const Scratch empty;
    const Scratch scratch;
    const std::string file = scratch.write("a.cl", "__kernel void nothing() {}");
    EXPECT_TRUE(fails_with(run_hotkern({"build", file}, without_drivers(empty)), 1, "device"));
    EXPECT_TRUE(fails_with(run_hotkern({"run", file, "--global", "1"}, without_drivers(empty)), 1, "device"));
    EXPECT_TRUE(fails_with(run_hotkern({"build", file, "--device", "abacus"}), 1, "abacus"));
}

} // namespace
} // namespace hotkern::test
