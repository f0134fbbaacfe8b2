// Contexts of several devices, and objects of different contexts.

#include "common/files.hpp"
#include "fixture.hpp"
#include "host.hpp"

#include <algorithm>

namespace hotkern::test {
namespace {

class Contexts : public ConformanceTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(Contexts);

TEST_P(Contexts, BadRequestsThrowTheDocumentedClass) {
    const Scratch scratch;
    const Source absent = Source::file(scratch.path("absent"), language_of(device));
    EXPECT_THAT(refusal<BuildError>([&] { Program(context, absent); }), mentions(absent.name()));
    EXPECT_THAT(refusal<BuildError>([&] { Program(context, source(""), {.target = "hopper"}); }), mentions("hopper"));
    EXPECT_THAT(refusal([&] { Program(context, source(""), {.structs = {nullptr}}); }), mentions("null"));
    EXPECT_THAT(refusal([] { Context{std::function<bool(const DeviceInfo &)>()}; }), mentions("filter"));
}

// Where the machine has no twin of the device, this lists the device twice.
TEST_P(Contexts, IdenticalDevicesShareOneCompile) {
    const Context both{std::vector{first_twin(), device}};
    const Scratch scratch;
    const CapturedLog log{LogLevel::info};
    const Program program{both,
                          source("__kernel void set_all(__global int *out, int value) { *out = value; }"),
                          {.cache_folder = scratch.root()}};
    EXPECT_THAT(log.lines(), testing::SizeIs(1)) << "each miss gives a line";
    EXPECT_EQ(program.report(0).cache, CacheResult::miss);
    EXPECT_EQ(program.report(1).key, program.report(0).key);
    for (const std::size_t index : {0, 1}) {
        const Queue its{both, {.device = index}};
        EXPECT_EQ(its.device_index(), index);
        EXPECT_EQ(its.device().info().id, both.device(index).info().id);
        Array<int> out{its, 1};
        program.kernel("set_all")(its, one, out, index + 5);
        EXPECT_THAT(out.to_host(its), ElementsAre(index + 5));
    }
    flush_cache();
    EXPECT_EQ(std::ranges::count_if(files_under(scratch.root()), [](auto &file) { return file.ends_with(".entry"); }),
              1);
}

TEST_P(Contexts, ThreeItemsGoOverFourDevices) {
    const Context four{std::vector{device, first_twin(), device, first_twin()}};
    const Kernel set_slowly = Program(four, source(basic_kernels)).kernel("set_slowly");
    std::vector<Array<int>> parts;
    std::vector<Event> events(5);
    for (std::size_t index = 0; index != 4; ++index) {
        const Queue its{four, {.device = index}};
        const std::size_t count = index == 2 ? 0 : 1;
        set_slowly(its, items(count, events[index], &events[index + 1]), parts.emplace_back(its, count), index,
                   index == 1 ? slow_rounds() : 1);
    }
    events[4].wait();
    Ints gathered;
    for (std::size_t index = 0; index != 4; ++index) {
        EXPECT_TRUE(events[index + 1] && events[index + 1].done());
        for (const int item : parts[index].to_host(Queue(four, {.device = index})))
            gathered.push_back(item);
    }
    EXPECT_THAT(gathered, ElementsAre(0, 1, 3));
}

TEST_P(Contexts, ALaunchWaitsForAnEventOfAnyOtherDevice) {
    for (const std::string &id : device_ids()) {
        SCOPED_TRACE(id);
        const Queue &far = distant_queue(id);
        const Language language = language_of(far.device());
        Array<int> there{far, 1};
        Event written;
        Event followed;
        Program(far.context(), Source::text(respell(basic_kernels, language), language))
            .kernel("set_slowly")(far, items(1, {}, &written), there, 1, 3'000'000);
        basic("idle")(queue, items(1, written, &followed));
        followed.wait();
        EXPECT_TRUE(written.done());
    }
}

TEST_P(Contexts, ObjectsOfAnotherContextAreRefused) {
    const auto host = Host::with_own_queue(device);
    const Queue foreign{Context::adopt(info.api, host->context)};
    EXPECT_THAT(refusal([&] { basic("idle")(foreign, one); }), mentions("idle", "context"));
    EXPECT_THAT(refusal([&] { basic("set_all")(queue, one, Array<int>{foreign, 1}, 1); }), mentions("out", "context"));
}

TEST_P(Contexts, ADeviceIndexPastTheEndIsRefused) {
    EXPECT_THAT(refusal([&] { Queue(context, {.device = 3}); }), mentions(3, 1));
    EXPECT_THAT(refusal([&] { context.device(3); }), mentions(3, 1));
    EXPECT_THAT(refusal([&] { basic("idle").signature(3); }), mentions(3, 1));
}

} // namespace
} // namespace hotkern::test
