#include "cli.hpp"

namespace hotkern::test {
namespace {

using testing::HasSubstr;

constexpr const char *tuned_by_command = R"(
KERNEL void add(GLOBAL_MEM float *y, float2 amounts, int n) {
    for (int i = get_global_id(0) * ITEMS, end = i + ITEMS; i < end && i < n; ++i)
        y[i] += amounts.x + amounts.y;
})";

class TuneCommand : public DeviceTest {
protected:
    Finished tune(Words words) const {
        words.insert(words.begin(), {"tune", file, "--device", info.id});
        words.insert(words.end(), {"f32:5:iota", "1,2", "5"});
        return run_hotkern(words);
    }

    Scratch scratch;
    std::string file = scratch.write("add.hk", tuned_by_command);
};
HOTKERN_TEST_ON_EVERY_DEVICE(TuneCommand);

TEST_P(TuneCommand, TunesThenHitsAndIsListed) {
    Words words{"--space", "ITEMS=1,2,4", "--space",    "local_size=[2]", "--where", "ITEMS < LIMIT",
                "--set",   "LIMIT=4",     "--at-least", "5/ITEMS",        "--print", "0"};
    const Finished text = tune(words);
    EXPECT_THAT(text.out, testing::AllOf(HasSubstr("2 trials in"), HasSubstr("ITEMS  local_size"),
                                         testing::EndsWith("\n3 4 5 6 7\n")))
        << text.err;

    words.emplace_back("--json");
    const nlohmann::json line = json_lines(tune(words)).at(0);
    EXPECT_EQ(line.at("cache"), "hit");
    EXPECT_EQ(line.at("problem"), "float[4], value, value; at least 4");
    EXPECT_EQ(line.at("trials").at(1).at("point").dump(), R"({"ITEMS":2,"local_size":[2]})");
    EXPECT_EQ(line.at("trials").at(1).at("outcome"), "measured");
    EXPECT_THAT(run_hotkern({"cache", "list"}).out, HasSubstr("tuned add.hk: ITEMS="));
}

TEST_P(TuneCommand, RefusesWrongFlagsAtOnce) {
    EXPECT_TRUE(fails_with(tune({"--global", "5", "--space", "ITEMS"}), 2, "needs a name and values"));
    EXPECT_TRUE(fails_with(tune({"--global", "5", "--space", "ITEMS=1,,2"}), 2, "empty value"));
    EXPECT_TRUE(fails_with(tune({"--global", "5/ITEM", "--space", "ITEMS=1"}), 2, "--global '5/ITEM'"));
    EXPECT_TRUE(fails_with(tune({"--global", "5", "--space", "ITEMS=1", "--where", "ITEMS >"}), 2, "--where"));
    EXPECT_TRUE(fails_with(tune({"--global", "5", "--space", "ITEMS=1", "--where", "ITEMS > 1"}), 1, "condition"));
    EXPECT_TRUE(fails_with(tune({"--global", "5", "--seconds", "soon"}), 2, "--seconds"));
}

} // namespace
} // namespace hotkern::test
