#include "cache/fixture.hpp"

#include <hotkern/artifact.hpp>

namespace hotkern::test {
namespace {

class CacheCommand : public CacheFixture {
protected:
    void SetUp() override {
        if (::access(sibling_program("hotkern").c_str(), X_OK) != 0)
            GTEST_SKIP() << "the command is not built";
    }

    Finished attempt(Words words, const Variables &variables = {}) {
        words.insert(words.begin(), sibling_program("hotkern"));
        return start_program(words, variables).wait();
    }

    std::string output(const Words &words, const Variables &variables = {}) {
        const Finished finished = attempt(words, variables);
        EXPECT_EQ(finished.status, 0) << finished.err;
        return finished.out;
    }

    Variables elsewhere(Variables variables = {}) const {
        variables.emplace("HOTKERN_CACHE_DIR", scratch.path("elsewhere"));
        return variables;
    }

    std::string bundle = scratch.path("kernels.bundle");
};

TEST_F(CacheCommand, AnEmptyCacheIsNoErrorAndIsNotMade) {
    EXPECT_THAT(output({"cache", "stats", "--json"}), HasSubstr(R"("entries":0,"bytes":0)"));
    EXPECT_EQ(output({"cache", "list", "--json"}), "");
    for (const char *command : {"verify", "prune", "clear"})
        EXPECT_THAT(output({"cache", command}), HasSubstr("0 entries"));
    EXPECT_NE(::access(folder.c_str(), F_OK), 0);
}

TEST_F(CacheCommand, ListsVerifiesPrunesAndClears) {
    const std::string a = get("a").key;
    for (const char *name : {"b", "c", "d", "e"})
        get(name);
    EXPECT_THAT(output({"cache", "stats"}), HasSubstr("5 of at most 20000"));
    EXPECT_EQ(occurrences(output({"cache", "list"}), "thing\n"), 5);
    EXPECT_EQ(output({"cache", "show", a.substr(0, 8), "--binary"}), expected_bytes("a"));

    write_bytes(entry_path(a), "");
    const Finished verified = attempt({"cache", "verify"});
    EXPECT_EQ(verified.status, 1);
    EXPECT_THAT(verified.out, HasSubstr(a + ": it is empty"));
    EXPECT_THAT(output({"--json", "cache", "verify", "--remove"}), HasSubstr(R"("removed":true)"));

    EXPECT_THAT(output({"cache", "prune", "--max-age", "7d", "--max-size", "1M"}), HasSubstr("removed 0 entries"));
    EXPECT_THAT(output({"cache", "prune", "--max-entries", "3"}), HasSubstr("removed 1 entry"));
    EXPECT_THAT(output({"cache", "prune", "--max-size", "3K"}), HasSubstr("removed 1 entry"));
    EXPECT_THAT(output({"cache", "clear", "--json"}), HasSubstr(R"("removed_entries":2)"));
}

TEST_F(CacheCommand, WrongUsageAndFailuresHaveTheirOwnStatus) {
    get("a");
    for (const Words &words : {Words{"cache"},
                               {"cache", "show"},
                               {"cache", "show", "saxpy.cl"},
                               {"cache", "export", bundle, "saxpy.cl"},
                               {"cache", "show", "ab", "--log", "--source"},
                               {"cache", "prune", "--max-size", "lots"},
                               {"cache", "prune", "--max-entries", "0"},
                               {"cache", "export", bundle, "--target", "sm_90"},
                               {"cache", "export", bundle, "-D", "A"},
                               {"cache", "export", bundle, "--compile", "a.cu"}})
        EXPECT_EQ(attempt(words).status, 2) << words.back();
    for (const Words &words : {Words{"cache", "show", "abcd"},
                               {"cache", "import", scratch.path("none")},
                               {"cache", "import", scratch.write("text", "not a bundle")},
                               {"cache", "export", scratch.root()},
                               {"cache", "export", scratch.path("no/folder")}}) {
        const Finished finished = attempt(words);
        EXPECT_EQ(finished.status, 1) << words.back();
        EXPECT_THAT(finished.err, HasSubstr(words.back()));
        EXPECT_EQ(finished.out, "");
    }
    EXPECT_THAT(attempt({"cache", "show", "abcd", "--json"}).out,
                testing::AllOf(testing::StartsWith(R"({"error":")"), HasSubstr("no entry with the key abcd")));
}

TEST_F(CacheCommand, AnExportReplacesNothingButABundle) {
    const std::string text = "__global__ void k() {}\n";
    const std::string source = scratch.write("k.cu", text);
    for (const Words &words :
         {Words{"cache", "export", source}, {"cache", "export", "--target", "sm_90", "--compile", source, source}}) {
        EXPECT_EQ(attempt(words).status, 2);
        EXPECT_EQ(read_bytes(source), text);
    }
    get("a");
    for (const char *old : {"", "HKBUNDL, cut off"})
        EXPECT_THAT(output({"cache", "export", scratch.write("old", old)}), HasSubstr("wrote 1 entry"));
}

TEST_F(CacheCommand, NothingDoesNotReplaceAGoodBundle) {
    const Bundle empty = CacheFolder().export_bundle();
    get("a");
    output({"cache", "export", bundle});
    const std::string before = read_bytes(bundle);
    const Finished finished = attempt({"cache", "export", bundle}, elsewhere());
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, HasSubstr("no cache in " + scratch.path("elsewhere")));
    EXPECT_THAT(error_of([&] { empty.save(bundle); }), HasSubstr("has no entries"));
    EXPECT_EQ(read_bytes(bundle), before);
    EXPECT_THAT(error_of([&] { Bundle::file(bundle).save(scratch.write("k.cu", "mine")); }), HasSubstr("not a bundle"));
}

TEST_F(CacheCommand, ATildeInASettingIsTheHomeFolder) {
    const Variables home{{"HOME", scratch.root()}, {"HOTKERN_CACHE_DIR", "~/tilde"}};
    client({"a"}, home);
    EXPECT_THAT(files_under(scratch.path("tilde")), Not(IsEmpty()));
    output({"cache", "export", "~/kernels.bundle"}, home);
    EXPECT_THAT(output({"cache", "verify", "--bundle", "~/kernels.bundle"}, home), HasSubstr("1 entry"));
    EXPECT_EQ(client({"a"}, {{"HOME", scratch.root()}, {"HOTKERN_BUNDLES", bundle + "x:~/kernels.bundle"}}).out,
              "hit\n");
}

TEST_F(CacheCommand, KeptInputsThatTheUserEditedStay) {
    const std::string file = scratch.write("k.cl", "#include <value.h>\nkernel void k(global int *x) { *x = V; }\n");
    scratch.write("include/value.h", "#define V 7\n");
    const auto kept_sources = [&] {
        output({"build", file, "-I~/include", "--keep=~/kept"},
               {{"HOME", scratch.root()}, {"POCL_CACHE_DIR", scratch.path("pocl")}});
        Words files = files_under(scratch.path("kept"));
        std::erase_if(files, [](const std::string &path) { return !path.ends_with("source.cl"); });
        return files;
    };
    const std::string first = kept_sources().at(0);
    EXPECT_THAT(kept_sources(), ElementsAre(first));
    write_bytes(first, "an experiment");
    EXPECT_THAT(kept_sources(), SizeIs(2));
    EXPECT_EQ(read_bytes(first), "an experiment");
}

TEST_F(CacheCommand, AProgramIsShownExportedAndImportedAndItsMissExplained) {
    scratch.write("value.h", "#define VALUE 7\n");
    const std::string file = scratch.write(
        "fill.cl", "#include \"value.h\"\n#warning careful\nkernel void fill(global int *x) { *x = VALUE * N; }\n");
    const Variables driver{{"POCL_CACHE_DIR", scratch.path("pocl")}, {"CUDA_CACHE_DISABLE", "1"}};
    output({"build", file, "-DN=2"}, driver);
    const std::string key = CacheFolder().list().at(0).key;
    EXPECT_THAT(output({"cache", "show", key}),
                testing::AllOf(HasSubstr("fill.cl"), HasSubstr("value.h"), testing::ContainsRegex("define N +2")));
    EXPECT_THAT(output({"cache", "show", key, "--source"}), HasSubstr("VALUE * N"));
    EXPECT_THAT(output({"cache", "show", key, "--log"}), HasSubstr("careful"));
    EXPECT_THAT(output({"cache", "show", key, "--json"}), HasSubstr(R"("kernels":["fill"])"));

    output({"cache", "export", bundle});
    EXPECT_THAT(output({"cache", "list", "--bundle", bundle}), HasSubstr(key));
    EXPECT_THAT(output({"cache", "verify", "--bundle", bundle}), HasSubstr("1 entry: 0 damaged"));
    Variables required = elsewhere(driver);
    required["HOTKERN_CACHE"] = "require";
    required["HOTKERN_BUNDLES"] = bundle;
    const Words launch{"run", file, "-DN=2", "--global", "1", "--print", "0", "--json", "i32:1"};
    EXPECT_THAT(output(launch, required), HasSubstr(R"("printed":[[14]])"));
    EXPECT_THAT(attempt({"build", file, "-DN=3"}, required).err, HasSubstr("define N changed from '2' to '3'"));

    output({"cache", "import", bundle}, elsewhere());
    required.erase("HOTKERN_BUNDLES");
    EXPECT_THAT(output(launch, required), HasSubstr(R"("printed":[[14]])"));
    scratch.write("value.h", "#define VALUE 8\n");
    Variables own_cache = required;
    own_cache["HOTKERN_CACHE_DIR"] = folder;
    EXPECT_THAT(attempt({"build", file, "-DN=2"}, own_cache).err, HasSubstr("value.h changed"));
}

TEST_F(CacheCommand, ABundleCompiledAheadServesAMachineWithoutNvrtc) {
    try {
        compile(Source::cuda("__global__ void other() {}"), {.target = "sm_80"});
    } catch (const Error &error) {
        GTEST_SKIP() << error.what();
    }
    scratch.write("value.h", "#define VALUE 7\n");
    const std::string file = scratch.write(
        "fill.cu", "#include <cstdint>\n#include \"value.h\"\n__global__ void fill(int *x) { *x = VALUE * N; }\n");
    for (const char *mode : {"on", "off"})
        EXPECT_THAT(
            output({"cache", "export", bundle, "--compile", file, "--target", "sm_80,sm_90", "-DN=2", "-j", "2"},
                   {{"HOTKERN_CACHE", mode}}),
            HasSubstr("wrote 2 entries"));

    const Variables bare = elsewhere({{"HOTKERN_NVRTC", "none"}, {"HOTKERN_BUNDLES", bundle}});
    EXPECT_EQ(occurrences(output({"build", file, "--target", "sm_80,sm_90", "-DN=2"}, bare), "hit in"), 2);
    EXPECT_THAT(attempt({"build", file, "--target", "sm_86", "-DN=2"}, bare).err, HasSubstr("no bundle has it"));
    EXPECT_THAT(attempt({"build", file, "--target", "sm_90", "-DN=3"}, bare).err, HasSubstr("no bundle has it"));

    // Too large for the cache in memory, and the folder is unusable.
    const std::string large = scratch.write(
        "large.cu", "__device__ char table[5 << 20] = {1};\n__global__ void k(char *x) { *x = table[*x]; }\n");
    output({"cache", "export", bundle, "--compile", large, "--target", "sm_90"}, {{"HOTKERN_CACHE_DIR", large}});
    EXPECT_THAT(output({"build", large, "--target", "sm_90"}, bare), HasSubstr("hit in"));

    const std::string timed = scratch.write("timed.cu", "__global__ void k(char *x) { *x = __TIME__[0]; }\n");
    EXPECT_THAT(attempt({"cache", "export", bundle, "--compile", timed, "--target", "sm_90"}).err,
                HasSubstr("cannot go into a bundle"));
}

} // namespace
} // namespace hotkern::test
