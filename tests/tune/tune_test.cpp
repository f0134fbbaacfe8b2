#include "common/devices.hpp"

#include <hotkern/cache_folder.hpp>
#include <hotkern/trace.hpp>
#include <hotkern/trace/tune.hpp>

#include <cmath>
#include <numeric>
#include <thread>

namespace hotkern::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;
using testing::ThrowsMessage;

/// One program serves every candidate: the local sizes 1, 2, 4 and 8 each do what their digit of `plan` says.
constexpr const char *planned_kernels = R"(
KERNEL void act(GLOBAL_MEM float *y, int64_t offset, GLOBAL_MEM const float *x, int stride, int plan) {
    const int i = get_global_id(0), size = get_local_size(0);
    const int deed = plan >> (size == 1 ? 12 : size == 2 ? 8 : size == 4 ? 4 : 0) & 15;
    uint state = i + 1;
    for (int round = 0; round < (deed == 1 ? 400000 : 0); ++round)
        state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    GLOBAL_MEM float *own = y + offset + i * stride;
    if (deed == 7)
        *own = x[i];
    else if (deed != 3 && state != 0)
        *own = (*own + x[i]) * (deed == 2 && i == 5 ? 1.01f : deed == 5 ? 1.000001f : 1.0f);
    if (deed == 4 && i == 0)
        own[get_global_size(0) * stride] = 9;
    if (deed == 6 && i == 0)
        own[1] = 9;
})";

enum Deed { adds, is_slow, is_wrong, is_idle, overruns, rounds, spills, copies };

constexpr int plan_of(Deed one, Deed two, Deed four, Deed eight) {
    return one << 12 | two << 8 | four << 4 | eight;
}

std::vector<float> counted(std::size_t count, float first = 0) {
    std::vector<float> numbers(count);
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
}

/// In the space's order.
std::vector<std::string> outcomes_of(TuneResult result) {
    std::ranges::sort(result.trials, {}, [](const Trial &trial) { return trial.point.indices(); });
    std::vector<std::string> names;
    names.reserve(result.trials.size());
    for (const Trial &trial : result.trials)
        names.emplace_back(to_string(trial.outcome));
    return names;
}

class Tuning : public DeviceTest {
protected:
    /// Each test has results of its own.
    TunedKernel tuned(TuneOptions options = {}) const {
        options.key = [name = testing::UnitTest::GetInstance()->current_test_info()->name()] {
            return std::string(name);
        };
        return tune(context, text, "act", sizes, std::move(options));
    }

    const Source text = Source::portable(planned_kernels, "planned.hk");
    const Space sizes{{{"local_size", {1, 2, 4, 8}}}};
    const Launch sixteen{.global = 16};
    Array<float> y{queue, counted(16)}, ones{queue, std::vector<float>(16, 1)};
};
HOTKERN_TEST_ON_EVERY_DEVICE(Tuning);

TEST_P(Tuning, FindsTheQuickestRightCandidateAndActsOnce) {
    constexpr int plan = plan_of(is_slow, is_wrong, rounds, is_idle);
    const TunedKernel kernel = tuned();
    Event done;
    kernel(queue, {.global = 16, .signal = &done}, with_offset(y), ones, 1, plan);
    ASSERT_TRUE(done);
    EXPECT_THAT(y.to_host(queue), testing::Pointwise(testing::FloatNear(1e-4F), counted(16, 1)));
    const TuneResult result = kernel.results().at(0);
    EXPECT_EQ(to_string(result.best), "local_size=4");
    EXPECT_THAT(outcomes_of(result), ElementsAre("measured", "differs", "measured", "differs"));
    EXPECT_THAT(result.table(), testing::AllOf(HasSubstr("differs: 2"), HasSubstr("of 'y' is")));
    EXPECT_EQ(result.cache, CacheResult::miss);

    const TuneResult again = tuned().tune(queue, sixteen, with_offset(y), ones, 1, plan);
    EXPECT_EQ(again.cache, CacheResult::hit);
    EXPECT_EQ(again.new_trials, 0);
    EXPECT_EQ(again.json().substr(again.json().find("\"trials\"")),
              result.json().substr(result.json().find("\"trials\"")));
    EXPECT_THAT(CacheFolder().show(result.key).entry.tuned, HasSubstr("local_size=4 in "));
}

TEST_P(Tuning, KeepsStrayWritesFromTheUsersMemory) {
    Array<float> whole(queue, counted(32));
    const TunedKernel kernel = tuned();
    kernel(queue, sixteen, with_offset(whole.view({Slice{.step = 2}})), ones, 2,
           plan_of(is_slow, spills, overruns, adds));
    std::vector<float> expected = counted(32);
    for (std::size_t index = 0; index != 32; index += 2)
        ++expected[index];
    EXPECT_EQ(whole.to_host(queue), expected);
    EXPECT_THAT(outcomes_of(kernel.results().at(0)), ElementsAre("measured", "differs", "differs", "measured"));
    EXPECT_THAT(kernel.results()[0].json(), HasSubstr("writes past the end of 'y'"));
}

