#include "cache/fixture.hpp"

#include <sys/stat.h>

namespace hotkern::test {
namespace {

class Storage : public CacheFixture {
protected:
    static constexpr int nobody = 65534;

    void expect_replaced(const std::string &path, const std::string &bytes, std::size_t size) {
        write_bytes(path, bytes);
        restart();
        const CachedBytes rebuilt = get("a", size);
        ASSERT_EQ(rebuilt.cache, CacheResult::miss);
        ASSERT_THAT(rebuilt.reason, HasSubstr("damaged"));
        restart();
        ASSERT_TRUE(hits("a", size));
    }

    void expect_one_warning(const Variables &variables, const char *naming, Words words = {}) {
        words.insert(words.end(), {"a", "b", "a"});
        const Finished finished = client(words, variables);
        EXPECT_EQ(occurrences(finished.out, "miss"), 2);
        EXPECT_EQ(occurrences(finished.out, "hit"), 1); // from memory
        EXPECT_EQ(occurrences(finished.err, "\n"), 1) << finished.err;
        EXPECT_THAT(finished.err, HasSubstr(naming));
    }

    /// Permissions do not bind root, so root hands the files to another user, whom the client becomes.
    Words as_plain_user() const {
        if (::geteuid() != 0)
            return {};
        EXPECT_EQ(run({"chown", "-R", std::to_string(nobody), scratch.root()}).status, 0);
        return {"--user=" + std::to_string(nobody)};
    }

