#include "common/devices.hpp"
#include "common/files.hpp"
#include "common/messages.hpp"
#include "runtime/array/copy_source.hpp"

#include <numeric>
#include <utility>

namespace hotkern::test {

namespace {

using testing::ElementsAre;

std::vector<int> counting(std::size_t size) {
    std::vector<int> numbers(size);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

std::vector<int> transposed_counting(std::size_t rows, std::size_t columns) {
    std::vector<int> numbers(rows * columns);
    for (std::size_t index = 0; index < numbers.size(); ++index)
        numbers[index] = static_cast<int>(index % rows * columns + index / rows);
    return numbers;
}

class Views : public DeviceTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(Views);

TEST_P(Views, SliceAsPythonDoes) {
    const Array<int> numbers{queue, counting(6)};
    const auto taken = [&](const Slice &slice) { return numbers.view({slice}).to_host(queue); };
    EXPECT_THAT(taken({.begin = -2}), ElementsAre(4, 5));
    EXPECT_THAT(taken({-100, 100, 4}), ElementsAre(0, 4));
    EXPECT_THAT(taken({100, -100, -4}), ElementsAre(5, 1));
    EXPECT_THAT(taken({-2, 0, -2}), ElementsAre(4, 2));
    EXPECT_THAT(taken({4, 2}), ElementsAre());
    EXPECT_THAT(taken({.step = PTRDIFF_MAX}), ElementsAre(0));
    EXPECT_THAT(taken({.step = PTRDIFF_MIN}), ElementsAre(5));
}

TEST_P(Views, RefuseWhatDoesNotFit) {
    const Array<int> grid{queue, Shape{3, 4}};
    EXPECT_THAT(refusal([&] { grid.view({3}); }), mentions("index 3", "(3, 4)"));
    EXPECT_THAT(refusal([&] { grid.view({0, 0, 0}); }), mentions("too many"));
    EXPECT_THAT(refusal([&] { grid.view({Slice{.step = 0}}); }), mentions("step"));
    EXPECT_THAT(refusal([&] { grid.slice(2, 4); }), mentions("(3, 4)"));
    EXPECT_THAT(refusal([&] { grid.transpose({0, 0}); }), mentions("once"));
    EXPECT_THAT(refusal([&] { grid.transpose().reshape(Shape{12}); }), mentions("not contiguous"));
    EXPECT_THAT(refusal([&] { grid.copy_from(queue, grid.transpose()); }), mentions("(3, 4)", "(4, 3)"));
    EXPECT_THAT(refusal([&] { grid.transpose().read_only().fill(queue, 1); }), mentions("read-only"));
    EXPECT_THAT(refusal([&] { grid.read_only().copy_from(queue, grid); }), mentions("read-only"));
    EXPECT_THAT(refusal([&] {
                    AnyArray(grid.buffer(), grid.type(), Shape{3, 4}, std::vector<std::ptrdiff_t>{5, 1});
                }),
                mentions("outside"));
    EXPECT_THAT(refusal([&] { Array<int>(queue, Shape{1LL << 40, 1LL << 40}); }), mentions("63 bits"));
}

TEST_P(Views, ThatRepeatElementsAreReadButNotWritten) {
    const Array<int> row{queue, counting(3)};
    const Array<int> repeated{AnyArray(row.buffer(), row.type(), Shape{40, 3}, std::vector<std::ptrdiff_t>{0, 1})};
    const Array<int> full{queue, Shape{40, 3}};
    full.copy_from(queue, repeated);
    EXPECT_THAT(full.view({39}).to_host(queue), ElementsAre(0, 1, 2));
    EXPECT_THAT(refusal([&] { repeated.copy_from(queue, full); }), mentions("share", "(40, 3)"));
    EXPECT_THAT(refusal([&] { repeated.write(queue, counting(120)); }), mentions("share"));
    EXPECT_THAT(refusal([&] { repeated.fill(queue, 1); }), mentions("share"));
}

TEST_P(Views, ShiftAndTransposeInPlace) {
    const Array<int> numbers{queue, counting(5)};
    numbers.slice(1, 5).copy_from(queue, numbers.slice(0, 4));
    EXPECT_THAT(numbers.to_host(queue), ElementsAre(0, 0, 1, 2, 3));

    const Array<int> square{queue, Shape{70, 70}, counting(4900)};
    square.copy_from(queue, square.transpose());
    EXPECT_EQ(square.to_host(queue), transposed_counting(70, 70));
}

TEST_P(Views, OfMoreAxesThanTheKernelHasAreCopied) {
    const Array<int> cube{queue, Shape(std::vector<std::size_t>(10, 2)), counting(1024)};
    const std::vector<int> turned = cube.transpose().to_host(queue);
    for (int index = 0; index < 1024; ++index) {
        int reversed = 0;
        for (int bit = 0; bit < 10; ++bit)
            reversed |= (index >> bit & 1) << (9 - bit);
        ASSERT_EQ(turned[index], reversed);
    }
}

TEST_P(Views, LargerThanTheStagingMemoryTravelInPieces) {
    const std::size_t rows = 3001;
    const std::size_t columns = 2903;
    const Array<int> grid{queue, Shape{rows, columns}};
    const std::vector<int> turned = transposed_counting(rows, columns);
    grid.transpose().write(queue, turned);
    EXPECT_TRUE(grid.to_host(queue) == counting(rows * columns));
    EXPECT_TRUE(grid.transpose().to_host(queue) == turned);
}

TEST_P(Views, KeepTheirEventsInOrderAcrossQueues) {
    const std::vector<int> numbers = counting(600 * 500);
    std::vector<int> result(numbers.size());
    const Array<int> first{queue, Shape{500, 600}};
    const Array<int> second{queue, Shape{600, 500, 2}};
    const Queue queues[] = {Queue{context}, Queue{context}, Queue{context}};
    Event written, copied, filled, read;
    first.transpose().write_async(queue, numbers, {.signal = &written});
    second.view({Slice{}, Slice{}, 0}).copy_from(queues[0], first.transpose(), {written, &copied});
    second.view({Slice{}, 7, 0}).fill(queues[1], -1, {copied, &filled});
    second.view({Slice{}, Slice{}, 0}).read_async(queues[2], result, {filled, &read});
    read.wait();
    for (std::size_t index = 0; index < result.size(); ++index)
        ASSERT_EQ(result[index], index % 500 == 7 ? -1 : numbers[index]) << index;
}

TEST_P(Views, CrossContexts) {
    const Queue other{Context(devices().back())};
    const Array<int> here{queue, Shape{30, 50}, counting(1500)};
    const Array<int> there{other, Shape{50, 30}};
    there.copy_from(other, here.transpose());
    EXPECT_EQ(there.to_host(other), transposed_counting(30, 50));
}

TEST_P(Views, AreCopiedRunByRunWhereNoKernelMayBeBuilt) {
    const Queue fresh{Context(device)};
    const Array<int> grid{fresh, Shape{30, 50}, counting(1500)};
    const Scratch empty;
    const CacheSettings before = cache_settings();
    CacheSettings strict = before;
    strict.folder = empty.path("cache");
    strict.mode = CacheMode::require;
    set_cache_settings(strict);
    const CapturedLog log;
    EXPECT_EQ(grid.transpose().to_host(fresh), transposed_counting(30, 50));
    set_cache_settings(before);
    static bool has_warned = false; // once a process
    if (!std::exchange(has_warned, true)) {
        EXPECT_THAT(log.lines(), ElementsAre(mentions("run by run")));
    }
}

TEST_P(Views, ReachAKernelWithTheirOffset) {
    const Kernel negate = shared_program(R"(
        __kernel void negate(__global int *a, long offset, long stride) { a[offset + (long)get_global_id(0) * stride] *= -1; }
    )")
                              .kernel("negate");
    const Array<int> grid{queue, Shape{2, 3}, counting(6)};
    Array<int> column = grid.view({Slice{.step = -1}, 1});
    negate(queue, {.global = 2}, with_offset(column), column.strides()[0]);
    EXPECT_THAT(grid.to_host(queue), ElementsAre(0, -1, 2, 3, -4, 5));
    EXPECT_THAT(refusal([&] { negate(queue, {.global = 2}, column, 0, 1); }), mentions("not contiguous"));
}

TEST(CopyKernels, CompileForCudaWithTheHostsLayout) {
    use_private_cache();
    if (const std::string problem = status_of(Api::cuda).compiler_problem; !problem.empty())
        GTEST_SKIP() << problem;
    for (const char *word : {"uint8_t", "uint64_t"}) {
        const Artifact built =
            compile(Source::portable(runtime::copy_source), {.defines = {{"WORD", word}}, .target = "sm_90"});
        EXPECT_EQ(built.log(), "");
        ASSERT_EQ(built.signatures().size(), 2U);
        EXPECT_EQ(built.signatures()[0].parameters.at(2).type.size, sizeof(runtime::CopyAxes));
    }
}

} // namespace

} // namespace hotkern::test
