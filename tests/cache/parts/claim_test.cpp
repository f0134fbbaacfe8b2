#include "cache/bundle.hpp"
#include "cache/cache.hpp"
#include "cache/memory_store.hpp"
#include "common/files.hpp"

#include <gmock/gmock.h>

#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace hotkern::cache {
namespace {

class Claims : public testing::Test {
protected:
    /// Shares only the folder with `cache`.
    std::shared_ptr<Cache> another() const { return std::make_shared<Cache>(settings); }

    static bool becomes_awaited(const Claim &claim) {
        for (int round = 0; round < 6000 && !claim.is_awaited(); ++round)
            ::usleep(5000);
        return claim.is_awaited();
    }

    test::Scratch scratch;
    CacheSettings settings{.folder = scratch.path("cache")};
    std::shared_ptr<Cache> cache = Cache::open(settings);
    Key key{{{"source", "text"}}, {{"architecture", "sm_90"}}, {{"compiler", "13.0"}}, "k.cu"};
};

TEST_F(Claims, AHolderSeesAThreadThatWaitsAndMayPublishFromAnother) {
    for (const std::shared_ptr<Cache> &waiters_cache : {cache, another()}) {
        key.inputs[0].value += '+';
        const std::unique_ptr<Claim> claim = cache->obtain(key, nullptr).claim;
        EXPECT_FALSE(claim->is_awaited());
        std::thread waiter([&] { EXPECT_EQ(waiters_cache->obtain(key, nullptr).claim, nullptr); });
        EXPECT_TRUE(becomes_awaited(*claim));
        std::thread([&] { claim->publish("result", 1); }).join();
        waiter.join();
    }
}

TEST_F(Claims, AHolderSeesAProcessThatWaitsAndAForkedCopyOfTheClaimFreesNothing) {
    std::unique_ptr<Claim> claim = cache->obtain(key, nullptr).claim;
    const pid_t child = ::fork();
    if (child == 0) {
        ::alarm(60);
        claim.reset();
        ::_exit(cache->obtain(key, nullptr).found ? 0 : 1);
    }
    EXPECT_TRUE(becomes_awaited(*claim));
    claim->publish("result", 1);
    int status = -1;
    ::waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
}

TEST_F(Claims, AnImprovedEntryReplacesTheFirst) {
    cache->obtain(key, nullptr).claim->publish("first", 1);
    cache->improve(key, "fuller", 1);
    EXPECT_EQ(cache->find(key.id(), nullptr)->payload, "fuller");
    EXPECT_EQ(another()->find(key.id(), nullptr)->payload, "fuller");
}

TEST_F(Claims, ABundleServesAMachineWithoutTheCompiler) {
    BundleWriter writer;
    writer.add(encode_entry(key, "cubin", 1, 0));
    settings.bundles = {scratch.write("bundle", writer.finish())};
    KeyId id{key.id().inputs, key.id().target, {}};
    EXPECT_EQ(another()->find(id, nullptr), nullptr);
    EXPECT_EQ(another()->find_for_any_compiler(id, nullptr)->id, key.id());
    id.target.low ^= 1U;
    EXPECT_EQ(another()->find_for_any_compiler(id, nullptr), nullptr);
}

TEST_F(Claims, ManifestsAreKeptOnDiskOrElseInMemory) {
    cache->write_manifest({1, 2}, "first");
    cache->write_manifest({1, 2}, "second");
    EXPECT_EQ(another()->read_manifest({1, 2}), "second");
    settings.mode = CacheMode::read_only;
    const std::shared_ptr<Cache> reader = another();
    reader->write_manifest({1, 2}, "third");
    EXPECT_EQ(reader->read_manifest({1, 2}), "third");
    EXPECT_EQ(cache->read_manifest({1, 2}), "second");
}

TEST(Memory, KeepsTheMostRecentlyUsedWithinItsCapacity) {
    MemoryStore memory;
    const FoundPointer found = std::make_shared<Found>(Found{std::string(MemoryStore::capacity / 4, 'x'), {}});
    for (std::uint64_t index = 0; index < 10; ++index) {
        memory.put({1, {0, index}}, {found, nullptr});
        EXPECT_TRUE(memory.get({1, {0, 0}}).found);
    }
    EXPECT_EQ(found.use_count(), 1 + 3);
    EXPECT_TRUE(memory.get({1, {0, 9}}).found);
    memory.forget(1);
    EXPECT_EQ(found.use_count(), 1);
}

} // namespace
} // namespace hotkern::cache
