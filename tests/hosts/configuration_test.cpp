#include "background/sources.hpp"
#include "common/devices.hpp"
#include "common/files.hpp"
#include "common/messages.hpp"

#include <hotkern/async.hpp>
#include <hotkern/bundle.hpp>
#include <hotkern/cache.hpp>
#include <hotkern/cache_folder.hpp>

namespace hotkern::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

/// A library with a cache folder and a log of its own.
class Library {
public:
    explicit Library(CacheMode mode = CacheMode::on)
        : configuration(CacheSettings{.folder = scratch.path("cache"), .mode = mode}) {
        configuration.set_log_function([heard = heard_](LogLevel, std::string_view message) {
            const std::lock_guard lock(heard->mutex);
            heard->lines.emplace_back(message);
        });
    }

    std::vector<std::string> lines() const {
        const std::lock_guard lock(heard_->mutex);
        return heard_->lines;
    }

    std::size_t entries() const { return CacheFolder(configuration.cache_settings()).stats().entries; }

    const Scratch scratch;
    const Configuration configuration;

private:
    struct Heard {
        std::mutex mutex;
        std::vector<std::string> lines;
    };
    std::shared_ptr<Heard> heard_ = std::make_shared<Heard>();
};

CachedBytes cached_word(const Configuration &configuration, const std::string &word) {
    return get_or_build(CacheKey(word).add("word", word), [&] { return word; }, {.configuration = configuration});
}

TEST(Configurations, KeepEntriesAndMessagesApart) {
    use_private_cache();
    const CacheSettings before = cache_settings();
    const CapturedLog process(LogLevel::warn);
    const Library chatty, quiet;
    chatty.configuration.set_log_level(LogLevel::info);

    EXPECT_EQ(cached_word(chatty.configuration, "both").cache, CacheResult::miss);
    EXPECT_EQ(cached_word(quiet.configuration, "both").cache, CacheResult::miss);
    EXPECT_EQ(cached_word(quiet.configuration, "one").cache, CacheResult::miss);
    EXPECT_EQ(cached_word({}, "one").cache, CacheResult::miss);
    EXPECT_EQ(cached_word(chatty.configuration, "both").cache, CacheResult::hit);

    EXPECT_THAT(chatty.lines(), ElementsAre(mentions("both is not in the cache")));
    EXPECT_THAT(quiet.lines(), IsEmpty());
    EXPECT_THAT(process.lines(), IsEmpty());
    EXPECT_EQ(chatty.entries(), 1U);
    EXPECT_EQ(quiet.entries(), 2U);
    EXPECT_EQ(chatty.configuration.bundle_of_this_run().size(), 1U);
    EXPECT_EQ(quiet.configuration.bundle_of_this_run().size(), 2U);
    EXPECT_EQ(cache_settings(), before);
}

TEST(Configurations, ABundleServesOnlyTheOneThatUsesIt) {
    use_private_cache();
    const Library maker, user(CacheMode::require), stranger(CacheMode::require);
    cached_word(maker.configuration, "shipped");
    user.configuration.use_bundle(maker.configuration.bundle_of_this_run());

    EXPECT_EQ(cached_word(user.configuration, "shipped").bytes, "shipped");
    EXPECT_EQ(user.configuration.bundle_of_this_run().size(), 1U);
    EXPECT_THROW(cached_word(stranger.configuration, "shipped"), BuildError);
    EXPECT_EQ(cached_word({}, "shipped").cache, CacheResult::miss);
}

TEST(Configurations, EachHearsAWarningAndOneWithNoFunctionTellsTheProcess) {
    use_private_cache();
    const CapturedLog process;
    const CacheSettings settings{.folder = use_private_cache(), .remote = "nonsense"};
    for (int each = 0; each != 2; ++each)
        cached_word(Configuration(settings), "word");
    EXPECT_THAT(process.lines(), ElementsAre(mentions("HOTKERN_REMOTE"), mentions("HOTKERN_REMOTE")));
    EXPECT_THAT(refusal<Error>([] { Configuration(CacheSettings{.wait_seconds = -1}); }), mentions("negative"));
}

class ConfiguredContext : public DeviceTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(ConfiguredContext);

TEST_P(ConfiguredContext, HoldsForAllThatIsBuiltOnIt) {
    const CapturedLog process(LogLevel::info);
    const Library library, other(CacheMode::require);
    const Context own = context.with(library.configuration);
    const Source source = giving(language_of(device), 5, "#warning heed this\n");

    const Program program = build_async(own, source).get();
    EXPECT_EQ(value_given_by(program, queue), 5) << "it runs on the host's queue";
    EXPECT_THAT(library.lines(), Contains(mentions("heed this")));
    EXPECT_EQ(library.entries(), 1U);
    EXPECT_THROW(Program(own, source, {.configuration = other.configuration}), BuildError);

    const Queue own_queue{own};
    const Array<int> square{own_queue, Shape{64, 64}}, turned{own_queue, Shape{64, 64}};
    turned.copy_from(own_queue, square.transpose());
    own_queue.finish();
    EXPECT_EQ(library.entries(), 2U) << "the copy kernel is the library's too";
    EXPECT_THAT(process.lines(), IsEmpty());
    flush_cache();
}

} // namespace
} // namespace hotkern::test
