// A shipped bundle goes on serving where there is no compiler. It is matched by a key's inputs and target, so this
// fails if hotkern words those otherwise, or generates other text, for a program that has not changed.

#include "common/process.hpp"

#include <hotkern/hotkern.hpp>

#include <gmock/gmock.h>

#include <sstream>

namespace hotkern::test {
namespace {

TEST(ReleasedBundle, ServesEachKindOfProgramWithoutACompiler) {
    const Scratch scratch;
    const Finished finished = run({sibling_program("cache_released")},
                                  {{"HOTKERN_NVRTC", "none"},
                                   {"HOTKERN_CACHE_DIR", scratch.root()},
                                   {"HOTKERN_BUNDLES", sibling_program("cache_released_files/0.1.0.bundle")}},
                                  sibling_program("cache_released_files"));
    ASSERT_EQ(finished.status, 0) << finished.err;

    std::vector<std::string> lines;
    std::istringstream out(finished.out);
    for (std::string line; std::getline(out, line);)
        lines.push_back(line);
    EXPECT_THAT(lines, testing::AllOf(testing::SizeIs(15), testing::Each(testing::EndsWith(": hit"))));
}

TEST(ReleasedBundle, ServesAMapAReductionAndAScanWithoutACompiler) {
    if (!status_of(Api::cuda).driver_problem.empty() || Context("cuda").device().info().target != "sm_90")
        GTEST_SKIP() << "needs a GPU of sm_90";
    const Scratch scratch;
    const Finished finished =
        run({sibling_program("cache_released_algorithms")},
            {{"HOTKERN_NVRTC", "none"},
             {"HOTKERN_DEVICE", "cuda"},
             {"HOTKERN_CACHE_DIR", scratch.root()},
             {"HOTKERN_BUNDLES", sibling_program("cache_released_files/0.1.0-algorithms.bundle")}});
    EXPECT_EQ(finished.out, "300000 300000\n300000 300000\n") << finished.err;
}

} // namespace
} // namespace hotkern::test
