#include "opencl/fixture.hpp"

#include <numeric>
#include <thread>

namespace hotkern::backend::opencl {
namespace {

using testing::Each;

const char *const launch_kernels = R"(
    __kernel void add(__global int *out, int slot, int amount) { out[slot] += amount; }
    typedef struct { char tag; long wide; } pair;
    __kernel void mixed(__global int *out, __global int *absent, pair p, int4 v, __local int *dynamic) {
        __local int fixed[100];
        const size_t mine = get_local_id(0);
        dynamic[mine] = fixed[mine] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(1) * 2 + mine] = dynamic[1 - mine] + fixed[1 - mine] + (absent == 0) + (p.wide >> 32) + v.w;
    }
    __kernel __attribute__((reqd_work_group_size(4, 2, 1))) void shaped(void) {}
)";

std::unique_ptr<Function> launchable(const Rig &rig, std::string_view name) {
    static auto &programs = *new std::map<Device *, Built>;
    Built &built = programs[rig.device.get()];
    if (!built.module)
        built = rig.build(request_of(launch_kernels));
    return built.module->function(entry_of(built.artifact, name));
}

void launch_add(Function &add, Queue &queue, Memory &out, int slot, int amount, const Sync &sync = {}) {
    void *values[] = {&out.native, &slot, &amount};
    add.launch(queue, {}, values, sync);
}

/// An event that the test completes by hand.
struct Gate {
    explicit Gate(const Rig &rig)
        : handle(create("make a user event", HOST_CL(clCreateUserEvent), rig.context())),
          event(rig.device->adopt_event(to_native(handle.get()))), list{event.get()} {}

    void set(cl_int status) const { check(HOST_CL(clSetUserEventStatus)(handle.get(), status), "set a user event"); }

    Owned<cl_event> handle;
    std::shared_ptr<Event> event;
    Event *list[1];
};

DEVICE_TEST(Launch, EveryKindOfArgumentArrives) {
    const auto out = rig.upload({0, 0, 0, 0});
    Native absent = 0;
    struct {
        char tag = 0;
        std::int64_t wide = std::int64_t{100} << 32;
    } pair;
    alignas(16) int vector[4] = {0, 0, 0, 1000};
    std::uint64_t local_bytes = 8;
    void *values[] = {&out->native, &absent, &pair, vector, &local_bytes};
    launchable(rig, "mixed")
        ->launch(*rig.queue, {.rank = 2, .groups = {1, 2, 1}, .local = {2, 1, 1}, .offset = {10}}, values, {});
    EXPECT_THAT(rig.download(*out, 4), ElementsAre(1123, 1121, 1123, 1121));
}

DEVICE_TEST(Launch, LimitsAreTheKernelsOwn) {
    const KernelLimits mixed = launchable(rig, "mixed")->limits;
    if (!rig.is_pocl() || !rig.info().driver.starts_with("5.")) { // PoCL 5 always says 0
        EXPECT_GE(mixed.local_memory, 400U);
    }
    EXPECT_GE(mixed.max_local_size, 2U);
    EXPECT_THAT(mixed.required_local_size, Each(0));
    const auto shaped = launchable(rig, "shaped");
    EXPECT_THAT(shaped->limits.required_local_size, ElementsAre(4, 2, 1));
    EXPECT_THAT(MESSAGE_OF(DeviceError, shaped->launch(*rig.queue, {}, nullptr, {})),
                HasSubstr("cannot launch shaped"));
}

DEVICE_TEST(Launch, EightThreadsKeepTheirOwnArguments) {
    const auto add = launchable(rig, "add");
    std::vector<std::thread> threads;
    threads.reserve(8);
    for (int id = 0; id < 8; ++id)
        threads.emplace_back([&, id] {
            const Rig own(rig.device);
            const auto out = own.upload(std::vector<int>(8));
            for (int round = 0; round < 200; ++round)
                launch_add(*add, *own.queue, *out, id, id + 1);
            std::vector<int> expected(8);
            expected[id] = 200 * (id + 1);
            EXPECT_EQ(own.download(*out, 8), expected);
        });
    for (std::thread &thread : threads)
        thread.join();
}

DEVICE_TEST(Launch, ALentKernelIsTheHostsOwn) {
    const auto add = launchable(rig, "add");
    auto lent = from_native<cl_kernel>(add->lend());
    const auto out = rig.upload({0, 0});
    const int one = 1;
    const std::size_t size = 1;
    cl.SetKernelArg(lent, 0, sizeof(void *), &out->native);
    cl.SetKernelArg(lent, 1, sizeof one, &one);
    cl.SetKernelArg(lent, 2, sizeof one, &one);
    launch_add(*add, *rig.queue, *out, 0, 7);
    ASSERT_EQ(cl.EnqueueNDRangeKernel(from_native<cl_command_queue>(rig.queue->native), lent, 1, nullptr, &size, &size,
                                      0, nullptr, nullptr),
              CL_SUCCESS);
    EXPECT_THAT(rig.download(*out, 2), ElementsAre(7, 1));
}