TEST_P(Tuning, LetsArgumentsThatShareMemoryShareItInTrials) {
    const auto doubles = [](const Queue &place, const Array<float> &out) {
        std::vector<float> numbers = out.to_host(place);
        for (float &number : numbers)
            number *= 2;
        out.write(place, numbers);
    };
    // In place, a copy changes nothing. So it passes only if it is given another `x` than `y`.
    const TunedKernel kernel = tuned({.reference = doubles});
    kernel(queue, sixteen, with_offset(y), y, 1, plan_of(is_wrong, copies, adds, is_idle));
    EXPECT_EQ(y.to_host(queue)[5], 10);
    EXPECT_THAT(outcomes_of(kernel.results().at(0)), ElementsAre("differs", "differs", "measured", "differs"));
}

TEST_P(Tuning, SeesThroughAnOutputThatHoldsTheResultAlready) {
    y.copy_from(queue, ones);
    const TuneResult result =
        tuned().tune(queue, sixteen, with_offset(y), ones, 1, plan_of(copies, is_idle, copies, copies));
    EXPECT_THAT(outcomes_of(result), ElementsAre("measured", "differs", "measured", "measured"));
    EXPECT_THAT(y.to_host(queue), Each(1));
}

TEST_P(Tuning, TakesNaNsAndInfinitiesForResults) {
    std::vector<float> numbers = counted(16);
    numbers[1] = NAN;
    numbers[2] = INFINITY;
    y.write(queue, numbers);
    const int plan = plan_of(adds, rounds, is_wrong, adds);
    EXPECT_THAT(outcomes_of(tuned().tune(queue, sixteen, with_offset(y), ones, 1, plan)),
                ElementsAre("measured", "measured", "differs", "measured"));
    EXPECT_THAT(outcomes_of(tuned({.tolerance = 0}).tune(queue, sixteen, with_offset(y), ones, 1, plan)),
                ElementsAre("measured", "differs", "differs", "measured"));
    EXPECT_THAT(outcomes_of(tuned({.tolerance = 0.1}).tune(queue, sixteen, with_offset(y), ones, 1, plan)),
                Each("measured"));
}

TEST_P(Tuning, RestoresWhatIsWrittenInPlaceWhenItIsStopped) {
    struct Stop {};
    TuneOptions options{.writes = [&] { return std::vector<AnyArray>{y}; }};
    options.progress = [](const TuneProgress &progress) {
        if (progress.trials == 2)
            throw Stop{};
    };
    EXPECT_THROW(tuned(options)(queue, sixteen, with_offset(y), ones, 1, 0), Stop);
    EXPECT_EQ(y.to_host(queue), counted(16));

    options.progress = {};
    const TunedKernel kernel = tuned(options);
    kernel(queue, sixteen, with_offset(y), ones, 1, 0);
    EXPECT_EQ(y.to_host(queue), counted(16, 1));
    EXPECT_EQ(kernel.results().at(0).new_trials, 2);
}

TEST_P(Tuning, GoesOnWithALargerBudget) {
    const auto new_trials = [&](const TuneOptions &options) {
        return tuned(options).tune(queue, sixteen, with_offset(y), ones, 1, 0).new_trials;
    };
    EXPECT_EQ(new_trials({.seconds = 1e-9}), 1);
    EXPECT_EQ(new_trials({.trials = 3}), 2);
    EXPECT_EQ(new_trials({.trials = 2}), 0);
    EXPECT_EQ(new_trials({.build = {.cache_mode = CacheMode::require}}), 0);
    EXPECT_EQ(new_trials({}), 1);
    EXPECT_EQ(new_trials({.trials = 1000}), 0);
    EXPECT_EQ(new_trials({.retune = true}), 4);
    EXPECT_THAT([&] { new_trials({.cold_cache = true, .build = {.cache_mode = CacheMode::require}}); },
                ThrowsMessage<BuildError>(HasSubstr("tuned act is not in the cache")));
}

TEST_P(Tuning, TunesOnceForEachMagnitudeAndStartsFromTheLast) {
    static int asked = 0;
    const auto count = [](const SpacePoint &, const auto &out) { return ++asked, Launch{.global = out.size()}; };
    const TunedKernel kernel = tune(context, text, "", sizes, {.sizes = count, .trials = 4});
    const auto call = [&](std::size_t size) {
        Array<float> out(queue, counted(size)), in(queue, std::vector<float>(size, 1));
        kernel(queue, with_offset(out), in, 1, plan_of(is_slow, is_slow, is_slow, adds));
        EXPECT_EQ(out.to_host(queue), counted(size, 1));
        return kernel.results().size();
    };
    EXPECT_EQ(call(0), 0);
    EXPECT_EQ(call(32), 1);
    EXPECT_EQ(call(40), 1);
    const int asked_before = asked;
    EXPECT_EQ(call(32), 1);
    EXPECT_EQ(asked, asked_before);
    EXPECT_EQ(call(8), 2);
    EXPECT_EQ(to_string(kernel.results()[1].trials.at(1).point), "local_size=8");
    // The best of its class does not divide this one.
    EXPECT_EQ(call(30), 3);
    EXPECT_THAT(outcomes_of(kernel.results()[2]), ElementsAre("measured", "measured", "not launched", "not launched"));
}

