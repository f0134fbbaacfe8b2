#include "cache/fixture.hpp"

namespace hotkern::test {
namespace {

class Bundles : public CacheFixture {
protected:
    Variables elsewhere(const std::string &bundles) const {
        return {{"HOTKERN_CACHE_DIR", scratch.path("elsewhere")}, {"HOTKERN_BUNDLES", bundles}};
    }

    std::string path = scratch.path("kernels.bundle");
};

TEST_F(Bundles, OneFromTheCacheServesAnotherFolderAndExplainsItsMisses) {
    get("a");
    get("b");
    CacheFolder().export_bundle().save(path);
    const Finished finished = client({"a", "b", "--counters=1"}, elsewhere(":" + path + ":"));
    EXPECT_THAT(finished.out, HasSubstr("hit\nhit\ndisk=0 bundle=2"));
    EXPECT_NE(::access(scratch.path("elsewhere").c_str(), F_OK), 0);
    EXPECT_THAT(client({"c"}, elsewhere(path)).out, HasSubstr("name changed from"));
}

TEST_F(Bundles, OneOfARunHoldsWhatItHitAndBuiltAndNoMore) {
    get("hit");
    get("unused");
    client({"hit", "built", "--bundle=" + path});
    EXPECT_EQ(Bundle::file(path).size(), 2);
    EXPECT_EQ(client({"hit", "built"}, elsewhere(path)).out, "hit\nhit\n");
}

TEST_F(Bundles, OneOfARunNeedsNoFolder) {
    client({"a", "--bundle=" + path}, {{"HOTKERN_CACHE", "read-only"}});
    EXPECT_EQ(client({"a"}, elsewhere(path)).out, "hit\n");
}

TEST_F(Bundles, BytesInMemoryServeTheProcess) {
    // A bundle in use stays so, hence a name that no other run of a test asks for.
    get(folder);
    const std::string bytes = CacheFolder().export_bundle().bytes();
    CacheFolder().clear();
    use_bundle(Bundle::from_bytes(bytes));
    EXPECT_EQ(get(folder, 1000, {.cache_mode = CacheMode::require}).cache, CacheResult::hit);
}

TEST_F(Bundles, ExportMergeAndImport) {
    const std::string a = get("a").key;
    const std::string b = get("b").key;
    get("c");
    const CacheFolder source;
    const Bundle merged = Bundle::merge({source.export_bundle({a.substr(0, 10)}), source.export_bundle({a, b})});
    EXPECT_EQ(merged.list().size(), 2);
    EXPECT_EQ(merged.show(b).binary, expected_bytes("b"));
    CacheFolder({.folder = scratch.path("elsewhere")}).import_bundle(merged);
    EXPECT_THAT(client({"a", "b", "c"}, elsewhere("")).out, testing::StartsWith("hit\nhit\nbuilding"));
}

TEST_F(Bundles, AnImportPastTheCapsWarns) {
    for (const char *name : {"a", "b", "c"})
        get(name);
    CacheFolder({.folder = scratch.path("elsewhere"), .max_entries = 2}).import_bundle(CacheFolder().export_bundle());
    EXPECT_THAT(logged, ElementsAre(HasSubstr("1 of the 3 entries")));
}

TEST_F(Bundles, AnExportWaitsForWhatAnotherProcessHasClaimed) {
    start_building({"a", "--build-ms=300"});
    release();
    EXPECT_EQ(CacheFolder().export_bundle().size(), 1);
}

TEST_F(Bundles, ADamagedOrMissingOneCostsABuildAndOneWarning) {
    get("a");
    const std::string good = CacheFolder().export_bundle().bytes();
    std::string flipped = good;
    flipped.back() ^= 1;
    for (const std::string &bad : {scratch.write("cut", good.substr(0, 300)), scratch.write("flipped", flipped),
                                   scratch.write("empty", ""), scratch.path("missing"), scratch.root()}) {
        Variables variables = elsewhere(bad);
        variables["HOTKERN_CACHE"] = "read-only";
        const Finished finished = client({"a", "b"}, variables);
        EXPECT_EQ(occurrences(finished.out, "miss"), 2) << bad;
        EXPECT_EQ(occurrences(finished.err, "warning"), 1) << finished.err;
    }
    EXPECT_EQ(client({"a"}, elsewhere(scratch.path("flipped") + ":" + scratch.write("good", good))).out, "hit\n");
    EXPECT_THAT(Bundle::from_bytes(flipped).verify().damaged, SizeIs(1));
    EXPECT_THAT(error_of([&] { CacheFolder().import_bundle(Bundle::from_bytes(flipped)); }), HasSubstr("damaged"));
    EXPECT_THAT(error_of([&] { Bundle::file(scratch.path("cut")); }), HasSubstr("cut short"));
}

TEST_F(Bundles, OneThatShrinksWhileInUseIsAMiss) {
    get("a");
    get("b");
    CacheFolder().export_bundle().save(path);
    settings.folder = scratch.path("elsewhere");
    settings.bundles = {path};
    restart();
    EXPECT_TRUE(hits("a"));
    write_bytes(path, "");
    EXPECT_FALSE(hits("b"));
    EXPECT_THAT(logged, ElementsAre(HasSubstr(path)));
}

using FolderInspection = CacheFixture;

TEST_F(FolderInspection, ListsShowsAndVerifies) {
    const CacheFolder inspected;
    EXPECT_EQ(inspected.stats().entries, 0);
    const std::string a = get("a").key;
    const std::string b = get("b").key;
    write_bytes(entry_path(b), read_bytes(entry_path(b)).substr(0, 500));

    EXPECT_EQ(inspected.stats().entries, 2);
    for (const CacheEntry &entry : inspected.list())
        EXPECT_EQ(entry.damaged, entry.key == b);
    const CacheEntryContent content = inspected.show(a.substr(0, 8));
    EXPECT_EQ(content.entry.name, "thing");
    EXPECT_EQ(content.inputs.at(0).value, "a");
    EXPECT_EQ(content.binary, expected_bytes("a"));
    EXPECT_THAT(error_of([&] { inspected.show(b); }), HasSubstr("cut short"));
    EXPECT_THAT(error_of([&] { inspected.show("../x"); }), HasSubstr("not a key"));
    EXPECT_THAT(error_of([&] { inspected.show(std::string(32, '0')); }), HasSubstr("no entry"));

    EXPECT_EQ(inspected.export_bundle().size(), 1);
    EXPECT_FALSE(inspected.verify().damaged.at(0).removed);
    EXPECT_EQ(inspected.verify(true).damaged.at(0).key, b);
    EXPECT_THAT(inspected.verify().damaged, IsEmpty());
}

} // namespace
} // namespace hotkern::test
