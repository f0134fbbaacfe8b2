#include "support/environment.hpp"

#include <hotkern/log.hpp>
#include <hotkern/utility.hpp>

#include <gmock/gmock.h>

#include <cstdlib>
#include <pwd.h>

namespace hotkern::support {
namespace {

TEST(Settings, SizesAndTimes) {
    EXPECT_EQ(parse_size("2G"), 2ULL << 30U);
    EXPECT_EQ(parse_size("1.5 MiB"), 3U << 19U);
    EXPECT_EQ(parse_size(" 10kb\r"), 10240);
    EXPECT_EQ(parse_duration("14d"), 14 * 86400);
    EXPECT_EQ(parse_duration("250ms"), 0.25);
    EXPECT_EQ(parse_duration("1e3"), 1000);
    for (const char *bad : {"", "G", "-1", "1X", "nan", "inf", "99999999999999999999999"}) {
        EXPECT_EQ(parse_size(bad), std::nullopt) << bad;
        EXPECT_EQ(parse_duration(bad), std::nullopt) << bad;
    }
}

TEST(Settings, ABadValueGetsOneWarning) {
    std::vector<std::string> logged;
    const LogFunction before = set_log_function([&](LogLevel, std::string_view text) { logged.emplace_back(text); });
    EXPECT_EQ(duration_setting("HOTKERN_SOME_SETTING"), std::nullopt);
    ::setenv("HOTKERN_SOME_SETTING", "10m", 1);
    EXPECT_EQ(duration_setting("HOTKERN_SOME_SETTING"), 600);
    EXPECT_EQ(count_setting("HOTKERN_SOME_SETTING"), std::nullopt);
    EXPECT_EQ(switch_setting("HOTKERN_SOME_SETTING"), std::nullopt);
    set_log_function(before);
    EXPECT_THAT(logged, testing::ElementsAre("HOTKERN_SOME_SETTING is '10m', and is ignored; it takes a whole number"));
}

TEST(Settings, OnlyALeadingTildeIsAHomeFolder) {
    const std::string before = environment("HOME");
    ::setenv("HOME", "/home/me", 1);
    EXPECT_EQ(expand_home("~"), "/home/me");
    EXPECT_EQ(expand_home("~/a/~"), "/home/me/a/~");
    EXPECT_EQ(expand_home("~root/a"), ::getpwnam("root")->pw_dir + std::string("/a"));
    for (const char *plain : {"", "./~", "a~/b", "~no such user/a"})
        EXPECT_EQ(expand_home(plain), plain);
    ::setenv("HOME", before.c_str(), 1);
}

} // namespace
} // namespace hotkern::support
