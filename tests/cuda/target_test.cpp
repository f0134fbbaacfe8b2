#include "backend/cuda/target.hpp"

#include <gmock/gmock.h>

#include <algorithm>

namespace hotkern::backend::cuda {
namespace {

std::vector<std::string> runnable_names(int gpu) {
    std::vector<std::string> names;
    for (const Target &target : runnable_targets(gpu))
        names.push_back(target.name());
    return names;
}

TEST(Targets, AGpuRunsItsFamilysOlderCubinsAndThenAnyOlderPtx) {
    using testing::Contains;
    using testing::Not;
    const std::vector<std::string> ampere = runnable_names(86);
    const auto place = [&](const char *name) { return std::find(ampere.begin(), ampere.end(), name) - ampere.begin(); };
    EXPECT_EQ(place("sm_86"), 0);
    EXPECT_LT(place("sm_80"), place("compute_86"));
    EXPECT_LT(place("compute_86"), place("compute_75"));
    EXPECT_THAT(ampere, Contains("compute_75"));
    for (const char *foreign : {"sm_75", "sm_89", "sm_90", "compute_89"})
        EXPECT_THAT(ampere, Not(Contains(foreign)));

    const std::vector<std::string> blackwell = runnable_names(103);
    EXPECT_THAT(blackwell, testing::IsSupersetOf({"sm_103a", "sm_100f", "sm_100", "compute_100f", "compute_90"}));
    for (const char *foreign : {"sm_100a", "sm_90", "compute_90a"})
        EXPECT_THAT(blackwell, Not(Contains(foreign)));
}

TEST(CudaTarget, FamiliesAreOfferedOnlyByACompilerThatHasThem) {
    EXPECT_TRUE(targets_among({80, 100}, 12080).starts_with("sm_80, sm_100, sm_100a;"));
    EXPECT_TRUE(targets_among({80, 100}, 12090).starts_with("sm_80, sm_100, sm_100a, sm_100f;"));
}

} // namespace
} // namespace hotkern::backend::cuda
