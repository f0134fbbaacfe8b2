// Half, bfloat16 and the float8s, on the host and as arguments.

#include "fixture.hpp"

#include <cmath>

namespace hotkern::test {
namespace {

/// Every finite value survives the way there and back, and the point between two neighbours goes to the even one.
template <class Small>
void expect_exact_rounding(unsigned largest_bits, float largest) {
    const auto value = [](unsigned bits) {
        Small number;
        number.bits = static_cast<decltype(number.bits)>(bits);
        return static_cast<double>(static_cast<float>(number));
    };
    const unsigned sign = 1U << (8 * sizeof(Small) - 1);
    for (unsigned bits = 0; bits < largest_bits; ++bits) {
        const double middle = (value(bits) + value(bits + 1)) / 2;
        ASSERT_EQ(Small(value(bits)).bits, bits);
        ASSERT_EQ(Small(-value(bits)).bits, bits | sign);
        ASSERT_EQ(Small(middle).bits, bits + bits % 2);
        ASSERT_EQ(Small(std::nextafter(middle, 0.0)).bits, bits);
        ASSERT_EQ(Small(std::nextafter(middle, HUGE_VAL)).bits, bits + 1);
    }
    EXPECT_EQ(value(largest_bits), largest);
    EXPECT_EQ(Small(1e300).bits, largest_bits + 1);
    EXPECT_EQ(Small(-HUGE_VAL).bits, (largest_bits + 1) | sign);
    EXPECT_TRUE(std::isnan(static_cast<float>(Small(NAN))));
}

TEST(SmallFloatFormats, RoundToNearestEven) {
    expect_exact_rounding<Half>(0x7BFF, 65504);
    expect_exact_rounding<BFloat16>(0x7F7F, 0x1.FEp127F);
    expect_exact_rounding<Float8E4M3>(0x7E, 448);
    expect_exact_rounding<Float8E5M2>(0x7B, 57344);
    EXPECT_EQ(Float8E4M3(0x1p-9).bits, 1);
    EXPECT_EQ(BFloat16(1.0).bits, 0x3F80);
    EXPECT_TRUE(std::isnan(static_cast<float>(Float8E4M3(500))));
    EXPECT_TRUE(std::isinf(static_cast<float>(Float8E5M2(1e6))));
}

TEST(SmallFloatFormats, ScalesArePowersOfTwo) {
    EXPECT_EQ(Float8E8M0(1.0).bits, 127);
    EXPECT_EQ(static_cast<float>(Float8E8M0(5.9)), 4.0F);
    EXPECT_EQ(static_cast<float>(Float8E8M0(6.0)), 8.0F);
    EXPECT_EQ(static_cast<float>(Float8E8M0(1e-300)), 0x1p-127F);
    for (const double none : {0.0, -1.0, 1e39})
        EXPECT_TRUE(std::isnan(static_cast<float>(Float8E8M0(none)))) << none;
}

// Libraries' types, as CUTLASS has them.
constexpr const char *wrapper_kernels = R"(
typedef struct float_e4m3_t { uchar storage; } float_e4m3_t;
typedef struct bfloat16_t { ushort storage; } bfloat16_t;
__kernel void bits(__global int *out, __global const float_e4m3_t *small, float_e4m3_t a,
                   __global const bfloat16_t *wide, bfloat16_t b) {
    out[0] = small[0].storage, out[1] = a.storage, out[2] = wide[0].storage, out[3] = b.storage;
}
)";

class SmallFloats : public ConformanceTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(SmallFloats);

TEST_P(SmallFloats, FitTheStructsThatAreNamedAfterThem) {
    const Kernel bits = shared_program(wrapper_kernels).kernel("bits");
    Array<int> out = zeros(4);
    const Array small{queue, std::vector{Float8E4M3(1.0)}};
    const Array wide{queue, std::vector{BFloat16(1.0)}};
    bits(queue, one, out, small, Float8E4M3(2.0), wide, BFloat16(2.0));
    EXPECT_THAT(out.to_host(queue), ElementsAre(0x38, 0x40, 0x3F80, 0x4000));
    bits(queue, one, out, small, Argument::number(-2.1), wide, Argument::number(-2.001));
    EXPECT_THAT(out.to_host(queue), ElementsAre(0x38, 0xC0, 0x3F80, 0xC000));

    const auto refused = [&](const auto &...arguments) {
        return refusal([&] { bits(queue, one, out, arguments...); });
    };
    const Float8E4M3 a(0.0);
    const BFloat16 b(0.0);
    EXPECT_THAT(refused(Array<Float8E5M2>(queue, 1), a, wide, b), mentions("small", "e5m2"));
    EXPECT_THAT(refused(small, Float8E5M2(0.0), wide, b), mentions("'a'", "e5m2"));
    EXPECT_THAT(refused(small, Argument::number(500), wide, b), mentions("'a'", "range"));
    EXPECT_THAT(refused(small, 1.0F, wide, b), mentions("'a'", "float"));
    EXPECT_THAT(refused(small, a, Array<Half>(queue, 1), b), mentions("wide", "half"));
    EXPECT_THAT(refused(small, a, wide, Half(0.0)), mentions("'b'", "half"));
}

TEST_P(SmallFloats, AreReadAsCudaReadsThem) {
    if (!on_cuda())
        GTEST_SKIP() << "only CUDA has these headers";
    const Program program{context, Source::cuda(R"(
        #include <cuda_bf16.h>
        #include <cuda_fp8.h>
        __global__ void widen(float *out, __nv_fp8_e4m3 a, __nv_fp8_e5m2 b, __nv_bfloat16 c) {
            out[0] = float(a), out[1] = float(b), out[2] = float(c);
        })")};
    Array<float> out{queue, 3};
    program.kernel("widen")(queue, one, out, Float8E4M3(-0.3), Float8E5M2(1000), BFloat16(3.14159));
    EXPECT_THAT(out.to_host(queue), ElementsAre(-0.3125F, 1024.0F, 3.140625F));
}

} // namespace
} // namespace hotkern::test
