// What hotkern makes of the host's own types and numbers, where a mistake would give a wrong result in silence.

#include "fixture.hpp"
#include "host.hpp"

#include <hotkern/scratch.hpp>

#include <array>
#include <bit>
#include <cmath>

namespace elsewhere {
struct Pair {
    int key;
    float value;
};
struct Longer : Pair {
    int more;
};
} // namespace elsewhere
HOTKERN_STRUCT(elsewhere::Pair, key, value);

namespace hotkern::test {
namespace {

// As other libraries have them.
struct TheirBfloat {
    std::uint16_t bits;
    explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }
};
struct TheirHalf {
    Half value;
    explicit operator float() const { return value; }
};

template <class Host>
constexpr bool writes_async = requires(const Array<int> &array, const Queue &queue) {
    array.write_async(queue, std::declval<Host>());
};
static_assert(!writes_async<std::vector<int>> && !writes_async<std::array<int, 4>> && !writes_async<PinnedMemory<int>>);
static_assert(writes_async<const std::vector<int> &> && writes_async<std::span<int>>);

TEST(Descriptions, MayStandAtGlobalScopeAndDoNotCoverALongerClass) {
    EXPECT_EQ(type_of<elsewhere::Pair>().member_count, 2U);
    EXPECT_EQ(type_of<elsewhere::Longer>().size, sizeof(elsewhere::Longer));
}

TEST(Defines, KeepTheTypesOfIntegers) {
    const std::pair<Define, const char *> table[] = {
        {{"A", 256}, "256"},
        {{"A", std::uint8_t{7}}, "7"},
        {{"A", true}, "1"},
        {{"A", 7U}, "7U"},
        {{"A", -7LL}, "-7L"},
        {{"A", std::size_t{7}}, "7UL"},
        {{"A", std::int64_t{1} << 40}, "1099511627776"},
        {{"A", INT32_MIN}, "(-2147483647 - 1)"},
        {{"A", INT64_MIN}, "(-9223372036854775807 - 1)"},
    };
    for (const auto &[define, text] : table)
        EXPECT_EQ(define.value, text);
}

class HostTypes : public ConformanceTest {
protected:
    Kernel kernel(std::string_view name) const { return shared_program(argument_kernels).kernel(name); }

    template <class Four>
    void pass_as_float4(Four four) {
        kernel("vectors")(queue, one, floats, four, 0, Vec<int, 2>{}, Vec<std::uint8_t, 4>{});
    }

