// Borrowing a host's objects, and lending hotkern's.

#include "fixture.hpp"
#include "host.hpp"

#include <unistd.h>

namespace hotkern::test {
namespace {

/// hotkern as the guest of an application.
class Borrowing : public ConformanceTest {
protected:
    Queue adopted_queue() const { return Queue::adopt(Context::adopt(info.api, host->context), host->queue); }

    Kernel kernel_on(const Queue &its, const char *name) const {
        return Program(its.context(), source(basic_kernels)).kernel(name);
    }

    std::unique_ptr<Host> host = Host::with_own_queue(device);
    NativeHandle memory = host->allocate(2);
};
HOTKERN_TEST_ON_EVERY_DEVICE(Borrowing);

TEST_P(Borrowing, GivesBackTheSameHandles) {
    const Queue guest = adopted_queue();
    const NativeHandle event = host->mark();
    EXPECT_EQ(guest.context().native(), host->context);
    EXPECT_EQ(guest.device().info().id, info.id);
    EXPECT_EQ(guest.native(), host->queue);
    EXPECT_EQ(NativeHandle(1).as<int>(), 1) << "a CUdevice is an int";
    EXPECT_EQ(Buffer::adopt(guest, memory, 8).native(), memory);
    EXPECT_EQ(Event::adopt(guest.context(), event).native(), event);
}

TEST_P(Borrowing, LaunchesAlternateWithTheHostsAndItsHandlesStayGood) {
    host = Host::with_own_context(device);
    memory = host->allocate(2);
    const Artifact artifact = compile(device, source(basic_kernels));
    const NativeHandle hosts_scale = host->function(host->load(artifact.binary()), artifact.symbol("scale"));
    host->fill(memory, 2, 1);
    const NativeHandle filled = host->mark();
    {
        const Queue guest = adopted_queue();
        const Kernel add = kernel_on(guest, "add");
        Array<int> numbers{Buffer::adopt(guest, memory, 8)};
        add(guest, items(2, Event::adopt(guest.context(), filled)), numbers, 1);
        host->launch(hosts_scale, 2, memory, 10);
        add(guest, items(2), NativeBuffer<int>{memory}, 3);
    }
    host->wait_for(filled);
    host->launch(hosts_scale, 2, memory, 10);
    EXPECT_THAT(host->read(memory, 2), Each(230));
}

TEST_P(Borrowing, EventsOrderHotkernsQueueAndTheHosts) {
    const Queue guest = adopted_queue();
    const Queue own{guest.context()};
    const Kernel set_slowly = kernel_on(guest, "set_slowly");
    const Kernel add = kernel_on(guest, "add");
    Array<int> numbers{Buffer::adopt(own, memory, 8)};
    add(own, one, numbers, 0);
    own.finish();

    set_slowly(guest, one, numbers, 5, slow_rounds());
    add(own, items(1, Event::adopt(own.context(), host->mark())), numbers, 1);
    guest.finish();
    EXPECT_EQ(numbers.to_host(own)[0], 6);

    Event written;
    set_slowly(own, items(1, {}, &written), numbers, 9, slow_rounds());
    own.flush();
    host->wait_for(written.native());
    EXPECT_THAT(host->read(memory, 1), ElementsAre(9));
}

TEST_P(Borrowing, KeepsTheOwnerOfAdoptedMemoryWhileAViewLives) {
    const Queue guest = adopted_queue();
    auto owner = std::make_shared<int>();
    const std::weak_ptr<int> watched = owner;
    Buffer view = Buffer::adopt(guest, memory, 8, std::move(owner)).sub_buffer(4, 4);
    EXPECT_FALSE(watched.expired());
    view = {};
    // A driver may tell of the memory's end from a thread of its own.
    for (int asked = 0; asked != 2000 && !watched.expired(); ++asked)
        ::usleep(1000);
    EXPECT_TRUE(watched.expired());
}

TEST_P(Borrowing, RefusesHandlesThatDoNotFit) {
    const Queue guest = adopted_queue();
    EXPECT_THAT(refusal([&] { Buffer::adopt(guest, memory, 1 << 30); }), mentions(1 << 30));
    EXPECT_THAT(refusal([&] { Buffer::adopt(guest, nullptr, 8); }), mentions("null"));
    EXPECT_THAT(refusal([&] { Event::adopt(guest.context(), nullptr); }), mentions("null"));
    EXPECT_THAT(refusal([&] { Queue::adopt(context, host->queue); }), mentions("context"));
}

TEST_P(Borrowing, OnOpenclRetainsAndReleasesExactlyOnce) {
    if (on_cuda())
        GTEST_SKIP() << "CUDA counts no references";
    const auto references = [&] {
        cl_uint of_queue = 0;
        cl_uint of_memory = 0;
        OPENCL(clGetCommandQueueInfo)(host->queue.as<cl_command_queue>(), CL_QUEUE_REFERENCE_COUNT, 4, &of_queue, {});
        OPENCL(clGetMemObjectInfo)(memory.as<cl_mem>(), CL_MEM_REFERENCE_COUNT, 4, &of_memory, {});
        return std::vector{of_queue, of_memory};
    };
    const auto before = references();
    {
        const Buffer buffer = Buffer::adopt(adopted_queue(), memory, 8);
        const Queue guest = adopted_queue();
        EXPECT_THAT(references(), testing::Pointwise(testing::Gt(), before));
    }
    EXPECT_EQ(references(), before);
}

TEST_P(Borrowing, OnOpenclALaunchWaitsForAUserEvent) {
    if (on_cuda())
        GTEST_SKIP() << "user events are OpenCL's";
    const Queue guest = adopted_queue();
    cl_event gate = OPENCL(clCreateUserEvent)(host->context.as<cl_context>(), nullptr);
    Array<int> numbers{guest, Ints{0}};
    numbers.add_pending(Event::adopt(guest.context(), gate));
    Event written;
    kernel_on(guest, "set_all")(guest, items(1, {}, &written), numbers, 4);
    EXPECT_FALSE(written.done());
    EXPECT_EQ(numbers.pending().size(), 1U);
    OPENCL(clSetUserEventStatus)(gate, CL_COMPLETE);
    OPENCL(clReleaseEvent)(gate);
    EXPECT_THAT(numbers.to_host(guest), ElementsAre(4));
}

TEST_P(Borrowing, OnOpenclAFailedEventIsAnError) {
    if (on_cuda())
        GTEST_SKIP() << "user events are OpenCL's";
    cl_event failed = OPENCL(clCreateUserEvent)(host->context.as<cl_context>(), nullptr);
    const Event event = Event::adopt(Context::adopt(info.api, host->context), failed);
    OPENCL(clSetUserEventStatus)(failed, CL_OUT_OF_RESOURCES);
    OPENCL(clReleaseEvent)(failed);
    EXPECT_THAT(refusal<DeviceError>([&] { event.wait(); }), mentions("CL_"));
}

TEST_P(Borrowing, OnOpenclRefusesAnOutOfOrderQueue) {
    if (on_cuda())
        GTEST_SKIP() << "every CUDA stream is in order";
    cl_command_queue unordered =
        OPENCL(clCreateCommandQueue)(context.native().as<cl_context>(), device.native().as<cl_device_id>(),
                                     CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, {});
    if (unordered == nullptr)
        GTEST_SKIP() << "the device has no out-of-order queues";
    EXPECT_THAT(refusal([&] { Queue::adopt(context, unordered); }), mentions("order"));
    OPENCL(clReleaseCommandQueue)(unordered);
}

TEST_P(Borrowing, OnCudaLeavesTheCurrentContextAsItWas) {
    if (!on_cuda())
        GTEST_SKIP() << "OpenCL has no current context";
    const auto current = [] {
        void *found = nullptr;
        cuda("cuCtxGetCurrent", &found);
        return NativeHandle(found);
    };
    const auto work = [&] {
        const Queue fresh{Context(device)};
        Array<int> numbers{fresh, Ints{1}};
        kernel_on(fresh, "add")(fresh, one, numbers, 2);
        fresh.mark().wait();
        EXPECT_THAT(numbers.to_host(fresh), ElementsAre(3));
    };
    work();
    EXPECT_EQ(current(), NativeHandle{});
    const CurrentContext hosts(host->context);
    work();
    EXPECT_EQ(current(), host->context);
}

TEST_P(Borrowing, OnCudaNullMeansTheCurrentContextAndTheDefaultStream) {
    if (!on_cuda())
        GTEST_SKIP() << "OpenCL has no current context";
    EXPECT_THAT(refusal<Error>([] { Context::adopt(Api::cuda, nullptr); }), mentions("current"));
    const CurrentContext hosts(host->context);
    const Queue guest = Queue::adopt(Context::adopt(Api::cuda, nullptr), nullptr);
    EXPECT_EQ(guest.context().native(), host->context);
    kernel_on(guest, "set_all")(guest, items(2), NativeBuffer<int>{memory}, 8);
    guest.finish();
    EXPECT_THAT(host->read(memory, 2), Each(8));
}

TEST_P(Borrowing, OnCudaLaunchesAreLegalInsideTheHostsCapture) {
    if (!on_cuda())
        GTEST_SKIP() << "stream capture is CUDA's";
    const Queue guest = adopted_queue();
    const Queue side{guest.context()};
    const Kernel add = kernel_on(guest, "add");
    const Kernel through_local = Program(guest.context(), source(geometry_kernels)).kernel("through_local");
    Array<int> numbers{guest, Ints(4)};
    Array<int> sums{guest, Ints(4)};
    const Array<int> copy{guest, Ints(4)};
    const PreparedLaunch add_ten = add.prepare(guest, items(4), numbers, 10);
    constexpr int count = 15000;

    const CurrentContext hosts(host->context);
    void *const stream = host->queue.as<void *>();
    constexpr int strictest_mode = 0;
    cuda("cuStreamBeginCapture_v2", stream, strictest_mode);
    // Each is its kernel's first launch. The side queue joins the capture through one event and leaves by another.
    EXPECT_NO_THROW({
        Event forked;
        Event joined;
        add(guest, items(4, {}, &forked), numbers, 1);
        through_local(side, {.global = 4, .local = 4, .wait_for = forked, .signal = &joined}, sums, count,
                      local<int>(count));
        add_ten({.wait_for = joined});
        add(guest, items(0), numbers, 1000);
        copy.fill(guest, -1);
        copy.slice(0, 3).copy_from(guest, numbers.slice(0, 3));
    });
    void *graph = nullptr;
    cuda("cuStreamEndCapture", stream, &graph);
    EXPECT_THAT(numbers.to_host(guest), Each(0));

    void *executable = nullptr;
    cuda("cuGraphInstantiateWithFlags", &executable, graph, 0ULL);
    cuda("cuGraphLaunch", executable, stream);
    cuda("cuGraphLaunch", executable, stream);
    EXPECT_THAT(copy.to_host(guest), ElementsAre(22, 22, 22, -1));
    EXPECT_EQ(sums.to_host(guest)[2], 2 * count);
    cuda("cuGraphExecDestroy", executable);
    cuda("cuGraphDestroy", graph);
}

/// An application that works with hotkern's objects.
class Lending : public ConformanceTest {
protected:
    const std::unique_ptr<Host> host = Host::borrowing(queue);
    Array<int> numbers{queue, Ints{1, 2}};
};
HOTKERN_TEST_ON_EVERY_DEVICE(Lending);

TEST_P(Lending, TheContextQueueAndMemory) {
    const NativeHandle hosts_memory = host->allocate(2);
    host->fill(hosts_memory, 2, 5);
    basic("duplicate")(queue, one, numbers, NativeBuffer<const int>{hosts_memory});
    EXPECT_THAT(host->read(numbers.native(), 2), ElementsAre(5, 2));
}

TEST_P(Lending, AViewsMemoryFromItsFirstByte) {
    const std::size_t step = std::max<std::size_t>(info.view_alignment / sizeof(int), 1);
    const Array<int> whole = zeros(2 * step);
    const Array<int> view = whole.slice(step, step + 1);
    view.fill(queue, 3);
    EXPECT_THAT(host->read(view.native(), 1), ElementsAre(3));
    if (step > 1) {
        EXPECT_THAT(refusal([&] { whole.slice(1, 2).native(); }), mentions(info.view_alignment));
    }
}

TEST_P(Lending, AKernelThatBothLaunch) {
    const Kernel add = basic("add");
    Array<int> others = zeros(2);
    for (int round = 0; round != 2; ++round) {
        add(queue, items(2), numbers, 10);
        host->launch(add.native(), 2, others.native(), 7);
    }
    EXPECT_THAT(numbers.to_host(queue), ElementsAre(21, 22));
    EXPECT_THAT(others.to_host(queue), Each(14));
}

TEST_P(Lending, AProgramAndItsBinary) {
    cold_and_warm(basic_kernels, [&](const Program &program) {
        const Artifact artifact = program.artifact();
        EXPECT_EQ(artifact.format(), on_cuda() ? BinaryFormat::cubin : BinaryFormat::opencl);
        host->launch(host->function(program.native(), artifact.symbol("set_all")), 2, numbers.native(), 3);
        host->launch(host->function(host->load(artifact.binary()), artifact.symbol("scale")), 2, numbers.native(), 5);
        EXPECT_THAT(numbers.to_host(queue), Each(15));
    });
}

} // namespace
} // namespace hotkern::test
