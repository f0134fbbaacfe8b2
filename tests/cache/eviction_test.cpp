#include "cache/fixture.hpp"

#include <ctime>
#include <fcntl.h>
#include <sys/stat.h>

namespace hotkern::test {
namespace {

class Eviction : public CacheFixture {
protected:
    static constexpr long day = 86400;

    static void set_age(const std::string &path, long seconds) {
        const timespec then{std::time(nullptr) - seconds, 0};
        const timespec times[] = {then, then};
        ASSERT_EQ(::utimensat(AT_FDCWD, path.c_str(), times, 0), 0);
    }

    static bool exists(const std::string &path) { return ::access(path.c_str(), F_OK) == 0; }

    std::string stored(const std::string &name, long age) {
        std::string path = entry_path(get(name).key);
        set_age(path, age);
        return path;
    }
};

TEST_F(Eviction, TenThousandVariantsStayNearACapOfFiveHundredFiles) {
    settings.max_entries = 500;
    restart();
    for (int index = 0; index < 10000; ++index) {
        // A name of its own gives each a note too.
        const std::string name = std::to_string(index);
        get_or_build(CacheKey(index < 8000 ? "variant" : name).add("n", name), [] { return "x"; });
        if (index % 499 == 498) {
            ASSERT_LE(files_under(folder).size(), 540) << index;
            ASSERT_GE(files_under(folder).size(), 440) << index;
        }
    }
}

TEST_F(Eviction, TheLeastRecentlyUsedGoesFirst) {
    settings.max_entries = 3;
    restart();
    const std::string oldest = stored("a", 300);
    const std::string middle = stored("b", 200);
    const std::string newest = stored("c", 100);
    EXPECT_EQ(client({"a"}, {{"HOTKERN_CACHE_MAX_ENTRIES", "3"}}).out, "hit\n");
    get("d");
    EXPECT_TRUE(exists(oldest));
    EXPECT_FALSE(exists(middle));
    EXPECT_TRUE(exists(newest));
    EXPECT_THAT(client({"b"}).out, HasSubstr("evicted"));
}

TEST_F(Eviction, EntriesThatAreDatedAheadDoNotPushOutNewOnes) {
    for (const auto &[fault, age] : {std::pair{"none", -day}, {"set-back", -day}, {"fast-server", day}}) {
        CacheFolder().clear();
        for (int index = 0; index < 10; ++index)
            stored(std::to_string(index), age);
        std::this_thread::sleep_for(std::chrono::milliseconds(20)); // File times move in ticks.
        const Variables variables{{"HOTKERN_CACHE_MAX_ENTRIES", "10"}, {"CACHE_FAULT", fault}};
        client({"a", "b", "c", "d"}, variables);
        EXPECT_THAT(files_ending(".entry"), SizeIs(testing::Le(10))) << fault;
        EXPECT_EQ(client({"a", "b", "c", "d"}, variables).out, "hit\nhit\nhit\nhit\n") << fault;
    }
}

TEST_F(Eviction, AUsersFileWithTheLedgersNameIsLeftAlone) {
    const std::string text(100, 'u');
    const std::string path = scratch.write("cache/v1/usage", text);
    settings.max_entries = 3;
    restart();
    for (const char *name : {"a", "b", "c", "d", "e"})
        get(name);
    EXPECT_EQ(read_bytes(path), text);
    EXPECT_THAT(files_ending(".entry"), SizeIs(3));
}

TEST_F(Eviction, BytesStayWithinTheirCap) {
    settings.max_size = 50000;
    restart();
    for (int index = 0; index < 40; ++index) {
        get(std::to_string(index), 5000);
        ASSERT_LE(CacheFolder().stats().bytes, 50000);
    }
    EXPECT_GE(CacheFolder().stats().entries, 7);
}

TEST_F(Eviction, AnEntryLargerThanTheCapEvictsNothing) {
    settings.max_size = 5000;
    restart();
    const std::string small = stored("a", 100);
    get("b", 6000);
    EXPECT_THAT(files_ending(".entry"), ElementsAre(small));
    EXPECT_THAT(logged, ElementsAre(HasSubstr("HOTKERN_CACHE_MAX_SIZE")));
}

TEST_F(Eviction, WhatWasUnusedForFourteenDaysGoesAtTheNextWalk) {
    const std::string old = stored("a", 15 * day);
    const std::string recent = stored("b", 13 * day);
    get("c");
    EXPECT_TRUE(exists(old)) << "a store within the caps must not walk the folder";
    write_bytes(folder + "/v1/usage", "damaged");
    get("d");
    EXPECT_FALSE(exists(old));
    EXPECT_TRUE(exists(recent));
}

TEST_F(Eviction, AWalkFallsDueWithTime) {
    settings.max_age_seconds = 0.4;
    restart();
    const std::string old = stored("a", 10);
    std::this_thread::sleep_for(std::chrono::milliseconds(120));
    get("b");
    EXPECT_FALSE(exists(old));
}

TEST_F(Eviction, AHitOnAFreshEntryWritesNothing) {
    stored("a", 30);
    const auto listing = [&] {
        return run({"find", folder, "-printf", "%p %T@ %C@\n", "-type", "f", "-printf", "%A@\n"}).out;
    };
    const std::string before = listing();
    EXPECT_EQ(client({"a"}).out, "hit\n");
    EXPECT_EQ(listing(), before);
}

TEST_F(Eviction, OnlyHotkernsOwnFilesAreRemoved) {
    const std::string entry = entry_path(get("a").key);
    const std::string shard = entry.substr(0, entry.rfind('/'));
    const Words foreign = {folder + "/notes.txt",
                           shard + "/mine.entry",
                           shard + "/mine.tmp",
                           shard + "/mine.lock",
                           entry + ".backup",
                           entry + ".mine.tmp",
                           folder + "/" + std::string(32, 'a') + ".entry"};
    const std::string orphan = entry + ".0123456789abcdef.tmp";
    const std::string being_written = entry + ".fedcba9876543210.tmp";
    write_bytes(being_written, "x");
    Words old = foreign;
    old.push_back(orphan);
    for (const std::string &path : old) {
        write_bytes(path, "x");
        set_age(path, 100 * day);
    }
    const CacheRemoval removal = CacheFolder().clear();
    EXPECT_EQ(removal.entries, 1);
    EXPECT_EQ(removal.orphans, 1);
    EXPECT_FALSE(exists(orphan));
    EXPECT_TRUE(exists(being_written));
    for (const std::string &path : foreign)
        EXPECT_TRUE(exists(path)) << path;
    EXPECT_FALSE(hits("a")) << "memory is cleared too";
}

TEST_F(Eviction, PruneGoesDownToTheCapsExactly) {
    for (int index = 0; index < 30; ++index)
        stored(std::to_string(index), 1000 - index);
    settings.max_entries = 20;
    EXPECT_EQ(CacheFolder(settings).prune().entries, 10);
    restart();
    EXPECT_TRUE(hits("10"));
    EXPECT_FALSE(hits("9"));
}

} // namespace
} // namespace hotkern::test
