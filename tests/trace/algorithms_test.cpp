#include "fixture.hpp"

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

} // namespace
} // namespace hotkern::test
