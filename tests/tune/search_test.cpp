#include <hotkern/error.hpp>
#include <hotkern/search.hpp>

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <set>

namespace hotkern::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Trials = std::vector<std::vector<std::uint32_t>>;

/// Parameters "a", "b" and so on, each with the values from 1 to `values`.
std::vector<SpaceParameter> counting(int parameters, int values) {
    std::vector<SpaceParameter> all;
    for (int index = 0; index != parameters; ++index) {
        SpaceParameter &parameter = all.emplace_back(SpaceParameter{std::string(1, static_cast<char>('a' + index))});
        for (int value = 1; value <= values; ++value)
            parameter.values.emplace_back(value);
    }
    return all;
}

/// 0 where every value is 7.
double bowl(const SpacePoint &point) {
    double sum = 0;
    for (const NamedValue &named : point.values())
        sum += std::pow(named.value.as_real() - 7, 2);
    return sum;
}

Trials trials_of(const Space &space, const SearchOptions &options) {
    Trials trials;
    const auto measure = [&](const SpacePoint &point) {
        trials.push_back(point.indices());
        return bowl(point);
    };
    search(space, measure, options);
    return trials;
}

TEST(Search, ComesNearTheBestOfABillionPoints) {
    // About one point in 50,000 is this near, so 96 random ones would not be.
    EXPECT_LE(bowl(search(Space(counting(9, 10)), bowl, {.trials = 96})), 6);
}

TEST(Search, MeasuresEachAllowedPointOnceAndThenStops) {
    const Space space(counting(3, 30),
                      [](const SpacePoint &point) { return point["a"].as_integer() * point["b"].as_integer() == 29; });
    const Trials trials = trials_of(space, {.trials = 1000});
    EXPECT_EQ(trials.size(), 60);
    EXPECT_EQ(std::set(trials.begin(), trials.end()).size(), 60);
    EXPECT_THAT(trials_of(Space({}), {}), testing::SizeIs(1));
}

TEST(Search, FindsItsWayWhereOnlyOneInAHundredMillionIsAllowed) {
    std::size_t asked = 0;
    const Space space(counting(10, 10), [&](const SpacePoint &point) {
        ++asked;
        const std::vector<std::uint32_t> &indices = point.indices();
        return std::accumulate(indices.begin() + 1, indices.end(), 0U) <= 1;
    });
    EXPECT_THAT(trials_of(space, {.trials = 12}), testing::SizeIs(12));
    EXPECT_LT(asked, 200'000);
}

TEST(Search, TriesTheGivenPointsFirst) {
    const Space space(counting(2, 500), [](const SpacePoint &point) { return point["a"].as_integer() != 2; });
    const SearchOptions options{.trials = 3,
                                .start = {{{"a", 2}}, {{"a", 501}}, {{"b", 7}, {"a", 8}, {"c", 1}}, {{"b", 3}}}};
    EXPECT_THAT(trials_of(space, options),
                testing::ElementsAre(Trials::value_type{7, 6}, Trials::value_type{0, 2}, testing::_));
    EXPECT_EQ(to_string(space.first()), "a=1, b=1");
}

TEST(Search, KeepsItsBudgetAndFollowsItsSeed) {
    const Space space(counting(2, 500));
    const Trials trials = trials_of(space, {.trials = 21, .seed = 1});
    EXPECT_EQ(trials.size(), 21);
    EXPECT_EQ(trials_of(space, {.trials = 21, .seed = 1}), trials);
    EXPECT_NE(trials_of(space, {.trials = 21, .seed = 2}), trials);
}

TEST(Search, PassesOverPointsThatFail) {
    const Space space({{"kind", {"slow", "broken", "odd"}}, {"n", {1, 2, 3, 4, 5, 6}}});
    const SpacePoint best = search(space, [](const SpacePoint &point) -> double {
        const std::string &kind = point["kind"].as_text();
        return kind == "broken" ? INFINITY : kind == "odd" ? NAN : 1 / point["n"].as_real();
    });
    EXPECT_EQ(best["kind"].as_text(), "slow");
    EXPECT_EQ(best["n"].as_integer(), 6);
}

TEST(Search, SaysWhyItHasNoResult) {
    const Space space(counting(2, 3)), none(counting(2, 3), [](const SpacePoint &) { return false; });
    EXPECT_THAT([&] { search(none, bowl); }, ThrowsMessage<Error>(HasSubstr("condition")));
    EXPECT_THAT([&] { search(space, [](const SpacePoint &) { return INFINITY; }); },
                ThrowsMessage<Error>(HasSubstr("each of the 9 points")));
    EXPECT_THAT([&] { space.point({0, 0})["c"]; }, ThrowsMessage<ArgumentError>(HasSubstr("It has a, b")));
    EXPECT_THROW(space.point({0, 3}), ArgumentError);
    EXPECT_THROW(Space(counting(1, 0)), ArgumentError);
}

} // namespace
} // namespace hotkern::test
