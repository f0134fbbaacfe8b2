#include "fixture.hpp"

#include <hotkern/sequence.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <random>

namespace hotkern::test {
namespace {

using testing::ElementsAre;

class TracedAlgorithms : public TraceTest {
protected:
    static std::vector<unsigned> noise(std::size_t count) {
        std::vector<unsigned> numbers(count);
        std::generate(numbers.begin(), numbers.end(), std::mt19937(1));
        return numbers;
    }

    /// The device's own choice, and groups as a GPU has them.
    const std::vector<KernelOptions> both_ways{{}, {.local = 16}};
    /// Groups that are large enough for a scan to look back.
    const KernelOptions one_pass{.local = 128};
};
HOTKERN_TEST_ON_EVERY_DEVICE(TracedAlgorithms);

TEST_P(TracedAlgorithms, MapTakesArraysValuesAndConstants) {
    const auto blend =
        hk::map([](auto a, auto b, auto weight, bool negates) { return (negates ? -a : +a) + weight * b; });
    const Array<int> x = counting(6).reshape(Shape{2, 3});
    Array<float> out{queue, Shape{2, 3}};
    run(blend, {}, out, x, x.reshape(Shape{3, 2}).transpose(), 0.5f, hk::constant(true));
    EXPECT_THAT(out.to_host(queue), ElementsAre(0, 0, 0, -2.5, -2.5, -2.5));
    EXPECT_THAT(refusal([&] { blend(queue, out, x, x.transpose(), 1.0f, hk::constant(true)); }),
                mentions("map", "(2, 3)", "(3, 2)"));
}

TEST_P(TracedAlgorithms, ReduceTakesAnyLengthOffsetAndStride) {
    const std::vector<unsigned> host = noise(300'007);
    const Array<unsigned> x = on_device(host);
    for (const KernelOptions &options : both_ways) {
        const auto sum = hk::reduce(std::plus{}, std::uint64_t{0}, std::identity{}, options);
        for (const auto &[begin, end] : {std::pair{0, 0}, {0, 1}, {0, 4099}, {0, 300'007}, {1, 70'001}, {4, 70'001}})
            EXPECT_EQ(sum(queue, x.slice(begin, end)),
                      std::accumulate(&host[begin], host.data() + end, std::uint64_t{0}))
                << begin << " to " << end;
    }
    const auto largest = hk::reduce([](auto a, auto b) { return hk::max(a, b); }, -1);
    Array<int> out = zeros(2);
    largest.into(queue, out.slice(1, 2), counting(10'000).view({Slice{.step = 7}}));
    EXPECT_THAT(out.to_host(queue), ElementsAre(0, 9996));
    EXPECT_THAT(refusal([&] { largest.into(queue, out, out); }), mentions("one element"));
}

TEST_P(TracedAlgorithms, ReduceBlamesTheUsersLine) {
    const auto sum = hk::reduce(std::plus{}, 0);
    EXPECT_THAT(refusal<TraceError>([&] { sum(queue, zeros<float>(4)); }), mentions(place(__LINE__ - 1), "fraction"));
    EXPECT_THAT(refusal([&] { sum(queue, 1); }), mentions("needs an array"));
    EXPECT_THAT(refusal([] { hk::reduce(std::plus{}, 0, std::identity{}, {.local = 48}); }), mentions("power of two"));
}

TEST_P(TracedAlgorithms, AnIdentityNeverCutsTheValuesShort) {
    const std::int64_t big = std::int64_t{1} << 32;
    Array<std::int64_t> x = on_device<std::int64_t>({big, 5, -big});
    const auto sum = hk::reduce(std::plus{}, 0);
    EXPECT_EQ(sum(queue, x), 5);
    EXPECT_THAT(refusal([&] { sum(queue, x.slice(0, 2)); }), mentions("4294967301", "does not fit", "identity"));
    hk::scan(std::plus{}, 0).inclusive(queue, x, x);
    EXPECT_THAT(x.to_host(queue), ElementsAre(big, big + 5, 5));

    const auto least = hk::reduce([](auto a, auto b) { return hk::min(a, b); }, INT32_MAX);
    EXPECT_THAT(refusal<TraceError>([&] { least(queue, x); }), mentions(place(__LINE__ - 1), "Give the identity as"));
    const auto dot = hk::reduce(std::plus{}, 0.0f, std::multiplies{});
    EXPECT_THAT(refusal<TraceError>([&] { dot(queue, zeros<double>(1), zeros<double>(1)); }), mentions("are double"));
}

TEST_P(TracedAlgorithms, ScanKeepsTheOrder) {
    // Composing the maps x -> a x + b is associative and not commutative.
    using Affine = Vec<unsigned, 2>;
    const std::vector<unsigned> host = noise(100'003);
    std::vector<Affine> expected{{1, 0}};
    for (const unsigned number : host)
        expected.push_back({expected.back()[0] * (number | 1), expected.back()[1] * (number | 1) + number});
    const Array<unsigned> x = on_device(host);
    for (const KernelOptions &options : both_ways) {
        const auto compose = hk::scan(
            [](auto f, auto g) {
                return hk::make<Affine>({f[0] * g[0], f[1] * g[0] + g[1]});
            },
            Affine{1, 0},
            [](auto number) {
                return hk::make<Affine>({number | 1, number});
            },
            options);
        for (const std::ptrdiff_t count : {0, 113, 100'003}) {
            Array<Affine> out{queue, count};
            compose.inclusive(queue, out, x.slice(0, count));
            EXPECT_TRUE(std::ranges::equal(out.to_host(queue), std::span(expected).subspan(1, count))) << count;
        }
        Array<Affine> out{queue, host.size()};
        compose.exclusive(queue, out, x);
        EXPECT_TRUE(std::ranges::equal(out.to_host(queue), std::span(expected).first(host.size())));
        EXPECT_THAT(refusal([&] { compose.exclusive(queue, out.slice(0, 5), x); }), mentions("one shape"));
    }
}

/// A stretch of numbers: whether they rise, with its ends. Joining two is associative and not commutative.
struct Stretch {
    double first, last;
    std::int16_t length;
    bool rises[1];
};
HOTKERN_STRUCT(Stretch, first, last, length, rises);

TEST_P(TracedAlgorithms, ScanOfStructsLooksBackOverSeveralLevels) {
    const auto join = [](auto a, auto b) {
        const auto rises =
            a["rises"][0] && b["rises"][0] && (a["length"] == 0 || b["length"] == 0 || a["last"] < b["first"]);
        return hk::make<Stretch>({hk::select(a["length"] == 0, b["first"], a["first"]),
                                  hk::select(b["length"] == 0, a["last"], b["last"]),
                                  hk::min(a["length"] + b["length"], 30'000), rises});
    };
    const auto alone = [](auto number) { return hk::make<Stretch>({number, number, 1, true}); };
    // Its tiles have 384 values, so this is more than 32 x 32 of them.
    std::vector<double> host(450'001);
    std::iota(host.begin(), host.end(), -7.0);
    host[420'000] = 0;
    Array<Stretch> out{queue, host.size()};
    hk::scan(join, Stretch{0, 0, 0, {true}}, alone, one_pass).inclusive(queue, out, on_device(host));
    int index = 0;
    EXPECT_TRUE(std::ranges::all_of(out.to_host(queue), [&](const Stretch &got) {
        const int i = index++;
        return got.first == -7 && got.last == host[i] && got.length == std::min(i + 1, 30'000) &&
               got.rises[0] == (i < 420'000);
    })) << index;
}

TEST_P(TracedAlgorithms, ReduceKeepsTheOrderAlsoAlongAnAxis) {
    const auto last_odd = [](auto a, auto b) { return hk::select(b % 2 == 1, b, a); };
    const auto find = hk::reduce(last_odd, 0U, hk::NoTransform{}, {.local = 16});
    const std::vector<unsigned> host = noise(6 * 5004);
    const Array<unsigned> x = on_device(host).reshape(Shape{6, 5004});
    const auto expected = [&](std::size_t first, std::size_t count, std::size_t step) {
        unsigned found = 0;
        for (std::size_t index = 0; index != count; ++index)
            found = host[first + index * step] % 2 == 1 ? host[first + index * step] : found;
        return found;
    };
    const std::vector<unsigned> rows = find.along(queue, -1, x).to_host(queue),
                                columns = find.along(queue, 0, x).to_host(queue);
    for (std::size_t row = 0; row != 6; ++row)
        EXPECT_EQ(rows.at(row), expected(row * 5004, 5004, 1));
    for (std::size_t column = 0; column != 5004; ++column)
        ASSERT_EQ(columns.at(column), expected(column, 6, 5004));
    EXPECT_EQ(find(queue, x), expected(0, host.size(), 1));
    EXPECT_THAT(refusal([&] { find.along(queue, 2, x); }), mentions("no axis 2"));
    EXPECT_THAT(refusal([&] { find.along_into(queue, 0, zeros<unsigned>(6), x); }), mentions("must have the shape"));
    EXPECT_THAT(refusal([] { hk::reduce(std::plus{}, 10); }), mentions("identity of this operator is 0"));
}

TEST_P(TracedAlgorithms, ArgminTakesTheFirstOfEqualElements) {
    const Array<short> x = on_device<short>({4, 1, 1, 9, 0, 0}).reshape(Shape{2, 3});
    EXPECT_THAT(hk::argmin(queue, x, 1).to_host(queue), ElementsAre(1, 1));
    EXPECT_EQ(hk::argmin(queue, x), 4U);
    EXPECT_THAT(refusal([&] { hk::argmax(queue, x.slice(0, 0)); }), mentions("no element"));
}

TEST_P(TracedAlgorithms, CompactionWorksInPlaceAndNeverOverruns) {
    const std::vector<unsigned> host = noise(200'003);
    std::vector<unsigned> expected;
    std::ranges::copy_if(host, std::back_inserter(expected), [](unsigned number) { return number % 3 == 0; });
    const auto multiples = hk::compact([](auto number, auto factor) { return number % factor == 0; }, one_pass);
    Array<unsigned> x = on_device(host), few = zeros<unsigned>(9);
    EXPECT_THAT(refusal([&] { multiples(queue, few.slice(0, 8), x, 3U); }), mentions("room for 8"));
    EXPECT_EQ(few.to_host(queue).back(), 0U);
    ASSERT_EQ(multiples(queue, x, x, 3U), expected.size());
    EXPECT_EQ(x.slice(0, expected.size()).to_host(queue), expected);
}

TEST(TracedMap, KeepsItsReleasedTextUnlessTheArraysAreKnownToBeAligned) {
    const auto scale = hk::map([](auto value, auto factor) { return value * factor; });
    const ArrayOf<int> aligned{.is_aligned = true};
    EXPECT_THAT(scale.source_for(Api::cuda, aligned, aligned, 3), testing::HasSubstr("int4"));
    EXPECT_EQ(scale.source_for(Api::cuda, ArrayOf<int>{}, ArrayOf<int>{}, 3),
              R"(extern "C" __global__ void map_kernel(int *arg0, const int *arg1, int arg2, int id_count0) {
    if ((int)(blockIdx.x * blockDim.x + threadIdx.x) >= id_count0)
        return;
    const int global_x = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    arg0[global_x] = arg1[global_x] * arg2;
}
)");
}

TEST_P(TracedAlgorithms, APreparedMapTakesArraysThatAreNotAligned) {
    const auto twice = hk::map([](auto value) { return 2 * value; });
    const Array<int> x = counting(11);
    Array<int> out = zeros(10);
    const PreparedLaunch prepared = twice.prepare(queue, {}, out, x.slice(0, 10));
    prepared();
    EXPECT_THAT(out.to_host(queue), ElementsAre(0, 2, 4, 6, 8, 10, 12, 14, 16, 18));
    prepared.set(1, x.slice(1, 11));
    prepared();
    EXPECT_THAT(out.to_host(queue), ElementsAre(2, 4, 6, 8, 10, 12, 14, 16, 18, 20));
}

TEST_P(TracedAlgorithms, ArraysAreMadeConvertedAndFilledInASequence) {
    const auto x = Array<float>::full(queue, Shape{2, 2}, 2.5), kept = x.copy(queue);
    const Sequence sequence(queue);
    sequence.add_fill(x.view({1}), -1);
    sequence.replay();
    EXPECT_THAT(x.astype<short>(queue).to_host(queue), ElementsAre(2, 2, -1, -1));
    EXPECT_EQ(kept.view({1, new_axis, 1}).item(queue), 2.5f);
    EXPECT_EQ(zeros_like(queue, x.view({Slice{}, new_axis})).shape(), Shape(2, 1, 2));
    EXPECT_THAT(refusal([&] { x.item(queue); }), mentions("one element"));
}

// As for a bundle of the first release, which holds no vectorised map, no ordered reduction and no look-back.
TEST_P(TracedAlgorithms, TheFirstReleasesKernelsServeWhereNothingMayBeCompiled) {
    const auto use = [&](CacheMode mode, const auto &add, const Launch &launch, int count) {
        const KernelOptions options{.name = "released", .local = 64, .build = {.cache_mode = mode}};
        Array<int> x = Array<int>::zeros(queue, Shape{count});
        hk::map([](auto value) { return value + 1; }, options)(queue, launch, x, x);
        EXPECT_EQ(hk::reduce(add, 0, hk::NoTransform{}, options)(queue, x), count);
        hk::scan(add, 0, hk::NoTransform{}, options).inclusive(queue, x, x);
        EXPECT_EQ(x.view({-1}).item(queue), count);
    };
    // A map with a size of its own, a known operator and a scan of more than 32 x 32 tiles still get those kernels.
    use(CacheMode::on, std::plus{}, {.global = 4'194'304}, 4'194'304);
    use(
        CacheMode::require, [](auto a, auto b) { return a + b; }, {}, 100'032);
}

} // namespace
} // namespace hotkern::test
