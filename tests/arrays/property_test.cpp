#include "arrays/model.hpp"
#include "common/devices.hpp"

#include <array>
#include <string>

namespace hotkern::test {

namespace {

class RandomViews : public DeviceTest {
protected:
    /// Random reads, writes, fills and copies through views of two memories, beside the same on the host.
    void play(const Type &type, unsigned seed, int rounds) {
        constexpr std::size_t elements = 60'000;
        ViewMaker maker(seed);
        const auto random_bytes = [&](std::size_t count) {
            std::string bytes(count * type.size, 0);
            std::generate(bytes.begin(), bytes.end(), [&] { return static_cast<char>(maker.below(256)); });
            return bytes;
        };
        const AnyArray memories[] = {{queue, type, elements}, {queue, type, elements}};
        std::string models[] = {random_bytes(elements), random_bytes(elements)};
        for (const int side : {0, 1})
            memories[side].write(queue, models[side].data(), elements);

        for (int round = 0; round < rounds; ++round) {
            const std::vector<std::size_t> shape = random_shape(maker);
            const ModelView view = maker.make(memories[0], shape);
            const std::size_t action = maker.below(5);
            SCOPED_TRACE("round " + std::to_string(round) + ", action " + std::to_string(action));
            ASSERT_EQ(view.array.shape().extents(), shape);
            check_description(view);

            std::string values = random_bytes(view.places.size());
            if (action == 0) {
                view.array.read(queue, values.data(), view.places.size());
                ASSERT_TRUE(values == gather(models[0], view));
            } else if (action == 1) {
                view.array.write(queue, values.data(), view.places.size());
            } else if (action == 2) {
                const std::string element = random_bytes(1);
                view.array.fill(queue, element.data());
                for (std::size_t at = 0; at < values.size(); at += type.size)
                    values.replace(at, type.size, element);
            } else { // from the same memory, which mostly overlaps, or from the other
                const ModelView source = maker.make(memories[action - 3], shape);
                view.array.copy_from(queue, source.array);
                values = gather(models[action - 3], source);
            }
            for (std::size_t index = 0; index < view.places.size(); ++index)
                models[0].replace(view.places[index] * type.size, type.size, values, index * type.size, type.size);
            std::string actual(models[0].size(), 0);
            memories[0].read(queue, actual.data(), elements);
            ASSERT_TRUE(actual == models[0]);
        }
    }

private:
    static std::vector<std::size_t> random_shape(ViewMaker &maker) {
        constexpr std::size_t largest[] = {0, 300, 70, 12, 5, 3};
        std::vector<std::size_t> shape(maker.below(6));
        for (std::size_t &extent : shape)
            extent = maker.below(40) == 0 ? 0 : 1 + maker.below(largest[shape.size()]);
        if (maker.below(8) == 0) // stacks of tiles
            shape = {2, 16 + maker.below(20), 16 + maker.below(20)};
        return shape;
    }

    static std::string gather(const std::string &memory, const ModelView &view) {
        std::string values;
        for (const std::size_t place : view.places)
            values.append(memory, place * view.array.type().size, view.array.type().size);
        return values;
    }

    static void check_description(const ModelView &view) {
        const auto leaves_gap = [](std::size_t a, std::size_t b) { return b != a + 1; };
        EXPECT_EQ(view.array.is_contiguous(),
                  std::adjacent_find(view.places.begin(), view.places.end(), leaves_gap) == view.places.end());
        if (view.places.empty())
            return;
        auto last = static_cast<std::ptrdiff_t>(view.array.offset());
        for (std::size_t dimension = 0; dimension < view.extents.size(); ++dimension)
            last += static_cast<std::ptrdiff_t>(view.extents[dimension] - 1) * view.array.strides()[dimension];
        EXPECT_EQ(view.array.offset(), view.places.front());
        EXPECT_EQ(static_cast<std::size_t>(last), view.places.back());
    }
};
HOTKERN_TEST_ON_EVERY_DEVICE(RandomViews);

TEST_P(RandomViews, OfFloatsActAsOnTheHost) {
    play(type_of<float>(), 1, 400);
}

TEST_P(RandomViews, OfBytesActAsOnTheHost) {
    play(type_of<std::uint8_t>(), 2, 150);
}

TEST_P(RandomViews, OfOddStructsActAsOnTheHost) {
    play(type_of<std::array<short, 3>>(), 3, 100);
}

TEST_P(RandomViews, OfWideElementsActAsOnTheHost) {
    play(type_of<Vec<float, 4>>(), 4, 100);
}

} // namespace

} // namespace hotkern::test
