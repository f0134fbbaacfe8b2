#include "cache/reason.hpp"
#include "cache/redis/client.hpp"

#include <gmock/gmock.h>

namespace hotkern::cache {
namespace {

std::string reason_for(support::Fields before, support::Fields now) {
    return difference_from_nearest({std::move(now), {}, {}, ""}, {{std::move(before), {}, {}, ""}});
}

TEST(Reason, NamesEachKindOfDifference) {
    EXPECT_EQ(reason_for({{"header a.h", std::string(32, 'a')}}, {{"header a.h", std::string(32, 'b')}}),
              "header a.h changed");
    EXPECT_EQ(reason_for({{"define A", "1"}}, {{"define B", "2"}}),
              "define B ('2') was added; define A ('1') was removed");
    EXPECT_EQ(reason_for({{"option", "-a"}, {"option", "-b"}}, {{"option", "-b"}, {"option", "-c"}}),
              "option changed from '-a' to '-c'");
    EXPECT_EQ(reason_for({{"a", "1"}, {"b", "2"}}, {{"b", "2"}, {"a", "1"}}), "the order of the inputs changed, at b");
}

TEST(Reason, StaysOneShortLineThatShowsTheChange) {
    const std::string same(500, 'x');
    EXPECT_THAT(reason_for({{"v", same + "\nold" + same}}, {{"v", same + "\nnew" + same}}),
                testing::AllOf(testing::ContainsRegex("x oldx.*x newx"), testing::SizeIs(testing::Lt(250))));
    EXPECT_THAT(reason_for({}, support::Fields(30, {"a", "1"})), testing::EndsWith("; and 26 more"));
}

TEST(RedisAddresses, AreParsed) {
    EXPECT_EQ(parse_redis_address("redis://host"), (RedisAddress{"host", 6379, 0, "", ""}));
    EXPECT_EQ(parse_redis_address("valkey://me:p/@%3A@host:1/2"), (RedisAddress{"host", 1, 2, "me", "p/@:"}));
    EXPECT_EQ(parse_redis_address("redis://word@[::1]/"), (RedisAddress{"::1", 6379, 0, "", "word"}));
    for (const char *bad : {"host", "rediss://host", "redis://", "redis://host:0", "redis://host/x", "redis://%4@h"})
        EXPECT_THROW(parse_redis_address(bad), Error) << bad;
}

} // namespace
} // namespace hotkern::cache
