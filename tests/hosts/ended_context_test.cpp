#include "common/devices.hpp"
#include "common/messages.hpp"
#include "common/process.hpp"

#include <cstdlib>

namespace hotkern::test {
namespace {

/// Runs the host in each way, and expects `again` in what it prints after it has begun another context.
void expect_clean_ends(const Variables &variables, const std::string &again) {
    use_private_cache();
    for (const char *ending : {"reset", "destroy"}) {
        SCOPED_TRACE(ending);
        const Finished once = run({sibling_program("ending_host"), ending}, variables);
        EXPECT_EQ(once.status, 0) << once.out << once.err;
        EXPECT_THAT(once.out, mentions("destroyed or reset"));
        const Finished twice = run({sibling_program("ending_host"), ending, "again"}, variables);
        EXPECT_EQ(twice.status, 0) << twice.out << twice.err;
        EXPECT_THAT(twice.out, testing::ContainsRegex(again));
    }
}

TEST(EndedContext, NoneOfItsHandlesReachesTheDriver) {
    const char *const before = std::getenv("LD_LIBRARY_PATH");
    expect_clean_ends({{"LD_LIBRARY_PATH", sibling_program("fake_cuda") + ":" + (before != nullptr ? before : "/")}},
                      "\n-?[0-9]+ -?[0-9]+\n");
}

TEST(EndedContext, LeavesTheNextOneWhole) {
    if (device_ids().empty() || !device_ids()[0].starts_with("cuda"))
        GTEST_SKIP() << "needs a GPU";
    expect_clean_ends({}, "\n2 3\n");
}

} // namespace
} // namespace hotkern::test