DEVICE_TEST(Events, OrderWorkAcrossUnflushedQueues) {
    const auto add = launchable(rig, "add");
    const auto out = rig.upload({0});
    const auto other = rig.device->make_queue(false);
    const Gate gate(rig);
    other->mark({.wait = gate.list});
    std::vector<std::shared_ptr<Event>> events(40);
    std::vector<Event *> all;
    for (auto &event : events) {
        launch_add(*add, *other, *out, 0, 1, {.signal = &event});
        all.push_back(event.get());
    }
    std::shared_ptr<Event> last;
    launch_add(*add, *rig.queue, *out, 0, 2, {all, &last});
    EXPECT_FALSE(last->done());
    gate.set(CL_COMPLETE);
    EXPECT_THAT(rig.download(*out, 1), ElementsAre(42));
    EXPECT_TRUE(last->done());
}

DEVICE_TEST(Events, TakeTimesOnlyWhenAsked) {
    const auto add = launchable(rig, "add");
    const auto out = rig.upload({0});
    const auto timed = rig.device->make_queue(true);
    std::shared_ptr<Event> first, second, untimed;
    timed->mark({.signal = &first});
    launch_add(*add, *timed, *out, 0, 1, {.signal = &second});
    second->wait();
    EXPECT_GT(second->milliseconds(), 0);
    EXPECT_GE(second->milliseconds_since(*first), second->milliseconds());
    rig.queue->mark({.signal = &untimed});
    untimed->wait();
    EXPECT_THAT(MESSAGE_OF(Error, untimed->milliseconds()), HasSubstr("`timing`"));
}

DEVICE_TEST(Events, AFailureIsReportedAtWaitAndFinish) {
    Hardware *const hardware[] = {rig.device->hardware};
    const Rig own(opencl_backend().open(hardware)[0]); // a driver may give up the whole context
    const Gate gate(own);
    const auto out = own.upload({0});
    std::shared_ptr<Event> dropped;
    own.queue->fill(*out, 0, 4, "x", {gate.list, &dropped});
    gate.set(CL_OUT_OF_RESOURCES);
    EXPECT_THAT(MESSAGE_OF(DeviceError, gate.event->wait()), HasSubstr("CL_OUT_OF_RESOURCES"));
    EXPECT_THROW(dropped->wait(), DeviceError);
    EXPECT_THAT(MESSAGE_OF(DeviceError, own.queue->finish()), HasSubstr("CL_OUT_OF_RESOURCES"));
    EXPECT_THROW(own.queue->mark({.wait = gate.list}), DeviceError);
}