    static unsigned permissions(const std::string &path) {
        struct stat status {};
        ::stat(path.c_str(), &status);
        return status.st_mode & 07777U;
    }
};

#define HOTKERN_NEEDS_ROOT()                                                                                           \
    if (::geteuid() != 0)                                                                                              \
    GTEST_SKIP() << "only root can act as several users"

TEST_F(Storage, AnEntryCutAtAnyLengthOrWithAFlippedBitIsReplaced) {
    const std::string path = entry_path(get("a", 20).key);
    const std::string good = read_bytes(path);
    for (std::size_t at = 0; at < good.size() && !HasFatalFailure(); ++at) {
        SCOPED_TRACE(at);
        expect_replaced(path, good.substr(0, at), 20);
        std::string flipped = good;
        flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
        expect_replaced(path, flipped, 20);
    }
    expect_replaced(path, good + "x", 20);
}

TEST_F(Storage, AnEntryUnderAnothersNameIsReplacedWithOneWarning) {
    const std::string other = read_bytes(entry_path(get("other").key));
    write_bytes(entry_path(get("a").key), other);
    write_bytes(entry_path(get("b").key), other);
    const Finished finished = client({"a", "b"});
    EXPECT_EQ(occurrences(finished.out, "miss: the stored entry was damaged: it belongs to another key"), 2);
    EXPECT_EQ(occurrences(finished.err, "warning"), 1);
    EXPECT_EQ(client({"a", "b"}).out, "hit\nhit\n");
}

TEST_F(Storage, APipeOrAFolderInAnEntrysPlaceIsAMiss) {
    const std::string pipe = entry_path(get("a").key);
    const std::string inner = entry_path(get("b").key);
    ASSERT_EQ(::unlink(pipe.c_str()) | ::mkfifo(pipe.c_str(), 0600), 0);
    ASSERT_EQ(::unlink(inner.c_str()) | ::mkdir(inner.c_str(), 0700), 0);
    EXPECT_EQ(occurrences(client({"a", "b"}).out, "miss"), 2);
    EXPECT_EQ(client({"a"}).out, "hit\n");
}

TEST_F(Storage, ARefusedEntryIsReplaced) {
    const CacheKey key = CacheKey("a").add("x", "1");
    const GetOrBuildOptions picky{.validator = [](std::string_view bytes) { return bytes == "new"; }};
    get_or_build(key, [] { return "old"; });
    const CachedBytes rebuilt = get_or_build(
        key, [] { return "new"; }, picky);
    EXPECT_EQ(rebuilt.bytes, "new");
    EXPECT_THAT(rebuilt.reason, HasSubstr("refused"));
    restart();
    EXPECT_EQ(get_or_build(
                  key, [] { return "unused"; }, picky)
                  .bytes,
              "new");
}

TEST_F(Storage, AFailedBuildStoresNothing) {
    EXPECT_THROW(get_or_build(CacheKey("a").add("x", "1"), []() -> std::string { throw BuildError("no"); }),
                 BuildError);
    EXPECT_THAT(files_under(folder), ElementsAre(HasSubstr("CACHEDIR.TAG")));
}

TEST_F(Storage, TheDefaultFolderIsInTheUsersCacheFolder) {
    client({"a"}, {{"HOTKERN_CACHE_DIR", {}}, {"XDG_CACHE_HOME", scratch.path("xdg")}, {"HOME", scratch.root()}});
    client({"a"}, {{"HOTKERN_CACHE_DIR", {}}, {"XDG_CACHE_HOME", "relative"}, {"HOME", scratch.root()}});
    for (const char *place : {"xdg/hotkern", ".cache/hotkern"})
        EXPECT_EQ(CacheFolder({.folder = scratch.path(place)}).stats().entries, 1) << place;
}

TEST_F(Storage, HomeIsUnsetOrMissing) {
    for (const std::optional<std::string> &home : {std::optional<std::string>(), {scratch.path("no home")}})
        expect_one_warning({{"HOTKERN_CACHE_DIR", {}}, {"XDG_CACHE_HOME", {}}, {"HOME", home}}, "HOTKERN_CACHE_DIR");
    EXPECT_THAT(files_under(scratch.root()), IsEmpty());
}

TEST_F(Storage, TheFolderIsAFileOrLiesInOne) {
    scratch.write("cache", "mine");
    expect_one_warning({}, "HOTKERN_CACHE_DIR");
    expect_one_warning({{"HOTKERN_CACHE_DIR", folder + "/inside"}}, "HOTKERN_CACHE_DIR");
    EXPECT_EQ(read_bytes(folder), "mine");
}

TEST_F(Storage, TheDiskIsFull) {
    expect_one_warning({{"CACHE_FAULT", "full"}}, "No space left");
    EXPECT_THAT(files_ending(".tmp"), IsEmpty());
    EXPECT_THAT(files_ending(".entry"), IsEmpty());
}

TEST_F(Storage, AnEntryIsPastTheLimitOnAFilesSize) {
    const Finished finished = finish(
        start_program({"sh", "-c", "ulimit -f 8 && exec \"$0\" a --size=100000", sibling_program("cache_client")}, {}));
    EXPECT_THAT(finished.err, HasSubstr("File too large"));
}

TEST_F(Storage, AProcessThatCannotStoreStopsWaitingForOthers) {
    start_building({"b"});
    const Variables full{{"CACHE_FAULT", "full"}, {"HOTKERN_CACHE_WAIT", "2s"}};
    EXPECT_THAT(client({"a", "b", "--counters=1"}, full).out, HasSubstr("waits=0"));
}

TEST_F(Storage, AFolderThatIsDeletedIsMadeAgain) {
    get("a");
    ASSERT_EQ(run({"rm", "-r", folder}).status, 0);
    get("b");
    EXPECT_EQ(client({"b"}).out, "hit\n");
    EXPECT_THAT(logged, IsEmpty());
}

TEST_F(Storage, AReadOnlyFolderGivesSilentHitsAndOneWarningForMisses) {
    get("filled");
    Words words = as_plain_user();
    ASSERT_EQ(run({"chmod", "-R", "a-w", folder}).status, 0);
    expect_one_warning({}, "Permission denied", words);
    words.push_back("filled");
    const Finished finished = client(words);
    EXPECT_EQ(finished.out + finished.err, "hit\n");
    run({"chmod", "-R", "u+w", folder});
}

TEST_F(Storage, TheFolderIsPrivate) {
    const std::string path = entry_path(get("a").key);
    EXPECT_EQ(permissions(folder), 0700);
    EXPECT_EQ(permissions(path), 0600);
}

TEST_F(Storage, AFolderThatAnyoneMayWriteToIsUsedOnlyIfDeclaredShared) {
    get("a");
    ::chmod(folder.c_str(), 01777);
    expect_one_warning({}, "HOTKERN_CACHE_SHARED");
    EXPECT_THAT(files_ending(".entry"), SizeIs(1));
    EXPECT_THAT(error_of([] { CacheFolder(); }), HasSubstr("anyone may write"));
    EXPECT_EQ(client({"a"}, {{"HOTKERN_CACHE_SHARED", "1"}}).out, "hit\n");
}

TEST_F(Storage, AnotherUsersFolderOrEntryIsUsedOnlyIfDeclaredShared) {
    HOTKERN_NEEDS_ROOT();
    const std::string path = entry_path(get("a").key);
    for (const std::string &foreign : {folder, path}) {
        ASSERT_EQ(::chown(foreign.c_str(), nobody, nobody), 0);
        EXPECT_EQ(client({"a"}, {{"HOTKERN_CACHE_SHARED", "1"}}).out, "hit\n");
        expect_one_warning({}, "another user");
        ASSERT_EQ(::chown(foreign.c_str(), 0, 0), 0);
    }
}

TEST_F(Storage, AFolderThatRootFilledServesOthers) {
    HOTKERN_NEEDS_ROOT();
    get("a");
    ASSERT_EQ(run({"chmod", "-R", "a+rX", scratch.root()}).status, 0);
    const Finished finished = client({"a", "--user=" + std::to_string(nobody)});
    EXPECT_EQ(finished.out + finished.err, "hit\n");
}

TEST_F(Storage, AGroupSharesAFolderWhateverItsUmask) {
    HOTKERN_NEEDS_ROOT();
    ASSERT_EQ(::chmod(scratch.root().c_str(), 0755) | ::mkdir(folder.c_str(), 0), 0);
    ASSERT_EQ(::chown(folder.c_str(), 0, 50000) | ::chmod(folder.c_str(), 0770), 0);
    const Variables shared{{"HOTKERN_CACHE_SHARED", "1"}, {"HOTKERN_CACHE_MAX_ENTRIES", "2"}};
    const mode_t umask_before = ::umask(077);
    const Finished first = client({"a", "b", "--user=50001", "--group=50000"}, shared);
    const Finished second = client({"a", "c", "d", "--user=50002", "--group=50000"}, shared);
    ::umask(umask_before);
    EXPECT_THAT(second.out, testing::StartsWith("hit\n"));
    EXPECT_EQ(first.err + second.err, "");
    EXPECT_THAT(files_ending(".entry"), SizeIs(2)); // one evicted the other's
    EXPECT_EQ(permissions(files_ending(".entry")[0]), 0660);
}

} // namespace
} // namespace hotkern::test
