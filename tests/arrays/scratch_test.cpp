#include "common/devices.hpp"
#include "common/messages.hpp"

#include <hotkern/scratch.hpp>

#include <algorithm>
#include <iterator>
#include <random>

namespace hotkern::test {

namespace {

class ScratchMemory : public DeviceTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(ScratchMemory);

TEST_P(ScratchMemory, IsSharedAlongAPipeline) {
    ScratchPlan plan;
    const auto a = plan.add<float>(Shape{100});
    const auto b = plan.add<short>(Shape{10, 10}, {a});
    const auto c = plan.add<double>(Shape{100}, {b});
    const auto none = plan.add<int>(Shape{0}, {a, b, c});
    const ScratchArrays arrays{queue, plan};
    EXPECT_EQ(arrays.size_bytes(), 800U + 200U);
    EXPECT_EQ(arrays[a].native(), arrays[c].native());
    EXPECT_EQ(arrays[b].shape(), (Shape{10, 10}));
    EXPECT_EQ(arrays[none].size(), 0U);
}

TEST_P(ScratchMemory, KeepsWhatIsLiveTogetherApart) {
    std::mt19937 random(1);
    ScratchPlan plan;
    std::vector<ScratchId<int>> ids;
    std::size_t unshared = 0;
    for (int index = 0; index < 40; ++index) {
        const std::size_t size = 1 + random() % 1000;
        ids.push_back(plan.add<int>(Shape{size}));
        unshared += size * sizeof(int);
    }
    std::vector<std::vector<AnyScratchId>> stages(25);
    for (std::vector<AnyScratchId> &stage : stages) {
        std::sample(ids.begin(), ids.end(), std::back_inserter(stage), 4, random);
        plan.live_together(stage);
    }
    const ScratchArrays arrays{queue, plan};
    EXPECT_LT(arrays.size_bytes(), unshared / 2);
    for (const std::vector<AnyScratchId> &stage : stages) {
        for (const AnyScratchId &id : stage)
            Array<int>(arrays[id]).fill(queue, static_cast<int>(id.index));
        for (const AnyScratchId &id : stage)
            EXPECT_THAT(Array<int>(arrays[id]).to_host(queue), testing::Each(static_cast<int>(id.index)));
    }
}

TEST_P(ScratchMemory, RefusesAnotherPlansArrays) {
    ScratchPlan plan;
    ScratchPlan other;
    plan.add<int>(Shape{1});
    const auto foreign = other.add<int>(Shape{1});
    const ScratchArrays arrays{queue, plan};
    EXPECT_THAT(refusal([&] { plan.add<int>(Shape{1}, {foreign}); }), mentions("not of this plan"));
    EXPECT_THAT(refusal([&] { arrays[foreign]; }), mentions("not of this plan"));
    EXPECT_THAT(refusal([&] { arrays[plan.add<int>(Shape{1})]; }), mentions("not of this plan"));
}

} // namespace

} // namespace hotkern::test