DEVICE_TEST(Memory, FillsTakeAnyPattern) {
    constexpr std::size_t total = 400'000;
    const auto memory = rig.device->allocate(total);
    for (const std::size_t size : {1, 3, 4, 12, 128, 256, 70'001})
        for (const std::size_t offset : {0, 5}) {
            std::string pattern(size, '\0'), expected(offset, '-'), found(total, '?');
            std::iota(pattern.begin(), pattern.end(), 'a');
            while (expected.size() + size < total)
                expected += pattern;
            rig.queue->fill(*memory, 0, total, "--", {});
            std::shared_ptr<Event> filled;
            rig.queue->fill(*memory, offset, expected.size() - offset, pattern, {.signal = &filled});
            pattern.assign(size, '!');
            filled->wait();
            expected.resize(total, '-');
            rig.queue->transfer({.from = memory.get(), .host = found.data(), .bytes = total}, true, {});
            EXPECT_TRUE(found == expected) << size << " bytes at " << offset;
        }
}

DEVICE_TEST(Memory, PartsOfAdoptedPartsAddressTheRightBytes) {
    const std::size_t step = rig.info().view_alignment;
    std::vector<int> numbers(step);
    std::iota(numbers.begin(), numbers.end(), 0);
    const auto whole = rig.upload(numbers);
    EXPECT_EQ(whole->part(step + 4, 4), nullptr);
    const auto outer = whole->part(step, 2 * step);
    const auto inner = rig.device->adopt_memory(outer->native, 2 * step)->part(step, step);
    launch_add(*launchable(rig, "add"), *rig.queue, *inner, 1, 1000);
    numbers[2 * step / sizeof(int) + 1] += 1000;
    EXPECT_EQ(rig.download(*whole, step), numbers);
}

DEVICE_TEST(Memory, PinnedMemoryMayBeFreedUnderACopy) {
    constexpr std::size_t count = 1 << 20;
    auto pinned = rig.device->allocate_pinned(count * sizeof(int));
    std::fill_n(static_cast<int *>(pinned.get()), count, 9);
    const auto first = rig.device->allocate(count * sizeof(int));
    const auto second = rig.device->allocate(count * sizeof(int));
    const Gate gate(rig);
    rig.queue->transfer({.to = first.get(), .host = pinned.get(), .bytes = count * sizeof(int)}, false, {gate.list});
    std::thread opener([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        gate.set(CL_COMPLETE);
    });
    pinned.reset();
    opener.join();
    rig.queue->transfer({.to = second.get(), .from = first.get(), .bytes = count * sizeof(int)}, true, {});
    EXPECT_TRUE(rig.download(*second, count) == std::vector<int>(count, 9));
}

DEVICE_TEST(Adoption, HandlesAreRetainedAndGivenBack) {
    auto device = from_native<cl_device_id>(rig.device->hardware->native);
    const auto context = create("make a context", cl.CreateContext, nullptr, 1, &device, nullptr, nullptr);
    const auto queue = create("make a queue", cl.CreateCommandQueue, context.get(), device, 0);
    const auto buffer = create("make a buffer", cl.CreateBuffer, context.get(), CL_MEM_READ_ONLY, 64, nullptr);
    const auto counts = [&] {
        return std::vector{query<cl_uint>(cl.GetContextInfo, context.get(), CL_CONTEXT_REFERENCE_COUNT),
                           query<cl_uint>(cl.GetCommandQueueInfo, queue.get(), CL_QUEUE_REFERENCE_COUNT),
                           query<cl_uint>(cl.GetMemObjectInfo, buffer.get(), CL_MEM_REFERENCE_COUNT)};
    };
    const std::vector<cl_uint> before = counts();
    {
        const auto adopted = opencl_backend().adopt(to_native(context.get())).at(0);
        const auto adopted_queue = adopted->adopt_queue(to_native(queue.get()), false);
        const auto memory = adopted->adopt_memory(to_native(buffer.get()), 64);
        EXPECT_THAT(counts(), testing::Pointwise(testing::Gt(), before));
        EXPECT_EQ(adopted->hardware, rig.device->hardware);
        EXPECT_TRUE(memory->is_read_only);
        EXPECT_TRUE(adopted_queue->reaches(*memory));
        EXPECT_FALSE(rig.queue->reaches(*memory));
        EXPECT_THAT(MESSAGE_OF(ArgumentError, adopted->adopt_memory(memory->native, 65)), HasSubstr("only 64"));
        EXPECT_THAT(MESSAGE_OF(ArgumentError, adopted->adopt_queue(adopted_queue->native, true)),
                    HasSubstr("PROFILING"));
    }
    EXPECT_EQ(counts(), before);
    EXPECT_EQ(rig.device->adopt_queue(to_native(queue.get()), false), nullptr);
    EXPECT_THAT(MESSAGE_OF(ArgumentError, rig.device->adopt_memory(to_native(buffer.get()), 4)),
                HasSubstr("another context"));
}

DEVICE_TEST(Adoption, ASubDeviceBuildsAndRuns) {
    const cl_device_partition_property one_unit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1,
                                                     CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    cl_device_id part = nullptr;
    if (HOST_CL(clCreateSubDevices)(from_native<cl_device_id>(rig.device->hardware->native), one_unit, 1, &part,
                                    nullptr) != CL_SUCCESS)
        return;
    const auto context = create("make a context", cl.CreateContext, nullptr, 1, &part, nullptr, nullptr);
    const Rig adopted(opencl_backend().adopt(to_native(context.get())).at(0));
    EXPECT_EQ(adopted.info().id, rig.info().id);
    EXPECT_EQ(&adopted.compiler(), &rig.compiler());
    const auto queue = create("make a queue", cl.CreateCommandQueue, context.get(), part, 0);
    EXPECT_NE(adopted.device->adopt_queue(to_native(queue.get()), false), nullptr);
    Built built = adopted.build(request_of("__kernel void k(__global int *out) { *out = 3; }"));
    take_binary(built);
    EXPECT_THAT(adopted.run(*adopted.device->load(built.artifact), built.artifact), ElementsAre(3));
    HOST_CL(clReleaseDevice)(part);
}

DEVICE_TEST(Adoption, AnOutOfOrderQueueIsRefused) {
    const Owned<cl_command_queue> queue(cl.CreateCommandQueue(rig.context(),
                                                              from_native<cl_device_id>(rig.device->hardware->native),
                                                              CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr));
    if (queue) {
        EXPECT_THAT(MESSAGE_OF(ArgumentError, rig.device->adopt_queue(to_native(queue.get()), false)),
                    HasSubstr("out-of-order"));
    }
}

} // namespace
} // namespace hotkern::backend::opencl
