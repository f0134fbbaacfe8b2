// The rules for tensor maps, and that they are the driver's.

#include "gpu_fixture.hpp"

#include "backend/cuda/context.hpp"
#include "backend/cuda/tensor_map.hpp"

#include <gmock/gmock.h>

#include <random>

namespace hotkern::backend::cuda {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::PrintToString;

struct MapCase {
    Shape shape{100, 64};
    std::vector<std::ptrdiff_t> strides{64, 1};
    Shape box{8, 16};
    TensorMapOptions options{};
    const Type *type = &type_of<float>();
    Native address = 1024;

    TiledTensor described(std::size_t shared_memory = 227 << 10) const {
        return describe_tiled({address, *type, shape, strides, box, options}, shared_memory);
    }

    std::string refusal(std::size_t shared_memory = 227 << 10) const {
        try {
            described(shared_memory);
        } catch (const ArgumentError &error) {
            return error.what();
        }
        return "";
    }
};

TEST(TensorMapRules, PutTheInnermostDimensionFirst) {
    const TiledTensor tensor = MapCase{Shape{3, 100, 60},
                                       {6400, 64, 1},
                                       Shape{1, 8, 16},
                                       {.swizzle = 64, .l2_promotion = 256, .steps = Shape{1, 2, 1}, .fill_nan = true}}
                                   .described();
    EXPECT_EQ(tensor.rank, 3U);
    EXPECT_THAT(tensor.extents, ElementsAre(60, 100, 3, 0, 0));
    EXPECT_THAT(tensor.strides, ElementsAre(4, 256, 25600, 0, 0));
    EXPECT_THAT(tensor.box, ElementsAre(16, 8, 1, 0, 0));
    EXPECT_THAT(tensor.steps, ElementsAre(1, 2, 1, 0, 0));
    EXPECT_THAT((std::vector{tensor.data_type, tensor.swizzle, tensor.l2_promotion, tensor.fill}),
                ElementsAre(map_float32, 2, 3, map_fill_nan));
}

TEST(TensorMapRules, TellTypesApartAsReductionsNeed) {
    const auto data_type = [](const Type &type) { return MapCase{.type = &type}.described().data_type; };
    EXPECT_EQ(data_type(type_of<int>()), map_int32);
    EXPECT_EQ(data_type(type_of<unsigned>()), map_uint32);
    EXPECT_EQ(data_type(type_of<Half>()), map_float16);
    EXPECT_EQ(data_type(type_of<BFloat16>()), map_bfloat16);
    EXPECT_EQ(data_type(type_of<signed char>()), map_uint8);
    EXPECT_EQ(data_type(complex_type_of(Scalar::f32)), map_uint64);
    EXPECT_EQ(MapCase{.options = {.tf32 = true}}.described().data_type, map_tf32);
}

TEST(TensorMapRules, IgnoreTheStrideOfOneElement) {
    EXPECT_THAT((MapCase{Shape{1, 7}, {7, 1}, Shape{1, 4}}.described().strides), ElementsAre(4, 32, 0, 0, 0));
    EXPECT_THAT((MapCase{Shape{5, 1}, {4, -9}, Shape{1, 4}}.described().strides), ElementsAre(4, 16, 0, 0, 0));
}

TEST(TensorMapRules, AreEachNamed) {
    const Shape cube{4, 4, 8};
    const std::pair<MapCase, const char *> cases[] = {
        {{Shape{}, {}, Shape{}}, "from 1 to 5 dimensions"},
        {{Shape{2, 2, 2, 2, 2, 4}, {64, 32, 16, 8, 4, 1}, Shape{1, 1, 1, 1, 1, 4}}, "from 1 to 5 dimensions"},
        {{.box = Shape{16}}, "box must have as many"},
        {{.shape = Shape{0, 64}}, "dimension 0 must have from 1 to 2^32"},
        {{.shape = Shape{(1LL << 32) + 1, 64}}, "dimension 0 must have from 1 to 2^32"},
        {{.strides = {1, 100}}, "Transpose"},
        {{.strides = {65, 1}}, "260 bytes, but must be a multiple of 16"},
        {{.strides = {-64, 1}}, "negative"},
        {{.strides = {1LL << 38, 1}}, "2^40"},
        {{.address = 1028}, "starts 4 past"},
        {{.box = Shape{257, 16}}, "dimension 0 of the box must have from 1 to 256"},
        {{.box = Shape{8, 0}}, "dimension 1 of the box"},
        {{.box = Shape{8, 6}}, "24 bytes, but must have a multiple of 16"},
        {{.box = Shape{256, 256}}, "262144 bytes"},
        {{.options = {.swizzle = 32}}, "64 bytes, which is more than the swizzle of 32"},
        {{.options = {.swizzle = 48}}, "swizzle must be"},
        {{.options = {.l2_promotion = 32}}, "l2_promotion must be"},
        {{.options = {.interleave = 64}}, "interleave must be"},
        {{.options = {.interleave = 16}}, "at least 3 dimensions"},
        {{cube, {32, 8, 1}, cube, {.interleave = 32}}, "needs a swizzle of 32"},
        {{cube, {48, 12, 1}, cube, {.swizzle = 32, .interleave = 32}}, "multiple of 32"},
        {{.options = {.steps = Shape{2}}}, "steps must have as many"},
        {{.options = {.steps = Shape{9, 1}}}, "from 1 to 8, not 9"},
        {{.options = {.steps = Shape{1, 2}}}, "would ignore"},
        {{.options = {.fill_nan = true}, .type = &type_of<int>()}, "fill_nan needs"},
        {{.options = {.tf32 = true}, .type = &type_of<double>()}, "tf32 needs"},
        {{.type = &type_of(Scalar::f32, 4)}, "not 16"},
    };
    for (const auto &[broken, rule] : cases)
        EXPECT_THAT(broken.refusal(), HasSubstr(rule));
}

class TensorMapsOnGpu : public WithGpu {};

TEST_F(TensorMapsOnGpu, AreRefusedJustWhereTheDriverRefusesThem) {
    if (!gpu->info.has_tensor_maps)
        GTEST_SKIP() << "needs a GPU from sm_90 on";
    const std::shared_ptr<Memory> memory = device->allocate(1024);
    const CurrentContext scope(device->domain);
    std::mt19937 random(7);
    const auto one_of = [&](std::initializer_list<unsigned> values) {
        return values.begin()[random() % values.size()];
    };
    int accepted = 0;
    int disagreements = 0;
    for (int round = 0; round < 20000 && disagreements < 12; ++round) {
        const unsigned rank = one_of({1, 2, 3, 4, 5});
        const unsigned interleave = one_of({0, 0, 0, 1, 2});
        const unsigned swizzle = one_of({0, 0, 1, 2, 3});
        TiledTensor raw{.data_type = map_float16, .rank = rank, .interleave = int(interleave), .swizzle = int(swizzle)};
        std::vector<std::size_t> shape(rank), box(rank), steps(rank);
        std::vector<std::ptrdiff_t> strides(rank);
        for (unsigned inner = 0; inner < rank; ++inner) {
            const unsigned outer = rank - 1 - inner;
            shape[outer] = raw.extents[inner] = one_of({2, 7, 64, 1000});
            raw.strides[inner] = inner == 0 ? 2 : one_of({0, 16, 24, 64, 4096, 4096, 1U << 20U, 1U << 20U});
            strides[outer] = static_cast<std::ptrdiff_t>(raw.strides[inner] / 2);
            box[outer] = raw.box[inner] = one_of({1, 3, 8, 8, 16, 16, 32, 56, 57, 64, 256, 264});
            steps[outer] = raw.steps[inner] = inner == 0 && interleave == 0 ? 1 : one_of({1, 1, 1, 1, 2, 3, 8, 9});
        }
        const MapCase ours{Shape(shape),     strides,
                           Shape(box),       {swizzle != 0 ? 16U << swizzle : 0, 16 * interleave, 0, Shape(steps)},
                           &type_of<Half>(), memory->native + one_of({0, 0, 0, 0, 8, 16})};
        TensorMapBytes map{};
        const bool is_taken =
            driver.encode_tensor_map(&map, raw.data_type, rank, handle_of<void>(ours.address), raw.extents,
                                     raw.strides + 1, raw.box, raw.steps, raw.interleave, raw.swizzle, 0, 0) == success;
        const std::string refusal = ours.refusal(gpu->info.local_memory);
        accepted += is_taken ? 1 : 0;
        // The driver lets these through, though its manual forbids the first and no kernel has room for the second.
        if (is_taken &&
            testing::Value(refusal, testing::AnyOf(HasSubstr("needs a swizzle"), HasSubstr("shared memory"))))
            continue;
        disagreements += is_taken != refusal.empty() ? 1 : 0;
        EXPECT_EQ(is_taken, refusal.empty())
            << refusal << ": shape " << PrintToString(shape) << ", strides " << PrintToString(strides) << ", box "
            << PrintToString(box) << ", steps " << PrintToString(steps) << ", swizzle " << ours.options.swizzle
            << ", interleave " << ours.options.interleave << ", at " << ours.address % 32;
    }
    EXPECT_GT(accepted, 500);
}

} // namespace
} // namespace hotkern::backend::cuda