    Array<float> floats{queue, 9};
};
HOTKERN_TEST_ON_EVERY_DEVICE(HostTypes);

TEST_P(HostTypes, BfloatIsNotHalf) {
    const Kernel widen = kernel("widen");
    widen(queue, one, floats, Array<TheirHalf>{queue, std::vector{TheirHalf{Half(1.5)}}});
    EXPECT_EQ(floats.to_host(queue)[0], 1.5F);
    EXPECT_THAT(refusal([&] { widen(queue, one, floats, Array<TheirBfloat>{queue, 1}); }), mentions("bfloat16"));
    EXPECT_THAT(refusal([&] { widen(queue, one, floats, Array<std::array<char, 2>>{queue, 1}); }), mentions("struct"));
}

TEST_P(HostTypes, APlainStructIsAVectorOnlyOfItsOwnNumbersInTheirOrder) {
    struct Colour {
        float r, g, b, a;
    };
    struct Mixed {
        float x, y, z;
        int w;
    };
    struct Backwards {
        float w, z, y, x;
    };
    pass_as_float4(Colour{1, 2, 3, 4});
    EXPECT_EQ(floats.to_host(queue)[3], 4);
    pass_as_float4(std::array{1.0F, 2.0F, 3.0F, 5.0F});
    EXPECT_EQ(floats.to_host(queue)[3], 5);
    EXPECT_THAT(refusal([&] { pass_as_float4(Mixed{}); }), mentions("float4"));
    EXPECT_THAT(refusal([&] { pass_as_float4(Backwards{}); }), mentions("float4"));
    EXPECT_THAT(refusal([&] { pass_as_float4(std::array<int, 4>{}); }), mentions("float4"));
    EXPECT_THAT(refusal([&] { pass_as_float4(Vec<float, 3>{}); }), mentions("float4", "float3"));
}

TEST_P(HostTypes, AnOffsetAfterAPointerWithoutElementsCountsBytes) {
    const Program &program = shared_program(R"(
        __kernel void untyped(__global int *out, __global const void *base, ulong offset) {
            out[0] = *(__global const int *)((__global const char *)base + offset);
        }
        __kernel void bytes(__global int *out, __global const char *base, long offset) {
            out[0] = *(__global const int *)(base + offset);
        })");
    const Array<int> numbers{queue, Ints{0, 10, 20, 30}};
    Array<int> out = zeros(1);
    program.kernel("untyped")(queue, one, out, with_byte_offset(numbers.slice(3, 4)));
    EXPECT_THAT(out.to_host(queue), ElementsAre(30));
    program.kernel<void(int *, const char *, std::int64_t)>("bytes")(queue, one, out,
                                                                     with_byte_offset(numbers.slice(2, 3)));
    EXPECT_THAT(out.to_host(queue), ElementsAre(20));
    program.kernel("bytes")(queue, one, out, with_byte_offset(numbers.buffer().sub_buffer(4, 4)));
    EXPECT_THAT(out.to_host(queue), ElementsAre(10));
    EXPECT_THAT(refusal([&] { program.kernel("untyped")(queue, one, out, with_offset(numbers.slice(3, 4))); }),
                mentions("with_byte_offset"));
}

TEST_P(HostTypes, FillNeverCutsOrWrapsANumber) {
    const Array<std::uint8_t> bytes{queue, 1};
    bytes.fill(queue, 255.0);
    floats.fill(queue, 0.1);
    for (const double number : {1.7, 256.0, -1.0, std::nan("")})
        EXPECT_THAT(refusal([&] { bytes.fill(queue, number); }), mentions("no value of uchar"));
    EXPECT_THAT(refusal([&] { bytes.fill(queue, -1); }), mentions("-1"));
    EXPECT_THAT(refusal([&] { floats.fill(queue, 1e39); }), mentions("no value of float"));
    EXPECT_THAT(bytes.to_host(queue), ElementsAre(255));
    EXPECT_THAT(floats.to_host(queue), Each(0.1F));
}

TEST_P(HostTypes, TheHostsReadOnlyBufferFitsAPlainPointer) {
    if (on_cuda())
        GTEST_SKIP() << "only OpenCL's buffers have such a flag";
    const Program &program = shared_program("__kernel void f(__global int *out, __global int *in) { *out = *in; }");
    int value = 7;
    cl_mem memory = OPENCL(clCreateBuffer)(context.native().as<cl_context>(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                           sizeof value, &value, nullptr);
    Array<int> in{Buffer::adopt(queue, memory, sizeof value)};
    OPENCL(clReleaseMemObject)(memory);
    Array<int> out = zeros(1);
    program.kernel("f")(queue, one, out, in.slice(0, 1));
    EXPECT_THAT(out.to_host(queue), ElementsAre(7));
    EXPECT_THAT(refusal([&] { program.kernel("f")(queue, one, out, in.read_only()); }), mentions("const"));
}

TEST_P(HostTypes, ScratchArraysOfOneLaunchMustBeLiveTogether) {
    ScratchPlan plan;
    const auto first = plan.add<int>(Shape{2});
    const auto second = plan.add<int>(Shape{2}, {first});
    const auto third = plan.add<int>(Shape{2}, {second});
    const ScratchArrays scratch{queue, plan};
    scratch[first].fill(queue, 3);
    basic("duplicate")(queue, one, scratch[first], scratch[first]);
    basic("duplicate")(queue, one, scratch[second], scratch[first]);
    EXPECT_EQ(scratch[second].to_host(queue)[0], 3);
    EXPECT_THAT(refusal([&] { basic("duplicate")(queue, one, scratch[third].slice(0, 1), scratch[first]); }),
                mentions("scratch", "live together"));

    const PreparedLaunch prepared = basic("duplicate").prepare(queue, one, scratch[second], scratch[first]);
    EXPECT_THAT(refusal([&] { prepared.set(0, scratch[third]); }), mentions("scratch", "live together"));
    prepared.set(1, scratch[third]);
}

} // namespace
} // namespace hotkern::test
