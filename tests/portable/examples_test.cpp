#include "common/process.hpp"
#include "portable.hpp"

#include <filesystem>
#include <iterator>
#include <sstream>

namespace hotkern::test {
namespace {

constexpr const char *example_names[] = {
    "portable/example_matmul",
    "portable/example_reduction",
    "portable/example_fft",
    "filter/example_filter",
    "five_dimensions/example_five_dimensions",
#ifdef HOTKERN_HAS_HEAT_EXAMPLE
    "heat/example_heat 24 40",
#endif
};

/// `command` has the program's path among the examples, and its arguments.
Finished run_example(const std::string &command, const Variables &variables) {
    std::istringstream text(command);
    std::vector<std::string> words{std::istream_iterator<std::string>(text), {}};
    words[0] = sibling_program("../examples/" + words[0]);
    return run(words, variables, std::filesystem::path(words[0]).parent_path());
}

class Examples : public DeviceTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(Examples);

TEST_P(Examples, MatchTheHostAndHitInASecondProcess) {
    const Scratch cache;
    for (const char *name : example_names)
        for (const bool is_warm : {false, true}) {
            const Finished finished = run_example(name, {{"HOTKERN_DEVICE", info.id},
                                                         {"HOTKERN_CACHE_DIR", cache.root()},
                                                         {"HOTKERN_CACHE", is_warm ? "require" : "on"}});
            EXPECT_EQ(finished.status, 0) << finished.out << finished.err;
            EXPECT_THAT(finished.out, AllOf(HasSubstr(is_warm ? ": hit" : ": miss"), HasSubstr(", right")));
        }
}

TEST(ExamplesUnderOclgrind, HaveNoRaceAndNoBadAccess) {
    const std::string driver = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
    if (!std::filesystem::exists(driver))
        GTEST_SKIP() << "Oclgrind is not installed";
    const Scratch scratch;
    scratch.write("vendors/oclgrind.icd", driver + "\n");
    for (const char *name : example_names) {
        const Finished finished = run_example(name, {{"OCL_ICD_VENDORS", scratch.path("vendors/")},
                                                     {"OCLGRIND_DATA_RACES", "1"},
                                                     {"OCLGRIND_CHECK_API", "1"},
                                                     {"HOTKERN_POOL_LIMIT", "0"},
                                                     {"HOTKERN_DEVICE", "oclgrind"},
                                                     {"HOTKERN_CACHE_DIR", scratch.path("cache")}});
        EXPECT_EQ(finished.status, 0) << finished.out;
        EXPECT_THAT(finished.out, HasSubstr("on Oclgrind"));
        EXPECT_EQ(finished.err, "");
    }
}

} // namespace
} // namespace hotkern::test
