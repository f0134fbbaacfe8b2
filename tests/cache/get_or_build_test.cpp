#include "cache/fixture.hpp"

namespace hotkern::test {
namespace {

class GetOrBuild : public CacheFixture {
protected:
    CachedBytes ask(const CacheKey &key) {
        return get_or_build(key, [&] { return "build " + std::to_string(++builds); });
    }

    CacheKey source_key(const std::string &tree, const std::string &block = "64") const {
        return CacheKey("main.o").add_source(
            scratch.path(tree + "/main.c"),
            {.include_folders = {scratch.path(tree + "/first"), scratch.path(tree + "/second")},
             .defines = {{"BLOCK", block}}});
    }

    void write_tree(const std::string &tree) const {
        scratch.write(tree + "/main.c", "#include <stdio.h>\n#include \"value.h\"\n"
                                        "#ifdef KNOWN_ONLY_TO_THE_COMPILER\n#include \"maybe.h\"\n#endif\n");
        scratch.write(tree + "/second/value.h", "int value = 1;\n");
        scratch.write(tree + "/second/maybe.h", "int maybe = 1;\n");
        scratch.write(tree + "/second/unused.h", "int unused = 1;\n");
    }

    int builds = 0;
};

TEST_F(GetOrBuild, AnyBytesComeBackFromAnotherProcessAndLargeOnesAreCompressed) {
    for (const std::size_t size : {0, 1, 3000000}) {
        const std::string name = std::to_string(size);
        EXPECT_EQ(get(name, size).cache, CacheResult::miss);
        EXPECT_EQ(client({name, "--size=" + name}).out, "hit\n");
    }
    EXPECT_LT(CacheFolder().stats().bytes, 100000);
}

TEST_F(GetOrBuild, LabelsAndValuesKeepTheirBoundariesAndTheNameDoesNotCount) {
    const std::string key = ask(CacheKey("x").add("ab", "c")).key;
    EXPECT_NE(ask(CacheKey("x").add("a", "bc")).key, key);
    EXPECT_EQ(ask(CacheKey("y").add("ab", "c")).key, key);
    EXPECT_THROW(ask(CacheKey("empty")), ArgumentError);
}

TEST_F(GetOrBuild, AMissNamesWhatDiffersFromTheNearestBuild) {
    const auto key = [](const char *driver, const char *block, const char *mode) {
        return CacheKey("k").add("driver", driver).add("block", block).add("mode", mode);
    };
    EXPECT_THAT(ask(key("550.1", "64", "fast")).reason, HasSubstr("no earlier build"));
    ask(key("1", "2", "3"));
    restart();
    EXPECT_EQ(ask(key("580.2", "64", "fast")).reason, "driver changed from '550.1' to '580.2'");
}

TEST_F(GetOrBuild, SourcesAreFollowedThroughTheirHeaders) {
    write_tree("here");
    const CacheKey key = source_key("here");
    ask(key);
    scratch.write("here/second/unused.h", "int unused = 2;\n");
    EXPECT_EQ(ask(key).cache, CacheResult::hit);
    write_tree("moved");
    EXPECT_EQ(ask(source_key("moved")).cache, CacheResult::hit);

    EXPECT_THAT(ask(source_key("here", "128")).reason, testing::ContainsRegex("BLOCK.*64.*128"));
    scratch.write("here/second/value.h", "int value = 2;\n");
    EXPECT_THAT(ask(key).reason, HasSubstr("value.h"));
    scratch.write("here/second/maybe.h", "int maybe = 2;\n");
    EXPECT_THAT(ask(key).reason, HasSubstr("maybe.h"));
    scratch.write("here/first/value.h", "int value = 3;\n");
    EXPECT_THAT(ask(key).reason, HasSubstr("value.h"));
    scratch.write("here/first/stdio.h", "int shadow;\n");
    EXPECT_THAT(ask(key).reason, HasSubstr("stdio.h"));
}

TEST_F(GetOrBuild, NothingIsStoredIfAFileChangesDuringTheBuildEvenIfItIsChangedBack) {
    write_tree("here");
    for (const char *last : {"int value = 1;\n", "int value = 2;\n"}) {
        const CachedBytes result = get_or_build(source_key("here"), [&] {
            std::this_thread::sleep_for(std::chrono::milliseconds(20)); // past a tick of the file system's clock
            scratch.write("here/second/value.h", "int value = 9;\n");
            scratch.write("here/second/value.h", last);
            return "built from 9";
        });
        EXPECT_EQ(result.cache, CacheResult::bypass);
        EXPECT_THAT(files_ending(".entry"), IsEmpty());
    }
}

TEST_F(GetOrBuild, ASourceThatTellsTheTimeGoesPastTheCache) {
    const CacheKey key = CacheKey("t").add_source(scratch.write("t.c", "const char *t = __TIME__;\n"));
    EXPECT_THAT(ask(key).reason, HasSubstr("__TIME__"));
    EXPECT_EQ(ask(key).bytes, "build 2");
}

TEST_F(GetOrBuild, APlainFileCountsByItsContent) {
    ask(CacheKey("a").add_file("table", scratch.write("one", "1")));
    EXPECT_EQ(ask(CacheKey("a").add_file("table", scratch.write("two", "1"))).cache, CacheResult::hit);
    EXPECT_EQ(ask(CacheKey("a").add_file("table", scratch.write("two", "2"))).reason, "table changed");
    EXPECT_THAT(error_of([&] { ask(CacheKey("a").add_file("table", scratch.path("none"))); }), HasSubstr("none"));
}

TEST_F(GetOrBuild, TheFourModes) {
    EXPECT_THAT(client({"a", "a"}, {{"HOTKERN_CACHE", "off"}}).out, Not(HasSubstr("hit")));
    client({"a"}, {{"HOTKERN_CACHE", "read-only"}});
    EXPECT_NE(::access(folder.c_str(), F_OK), 0);

    client({"a"}, {{"HOTKERN_CACHE", "on"}});
    EXPECT_THAT(client({"a"}, {{"HOTKERN_CACHE", "off"}}).out, HasSubstr("bypass"));
    EXPECT_EQ(client({"a"}, {{"HOTKERN_CACHE", "read-only"}}).out, "hit\n");
    const Finished required = start({"a", "b"}, {{"HOTKERN_CACHE", "require"}}).wait();
    EXPECT_EQ(required.status, 1);
    EXPECT_EQ(required.out, "hit\n");
    EXPECT_THAT(required.err, HasSubstr("name changed from 'a' to 'b'"));
}

TEST_F(GetOrBuild, FolderAndModeCanBeSetForOneCall) {
    get("a");
    EXPECT_EQ(get("a", 1000, {.cache_folder = scratch.path("other")}).cache, CacheResult::miss);
    EXPECT_EQ(CacheFolder({.folder = scratch.path("other")}).stats().entries, 1);
    EXPECT_EQ(get("a", 1000, {.cache_mode = CacheMode::off}).cache, CacheResult::bypass);
    EXPECT_THROW(get("b", 1000, {.cache_mode = CacheMode::require}), BuildError);
}

TEST_F(GetOrBuild, BadSettingsAreNamed) {
    const Finished mode = start({"a"}, {{"HOTKERN_CACHE", "requier"}}).wait();
    EXPECT_EQ(mode.status, 1);
    EXPECT_THAT(mode.err, HasSubstr("HOTKERN_CACHE is 'requier'"));
    for (const char *name : {"HOTKERN_CACHE_MAX_SIZE", "HOTKERN_CACHE_MAX_ENTRIES", "HOTKERN_CACHE_MAX_AGE",
                             "HOTKERN_CACHE_SHARED", "HOTKERN_REMOTE_TIMEOUT"})
        EXPECT_THAT(client({"a"}, {{name, "-2"}}).err, HasSubstr(name));
    EXPECT_THROW(set_cache_settings({.wait_seconds = -1}), Error);
}

TEST_F(GetOrBuild, TheInfoLevelLogsEachMiss) {
    const Finished finished = client({"a", "b", "a"}, {{"HOTKERN_LOG", "info"}});
    EXPECT_EQ(occurrences(finished.err, "\n"), 2);
    EXPECT_THAT(finished.err, HasSubstr("name changed from 'a' to 'b'"));
}

TEST_F(GetOrBuild, Counters) {
    const CacheCounters before = cache_counters();
    client({"slow", "--build-ms=50"});
    get("slow");
    get("slow");
    get("new");
    get("new", 1000, {.cache_mode = CacheMode::off});
    const CacheCounters after = cache_counters();
    EXPECT_EQ(after.hits - before.hits, 2);
    EXPECT_EQ(after.disk_hits - before.disk_hits, 1);
    EXPECT_EQ(after.memory_hits - before.memory_hits, 1);
    EXPECT_EQ(after.misses - before.misses, 1);
    EXPECT_EQ(after.bypasses - before.bypasses, 1);
    EXPECT_GE(after.seconds_saved - before.seconds_saved, 0.1);
}

TEST_F(GetOrBuild, ASourcesEncodingCountsSinceItsCompilerReadsItAsSaved) {
    const CacheKey key = CacheKey("t").add_source(scratch.write("t.c", "const char *t = \"\xE9\";\n"));
    ask(key);
    EXPECT_EQ(ask(key).cache, CacheResult::hit);
    scratch.write("t.c", "const char *t = \"\xC3\xA9\";\n");
    EXPECT_EQ(ask(key).reason, "source changed");
    scratch.write("t.c", ";");
    ask(key);
    scratch.write("t.c", std::string("\xFF\xFE;\0", 4));
    EXPECT_THAT(ask(key).reason, HasSubstr("encoding"));
}

} // namespace
} // namespace hotkern::test
