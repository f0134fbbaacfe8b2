// OpenCL's shared virtual memory, as an argument and under arrays.

#include "fixture.hpp"
#include "host.hpp"

#include <numeric>

namespace hotkern::test {
namespace {

class SharedVirtualMemory : public ConformanceTest {
protected:
    static constexpr std::size_t count = 24;

    void SetUp() override {
        cl_device_svm_capabilities kinds = 0;
        if (!on_cuda())
            OPENCL(clGetDeviceInfo)(device.native().as<cl_device_id>(), CL_DEVICE_SVM_CAPABILITIES, 8, &kinds, {});
        if (kinds == 0) {
            int number = 0;
            EXPECT_THAT(refusal([&] { basic("add")(queue, one, svm(&number), 1); }), mentions("no shared virtual"));
            EXPECT_THAT(refusal([&] { Buffer::adopt_svm(queue, &number, 4); }), mentions("no shared virtual"));
            GTEST_SKIP() << "the device has no shared virtual memory";
        }
        shared = static_cast<int *>(
            OPENCL(clSVMAlloc)(context.native().as<cl_context>(), CL_MEM_READ_WRITE, count * sizeof(int), 0));
        mapped([&] { std::iota(shared, shared + count, 0); });
    }

    void TearDown() override {
        queue.finish();
        if (shared != nullptr)
            OPENCL(clSVMFree)(context.native().as<cl_context>(), shared);
    }

    template <class Work>
    void mapped(Work work) const {
        auto commands = queue.native().as<cl_command_queue>();
        require_success(OPENCL(clEnqueueSVMMap)(commands, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, shared,
                                                count * sizeof(int), 0, {}, {}),
                        "clEnqueueSVMMap");
        work();
        require_success(OPENCL(clEnqueueSVMUnmap)(commands, shared, 0, {}, {}), "clEnqueueSVMUnmap");
    }

    Ints first(std::size_t some) const {
        Ints values;
        mapped([&] { values.assign(shared, shared + some); });
        return values;
    }

    int *shared = nullptr;
};
HOTKERN_TEST_ON_EVERY_DEVICE(SharedVirtualMemory);

TEST_P(SharedVirtualMemory, APointerIsACheckedArgument) {
    const Kernel add = basic("add");
    Array<int> numbers = zeros(2);
    add(queue, items(2), svm(shared + 1), 10);
    add(queue, items(2), numbers, 1); // the same parameter, now with a buffer
    add.prepare(queue, items(1), svm(shared), 100)();
    basic("duplicate")(queue, one, numbers, svm<const int>(shared + 2));
    EXPECT_THAT(first(4), ElementsAre(100, 11, 12, 3));
    EXPECT_THAT(numbers.to_host(queue), ElementsAre(12, 1));
    EXPECT_THAT(refusal([&] { add(queue, one, svm<const int>(shared), 1); }), mentions("const"));
    EXPECT_THAT(refusal([&] { add(queue, one, svm(reinterpret_cast<float *>(shared)), 1); }), mentions("float"));
}

TEST_P(SharedVirtualMemory, AKernelFollowsTheHostsPointers) {
    const Kernel follow = shared_program(R"(__kernel void follow(__global int *words) {
        *(__global int *)*(__global ulong *)words = 99;
    })")
                              .kernel("follow");
    mapped([&] { *reinterpret_cast<int **>(shared) = shared + 3; });
    follow(queue, one, svm(shared));
    EXPECT_EQ(first(4)[3], 99);
}

TEST_P(SharedVirtualMemory, AnArrayOverItCopiesAndFillsLikeAnyOther) {
    const Array<int> all{Buffer::adopt_svm(queue, shared + 1, (count - 1) * sizeof(int))};
    const Array<int> other{queue, Ints{-1, -2}};
    Array<int> tail = all.slice(5, 7);
    basic("scale")(queue, items(2), tail, 10);
    all.slice(0, 2).copy_from(queue, other);
    other.copy_from(queue, tail);
    all.slice(2, 4).copy_from(queue, tail);
    all.slice(4, 5).fill(queue, 8);
    all.slice(7, 8).write(queue, Ints{5});
    EXPECT_THAT(first(9), ElementsAre(0, -1, -2, 60, 70, 8, 60, 70, 5));
    EXPECT_THAT(other.to_host(queue), ElementsAre(60, 70));
    EXPECT_THAT(all.view({Slice{0, 6, 2}}).to_host(queue), ElementsAre(-1, 60, 8));

    const int pattern[] = {1, 2, 3};
    all.slice(0, 6).buffer().fill(queue, pattern, sizeof pattern);
    EXPECT_THAT(all.slice(0, 7).to_host(queue), ElementsAre(1, 2, 3, 1, 2, 3, 70));
    EXPECT_THAT(refusal([&] { all.native(); }), mentions("shared virtual memory"));
}

} // namespace
} // namespace hotkern::test
