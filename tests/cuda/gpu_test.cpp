#include "gpu_fixture.hpp"

#include "backend/cuda/context.hpp"

#include <numeric>
#include <thread>

namespace hotkern::backend::cuda {
namespace {

using GpuLaunch = WithGpu;
using GpuMemory = WithGpu;
using GpuEvent = WithGpu;
using GpuGraph = WithGpu;
using GpuModule = WithGpu;
using GpuCapture = WithGpu;
using GpuDeathTest = WithGpu;

TEST_F(GpuLaunch, RunsAndLeavesNoContextCurrent) {
    const auto y = zeros(4);
    launch(*function("add"), *queue, grid_of(2, 2), *y, 5);
    EXPECT_THAT(read(*y, 4), ElementsAre(5, 5, 5, 5));
    EXPECT_EQ(current_context(), 0U);
    EXPECT_EQ(gpu->info.warp_size, 32U);
    EXPECT_THAT(gpu->info.max_groups, ElementsAre(2147483647U, 65535U, 65535U));
}

TEST_F(GpuLaunch, WorksUnderAndInTheHostsOwnContext) {
    CUctx_st *own = nullptr;
    ASSERT_EQ(host_calls("cuCtxCreate_v2", &own, 0U, static_cast<int>(gpu->native)), success);
    const auto y = zeros(1);
    launch(*function("add"), *queue, grid_of(1, 1), *y, 5);
    EXPECT_THAT(read(*y, 1), ElementsAre(5));
    EXPECT_EQ(current_context(), native_of(own));
    {
        const auto adopted = cuda_backend().adopt(native_of(own)).at(0);
        EXPECT_EQ(adopted->hardware, gpu);
        EXPECT_EQ(adopted->adopt_queue(queue->native, false), nullptr);
        const auto other_queue = adopted->make_queue(false);
        const auto other_y = adopted->allocate(4);
        other_queue->transfer({.to = other_y.get(), .from = y.get(), .bytes = 4}, false, {});
        std::shared_ptr<Event> event;
        launch(*adopted->load(artifact())->function(kernel_named(artifact(), "add")), *other_queue, grid_of(1, 1),
               *other_y, 1, {.signal = &event});
        Event *const events[] = {event.get()};
        queue->mark({.wait = events});
        EXPECT_THAT(read(*other_y, 1), ElementsAre(6));
    }
    EXPECT_EQ(host_calls("cuCtxDestroy_v2", own), success);
}

TEST_F(GpuLaunch, RunsInTheDefaultStreams) {
    const auto y = zeros(1);
    for (const Native stream : {Address{0}, legacy_stream, per_thread_stream}) {
        const auto adopted = device->adopt_queue(stream, false);
        launch(*function("add"), *adopted, grid_of(1, 1), *y, 1);
        adopted->finish();
    }
    EXPECT_THAT(read(*y, 1), ElementsAre(3));
}

TEST_F(GpuLaunch, ThreadsSeeTheirOwnArguments) {
    const auto add = function("add");
    const auto y = zeros(8);
    std::vector<std::thread> threads;
    threads.reserve(8);
    for (int i = 0; i < 8; ++i)
        threads.emplace_back([&, i] {
            const auto mine = i == 0 ? y : y->part(i * sizeof(int), sizeof(int));
            for (int round = 0; round < 100; ++round)
                launch(*add, *queue, grid_of(1, 1), *mine, i);
        });
    for (std::thread &thread : threads)
        thread.join();
    EXPECT_THAT(read(*y, 8), ElementsAre(0, 100, 200, 300, 400, 500, 600, 700));
}

TEST_F(GpuLaunch, PassesAnOverAlignedStruct) {
    const auto y = zeros(1);
    char small = 1;
    int wide[32] = {20};
    wide[31] = 300;
    void *values[] = {&y->native, &small, wide};
    function("wide")->launch(*queue, grid_of(1, 1), values, {});
    EXPECT_THAT(read(*y, 1), ElementsAre(321));
}

TEST_F(GpuLaunch, OptsInToSharedMemory) {
    const auto stage = function("stage");
    EXPECT_EQ(stage->limits.max_local_size, 128U);
    EXPECT_EQ(stage->limits.local_memory, 1024U);
    EXPECT_GT(stage->limits.registers, 0U);
    for (const std::size_t bytes : {std::size_t{64}, std::size_t{48 << 10}, gpu->info.local_memory - 1024}) {
        const auto y = zeros(1);
        Grid grid = grid_of(1, 1);
        grid.local_bytes = bytes;
        launch(*stage, *queue, grid, *y, static_cast<int>(bytes / 4 - 1));
        EXPECT_THAT(read(*y, 1), ElementsAre(42)) << bytes;
    }
}

TEST_F(GpuLaunch, MakesClustersInLaunchesAndGraphs) {
    if (!gpu->info.has_clusters)
        GTEST_SKIP() << gpu->info.name << " has no clusters";
    const auto y = zeros(1);
    const auto kernel = function("cluster_size");
    Grid grid = grid_of(16, 1);
    grid.cluster[0] = 4;
    launch(*kernel, *queue, grid, *y);
    EXPECT_THAT(read(*y, 1), ElementsAre(4));

    void *values[] = {&y->native};
    const auto graph = queue->make_graph();
    graph->add_launch(*kernel, grid, values);
    for (const unsigned size : {2U, 2U, 8U}) {
        grid.cluster[0] = size;
        graph->change_launch(0, grid, values);
        graph->replay({});
        EXPECT_THAT(read(*y, 1), ElementsAre(size));
    }
}

TEST_F(GpuLaunch, SaysHowManyCooperativeGroupsFit) {
    const auto y = zeros(2);
    Grid grid = grid_of(2, 1);
    grid.cooperative = true;
    launch(*function("add"), *queue, grid, *y, 3);
    EXPECT_THAT(read(*y, 2), ElementsAre(3, 3));
    grid.groups[0] = 1000000;
    EXPECT_THAT([&] { launch(*function("add"), *queue, grid, *y); },
                ThrowsMessage<DeviceError>(AllOf(HasSubstr("launch add"), HasSubstr("groups can run at once"))));
}

TEST_F(GpuLaunch, OutlivesItsObjects) {
    const auto y = zeros(1);
    auto other_queue = device->make_queue(false);
    auto unseen = device->allocate(4);
    std::shared_ptr<Event> event;
    launch(*function("slow"), *other_queue, grid_of(1, 1), *unseen);
    launch(*function("slow"), *other_queue, grid_of(1, 1), *y, 0, {.signal = &event});
    other_queue.reset();
    module.reset();
    unseen.reset();
    event->wait();
    EXPECT_THAT(read(*y, 1), ElementsAre(7));
}

TEST_F(GpuMemory, FillsWithAnyPatternAtAnyOffset) {
    for (const std::size_t size : {1, 2, 3, 4, 6, 8, 12, 16, 100})
        for (const std::size_t offset : {0, 1, 2, 4}) {
            std::string pattern(size, '\0');
            std::iota(pattern.begin(), pattern.end(), 'a');
            std::string expected(offset, '\0');
            for (int i = 0; i < 7; ++i)
                expected += pattern;
            const auto memory = zeros(200);
            queue->fill(*memory, offset, 7 * size, pattern, {});
            expected.resize(800);
            EXPECT_EQ(std::string(read<char>(*memory, 800).data(), 800), expected) << size << " at " << offset;
        }
}

TEST_F(GpuMemory, CopiesThroughPinnedMemory) {
    const auto pinned = device->allocate_pinned(8);
    const int values[] = {8, 9};
    std::memcpy(pinned.get(), values, 8);
    const auto y = zeros(3);
    queue->transfer({.to = y.get(), .to_offset = 4, .host = pinned.get(), .bytes = 8}, false, {});
    EXPECT_THAT(read(*y, 3), ElementsAre(0, 8, 9));
    EXPECT_EQ(device->adopt_memory(native_of(pinned.get()), 8)->native, native_of(pinned.get()));
}

TEST_F(GpuMemory, RefusesWhatCannotBe) {
    const auto y = zeros(256);
    EXPECT_EQ(device->adopt_memory(y->native + 24, 1000)->native, y->native + 24);
    EXPECT_THAT([&] { device->adopt_memory(y->native + 24, 1001); },
                ThrowsMessage<ArgumentError>(HasSubstr("ends after 1000")));
    EXPECT_THAT([&] { device->adopt_memory(native_of(this), 4); },
                ThrowsMessage<ArgumentError>(HasSubstr("knows no memory")));
    EXPECT_THAT([&] { device->allocate(std::size_t{1} << 44); },
                ThrowsMessage<DeviceError>(HasSubstr("OUT_OF_MEMORY")));
}

TEST_F(GpuEvent, OrdersQueuesAndTellsTimes) {
    const auto timed = device->make_queue(true);
    const auto y = zeros(1);
    const auto add = function("add");
    std::shared_ptr<Event> before, slow, untimed;
    timed->mark({.signal = &before});
    launch(*function("slow"), *timed, grid_of(1, 1), *y, 0, {.signal = &slow});
    const auto adopted = device->adopt_event(slow->native);
    Event *const events[] = {adopted.get()};
    launch(*add, *queue, grid_of(1, 1), *y, 1, {events, &untimed});
    untimed->wait();
    EXPECT_TRUE(slow->done());
    EXPECT_THAT(read(*y, 1), ElementsAre(8));
    EXPECT_GT(slow->milliseconds(), 0);
    EXPECT_GE(slow->milliseconds_since(*before), slow->milliseconds());
    EXPECT_THAT([&] { untimed->milliseconds(); }, ThrowsMessage<Error>(HasSubstr("timing")));
    EXPECT_THAT([&] { untimed->milliseconds_since(*before); }, ThrowsMessage<Error>(HasSubstr("timing")));
}

TEST_F(GpuModule, HasVariables) {
    std::size_t bytes = 0;
    EXPECT_THAT(read(*module->variable("table::entries", bytes), 4), ElementsAre(1, 2, 3, 4));
    EXPECT_EQ(bytes, 16U);
    EXPECT_EQ(module->variable("absent", bytes), nullptr);
    int offset = 30;
    queue->transfer({.to = module->variable("offset", bytes).get(), .host = &offset, .bytes = 4}, true, {});
    const auto y = zeros(1);
    launch(*function("add"), *queue, grid_of(1, 1), *y, 1);
    EXPECT_THAT(read(*y, 1), ElementsAre(31));
}

TEST_F(GpuModule, LoadsPtxAndRejectsOtherBinaries) {
    const std::string ptx_target = "compute_" + gpu->info.target.substr(3);
    const Built built = device->build(gpu->compiler(ptx_target), request_for(kernels));
    EXPECT_EQ(built.artifact.format, Format::ptx);
    const auto y = zeros(1);
    launch(*built.module->function(kernel_named(built.artifact, "add")), *queue, grid_of(1, 1), *y, 4);
    EXPECT_THAT(read(*y, 1), ElementsAre(4));

    const std::string foreign = gpu->info.target.starts_with("sm_8") ? "sm_90" : "sm_80";
    EXPECT_THAT([&] { gpu->compiler(foreign); }, ThrowsMessage<Error>(HasSubstr(gpu->info.target)));
    EXPECT_THROW(device->load(cuda_backend().compiler(foreign).compile(request_for(kernels))), RejectedBinary);
    Artifact cut = artifact();
    cut.binary.view.remove_suffix(100);
    EXPECT_THROW(device->load(cut), RejectedBinary);
}

TEST_F(GpuGraph, ReplaysWithChangesAndAdditions) {
    const auto y = zeros(2);
    const auto copy = zeros(2);
    int start[2] = {100, 200};
    int result[2] = {};
    int a = 1;
    void *values[] = {&y->native, &a};
    const auto graph = queue->make_graph();
    graph->replay({});
    graph->add_transfer({.to = y.get(), .host = start, .bytes = 8});
    graph->add_launch(*function("add"), grid_of(1, 2), values);
    graph->replay({});
    EXPECT_THAT(read(*y, 2), ElementsAre(101, 201));

    a = 5;
    start[1] = 300;
    graph->change_launch(1, grid_of(1, 1), values);
    graph->replay({});
    EXPECT_THAT(read(*y, 2), ElementsAre(105, 300));

    graph->add_transfer({.to = copy.get(), .from = y.get(), .bytes = 8});
    graph->add_transfer({.from = copy.get(), .host = result, .bytes = 8});
    std::shared_ptr<Event> event;
    graph->replay({.signal = &event});
    event->wait();
    EXPECT_THAT(result, ElementsAre(105, 300));
}

TEST_F(GpuCapture, TakesCommandsAndOutlivesTheirObjects) {
    const auto y = zeros(3);
    const auto side = device->make_queue(true);
    std::shared_ptr<Event> earlier, own_earlier, fork, join;
    queue->mark({.signal = &own_earlier});
    launch(*function("slow"), *side, grid_of(1, 1), *y, 0, {.signal = &earlier});
    const CurrentContext host(device->domain);
    auto *const stream = handle_of<CUstream_st>(queue->native);

    ASSERT_EQ(host_calls("cuStreamBeginCapture_v2", stream, 0), success);
    {
        const auto add = device->load(artifact())->function(kernel_named(artifact(), "add"));
        const auto scratch = device->allocate(12);
        const auto pinned = device->allocate_pinned(12);
        const int pattern[] = {10, 20, 30};
        Event *events[] = {own_earlier.get()};
        queue->mark({.wait = events});
        events[0] = earlier.get();
        queue->fill(*scratch, 0, 12, {reinterpret_cast<const char *>(pattern), 12}, {events, &fork});
        events[0] = fork.get();
        launch(*add, *side, grid_of(1, 3), *scratch, 1, {events, &join});
        int a = 100;
        void *values[] = {&scratch->native, &a};
        const auto graph = queue->make_graph();
        graph->add_launch(*add, grid_of(1, 3), values);
        events[0] = join.get();
        graph->replay({.wait = events});
        queue->transfer({.from = scratch.get(), .host = pinned.get(), .bytes = 12}, false, {});
        queue->transfer({.to = y.get(), .host = pinned.get(), .bytes = 12}, false, {});
        EXPECT_THAT([&] { queue->finish(); }, ThrowsMessage<DeviceError>(HasSubstr("being captured")));
        EXPECT_THAT([&] { join->wait(); }, ThrowsMessage<DeviceError>(HasSubstr("stream capture")));
        EXPECT_FALSE(join->done());
        device->make_queue(false);
        fork.reset();
    }
    CUgraph_st *graph = nullptr;
    ASSERT_EQ(host_calls("cuStreamEndCapture", stream, &graph), success);

    CUgraphExec_st *instance = nullptr;
    ASSERT_EQ(driver.instantiate_graph(&instance, graph, 0), success);
    driver.destroy_graph(graph);
    const auto reuses_freed_memory = zeros(3);
    Event *const over[] = {join.get()};
    queue->mark({.wait = over});
    ASSERT_EQ(driver.launch_graph(instance, stream), success);
    EXPECT_THAT(read(*y, 3), ElementsAre(111, 121, 131));
    EXPECT_THAT(read(*reuses_freed_memory, 3), ElementsAre(0, 0, 0));
    driver.destroy_instance(instance);
}

TEST_F(GpuDeathTest, AFaultAsksForARestartAndExitIsClean) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto fault = [&] {
        static const auto outlives_main = std::tuple(zeros(1), queue, module);
        function("fault")->launch(*queue, grid_of(1, 1), nullptr, {});
        try {
            queue->finish();
        } catch (const DeviceError &error) {
            std::fputs(error.what(), stderr);
        }
        std::exit(0);
    };
    EXPECT_EXIT(fault(), testing::ExitedWithCode(0), "CUDA_ERROR_.*process is restarted");
}

} // namespace
} // namespace hotkern::backend::cuda