TEST_P(Tuning, FollowsWhatItsFunctionsCapture) {
    std::size_t count = 16;
    const TunedKernel kernel =
        tuned({.sizes = [&](const SpacePoint &) { return Launch{.global = count}; }, .trials = 1});
    for (const std::size_t next : {16, 8, 8}) {
        count = next;
        kernel(queue, with_offset(y), ones, 1, 0);
    }
    EXPECT_THAT(y.slice(7, 9).to_host(queue), ElementsAre(10, 9));
}

TEST_P(Tuning, TunesOnceForManyThreads) {
    const TunedKernel shared = tuned(), other = tuned();
    std::vector<std::thread> threads;
    threads.reserve(4);
    for (const TunedKernel *kernel : {&shared, &shared, &shared, &other})
        threads.emplace_back([&, kernel] {
            const Queue own(context);
            Array<float> out(own, counted(16)), in(own, std::vector<float>(16, 1));
            for (int call = 0; call != 20; ++call)
                (*kernel)(own, sixteen, with_offset(out), in, 1, 0);
            EXPECT_EQ(out.to_host(own), counted(16, 20));
        });
    for (std::thread &thread : threads)
        thread.join();
    ASSERT_THAT(shared.results(), SizeIs(1));
    EXPECT_EQ(shared.results()[0].new_trials + other.results().at(0).new_trials, 4);
}

TEST_P(Tuning, ForgetsTheFailuresOfAWrongCall) {
    const TunedKernel kernel = tuned();
    EXPECT_THAT([&] { kernel(queue, sixteen, with_offset(y), ones, 1, 0.5); },
                ThrowsMessage<ArgumentError>(testing::AllOf(HasSubstr("none of the 4"), HasSubstr("plan"))));
    kernel.prepare(queue, sixteen, with_offset(y), ones, 1, 0)();
    EXPECT_EQ(y.to_host(queue), counted(16, 1));
    EXPECT_THAT(outcomes_of(kernel.results().at(0)), Each("measured"));
    const TunedKernel misnamed =
        tune(context, text, "ate", Space({{"local_size", TemplateValue(std::vector<int>(40, 1)).as_list()}}));
    EXPECT_THAT([&] { misnamed(queue, sixteen); }, ThrowsMessage<ArgumentError>(HasSubstr("none of the 12")));
    EXPECT_THROW(tune(context, text, "act", Space({{"local_size", {-1}}})), ArgumentError);
    EXPECT_THROW(tune(context, text, "act", Space({{"N", {1}}}), {.build = {.defines = {"N"}}}), ArgumentError);
}

TEST_P(Tuning, MeasuresWithoutChangingTheArrays) {
    const Kernel kernel = tuned().kernel(sizes.first());
    const auto launch = [&](Deed deed) {
        return kernel.prepare(queue, {.global = 16, .local = 1}, with_offset(y), ones, 1, deed << 12);
    };
    const std::vector<Timing> timings = measure({launch(is_slow), launch(adds)}, {.seconds = 0.05});
    EXPECT_GT(timings.at(0).least, 3 * timings.at(1).least);
    EXPECT_GE(timings[1].runs, 3);
    EXPECT_GE(timings[1].milliseconds, timings[1].least);
    EXPECT_EQ(y.to_host(queue), counted(16));
}

TEST_P(Tuning, GivesATracedKernelItsPoint) {
    const auto add = kernel([](auto out, int amount, const SpacePoint &point) {
        out[global_id()] += static_cast<float>(amount + point["error"].as_integer());
    });
    const auto adding = tune(add, Space({{"error", {0, 1}}}));
    adding(queue, y, constant(3));
    adding(context, y, constant(3));
    adding.prepare(queue, {}, y, constant(3))();
    EXPECT_EQ(y.to_host(queue), counted(16, 9));
    EXPECT_THAT(outcomes_of(adding.results().at(0)), ElementsAre("measured", "differs"));

    // The same text as the first point's, so it is not compiled again.
    const auto plain = tune(kernel([](auto out) { out[global_id()] += 3.0F; }));
    plain(queue, y);
    EXPECT_EQ(y.to_host(queue), counted(16, 12));
    EXPECT_EQ(to_string(plain.results().at(0).trials.at(0).point), "local_size=None");
}

} // namespace
} // namespace hotkern::test
