// Copies and fills.

#include "fixture.hpp"

#include <array>
#include <numeric>

namespace hotkern::test {
namespace {

class Copies : public ConformanceTest {
protected:
    static Ints counting(std::size_t count) {
        Ints numbers(count);
        std::iota(numbers.begin(), numbers.end(), 0);
        return numbers;
    }

    template <std::size_t Bytes>
    void expect_fill_of_pattern() const {
        std::array<std::uint8_t, Bytes> pattern{};
        std::iota(pattern.begin(), pattern.end(), std::uint8_t{1});
        // The part starts at an odd byte and lies between two that must stay.
        const Array<std::uint8_t> whole{queue, std::vector<std::uint8_t>(37 * Bytes + 2)};
        whole.buffer().sub_buffer(1, 37 * Bytes).fill(queue, pattern.data(), Bytes);
        std::vector<std::uint8_t> expected{0};
        for (int copy = 0; copy != 37; ++copy)
            expected.insert(expected.end(), pattern.begin(), pattern.end());
        expected.push_back(0);
        EXPECT_EQ(whole.to_host(queue), expected) << "a pattern of " << Bytes << " bytes";

        const Array<std::array<std::uint8_t, Bytes>> aligned{queue, 37};
        aligned.fill(queue, pattern);
        EXPECT_THAT(aligned.to_host(queue), Each(pattern));
    }
};
HOTKERN_TEST_ON_EVERY_DEVICE(Copies);

TEST_P(Copies, ComeFromAnyContiguousRange) {
    const int plain[] = {1, 2, 3};
    EXPECT_THAT(Array<int>(queue, plain).to_host(queue), ElementsAre(1, 2, 3));
    const bool flags[] = {true, false, true};
    EXPECT_THAT(Array(queue, flags).to_host(queue), ElementsAre(true, false, true));
    EXPECT_THAT(Array(queue, std::array{4.5, 5.5}).to_host(queue), ElementsAre(4.5, 5.5));
    EXPECT_THAT(Array(queue, std::span(plain).subspan(1)).to_host(queue), ElementsAre(2, 3));
    EXPECT_EQ(Array(queue, counting(1 << 20)).to_host(queue), counting(1 << 20));
}

TEST_P(Copies, OfNothingSucceed) {
    Array<int> empty{queue, Ints{}};
    basic("set_all")(queue, {.global = empty.size()}, empty, 1);
    empty.fill(queue, 1);
    empty.copy_from(queue, zeros(3).slice(3, 3));
    EXPECT_THAT(empty.to_host(queue), testing::IsEmpty());
    EXPECT_EQ(Buffer(queue, 0).size_bytes(), 0U);
}

TEST_P(Copies, ReachSlicesAtAnyOffset) {
    const Array<int> numbers{queue, counting(8)};
    numbers.slice(1, 3).write(queue, Ints{10, 20});
    numbers.slice(5, 8).copy_from(queue, numbers.slice(1, 4));
    numbers.slice(3, 4).fill(queue, -1);
    EXPECT_THAT(numbers.to_host(queue), ElementsAre(0, 10, 20, -1, 4, 10, 20, 3));
    EXPECT_THAT(numbers.slice(5, 7).to_host(queue), ElementsAre(10, 20));
}

TEST_P(Copies, RunAsynchronouslyThroughPinnedMemory) {
    constexpr std::size_t count = 4096;
    const PinnedMemory<int> in{queue, count};
    const PinnedMemory<int> out{queue, count};
    std::iota(in.begin(), in.end(), -5);
    Array<int> numbers{queue, count};
    Event arrived;
    numbers.write_async(queue, in);
    basic("add")(queue, items(count), numbers, 5);
    numbers.read_async(queue, out, {.signal = &arrived});
    arrived.wait();
    EXPECT_EQ(Ints(out.begin(), out.end()), counting(count));
}

TEST_P(Copies, PinnedMemoryOutlivesItsQueueAndMayBeEmpty) {
    const PinnedMemory<Vec<double, 16>> wide{Queue(Context(device)), 2};
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(wide.data()) % alignof(Vec<double, 16>), 0U);
    wide[1][15] = 3;
    EXPECT_EQ((Array<Vec<double, 16>>(queue, wide).to_host(queue)[1][15]), 3);
    EXPECT_EQ(PinnedMemory<int>(queue, 0).size(), 0U);
}

TEST_P(Copies, FillsTakePatternsOfAnySize) {
    expect_fill_of_pattern<1>();
    expect_fill_of_pattern<2>();
    expect_fill_of_pattern<3>();
    expect_fill_of_pattern<4>();
    expect_fill_of_pattern<8>();
    expect_fill_of_pattern<12>();
    expect_fill_of_pattern<16>();
    expect_fill_of_pattern<200>();
}

TEST_P(Copies, GoToEveryOtherDeviceAndBack) {
    const Array<int> here{queue, counting(1000)};
    for (const std::string &id : device_ids()) {
        SCOPED_TRACE(id);
        const Queue &far = distant_queue(id);
        const Array<int> there{far, 1000};
        const Array<int> back = zeros(1000);
        Event arrived;
        there.copy_from(far, here, {.signal = &arrived});
        back.copy_from(queue, there, {.wait_for = arrived});
        EXPECT_EQ(back.to_host(queue), counting(1000));
    }
}

TEST_P(Copies, ThatDoNotFitAreRefused) {
    const Array<int> five = zeros(5);
    Ints seven(7);
    EXPECT_THAT(refusal([&] { five.write(queue, seven); }), mentions(5, 7));
    EXPECT_THAT(refusal([&] { five.read(queue, seven); }), mentions(5, 7));
    EXPECT_THAT(refusal([&] { five.buffer().read(queue, seven.data(), 28); }), mentions(20, 28));
    EXPECT_THAT(refusal([&] { five.copy_from(queue, zeros(7)); }), mentions(5, 7));
    EXPECT_THAT(refusal([&] { five.copy_from(queue, Array<float>{queue, 5}); }), mentions("int", "float"));
    EXPECT_THAT(refusal([&] { five.buffer().fill(queue, seven.data(), 8); }), mentions(20, 8));
    EXPECT_THAT(refusal([&] { five.buffer().sub_buffer(16, 8); }), mentions(20));
    EXPECT_THAT(refusal([&] { five.slice(2, 9); }), mentions(5, 9));
    EXPECT_THAT(refusal([&] { five.read_only().fill(queue, 1); }), mentions("read"));
    EXPECT_THAT(refusal([&] { Array<float>{AnyArray(five)}; }), mentions("int", "float"));
    EXPECT_THAT(five.to_host(queue), Each(0));
}

TEST_P(Copies, TooLargeAnArrayIsRefusedAndDoesNoHarm) {
    const std::uint64_t bytes = 2 * std::max(info.max_buffer_size, info.global_memory);
    EXPECT_THAT(refusal<Error>([&] { Buffer(queue, bytes); }), mentions(bytes));
    EXPECT_THAT(refusal<Error>([&] { Array<double>(queue, SIZE_MAX / 8 + 2); }), testing::Not(testing::IsEmpty()));
    EXPECT_THAT(zeros(2).to_host(queue), Each(0));
}

} // namespace
} // namespace hotkern::test
