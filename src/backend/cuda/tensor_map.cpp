#include "backend/cuda/tensor_map.hpp"

#include "backend/cuda/api.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace hotkern::backend::cuda {

namespace {

constexpr std::size_t max_box_extent = 256;
constexpr std::size_t max_box_step = 8;
constexpr std::uint64_t max_map_extent = std::uint64_t{1} << 32U;
constexpr std::uint64_t map_stride_limit = std::uint64_t{1} << 40U;

template <class... Values>
[[noreturn]] void refuse_map(fmt::format_string<Values...> format, Values &&...values) {
    throw ArgumentError(fmt::format(format, std::forward<Values>(values)...));
}

/// The driver numbers its choices of a size from 1, by powers of two, and has 0 for none.
int size_choice(const char *option, unsigned bytes, unsigned least, unsigned most) {
    if (bytes == 0)
        return 0;
    if (!std::has_single_bit(bytes) || bytes < least || bytes > most)
        refuse_map("{} must be 0 or a power of two from {} to {} bytes, not {}", option, least, most, bytes);
    return std::countr_zero(bytes / least) + 1;
}

/// The type matters to reductions and to filling. Other elements are moved as unsigned integers of their size.
int map_data_type(const Type &type, const TensorMapOptions &options) {
    const Scalar scalar = type.lanes == 1 ? type.scalar : Scalar::none;
    if (options.tf32 && scalar != Scalar::f32)
        refuse_map("tf32 needs elements of float");
    if (options.fill_nan && scalar < Scalar::f16)
        refuse_map("fill_nan needs elements of half, bfloat16, float or double");
    switch (scalar) {
    case Scalar::i32:
        return map_int32;
    case Scalar::i64:
        return map_int64;
    case Scalar::f16:
        return map_float16;
    case Scalar::bf16:
        return map_bfloat16;
    case Scalar::f32:
        return options.tf32 ? map_tf32 : map_float32;
    case Scalar::f64:
        return map_float64;
    default:
        break;
    }
    if (!std::has_single_bit(type.size) || type.size > 8)
        refuse_map("its elements must have 1, 2, 4 or 8 bytes, not {}. View the array as smaller ones", type.size);
    constexpr int unsigned_types[] = {map_uint8, map_uint16, map_uint32, map_uint64};
    return unsigned_types[std::countr_zero(type.size)];
}

void check_map_ranks(const TensorMapRequest &request) {
    const std::size_t rank = request.shape.rank();
    if (rank == 0 || rank > TiledTensor::max_rank)
        refuse_map("the array must have from 1 to {} dimensions. Reshape it", TiledTensor::max_rank);
    if (request.box.rank() != rank)
        refuse_map("the box must have as many dimensions as the array");
    if (const Shape &steps = request.options.steps; steps.rank() != 0 && steps.rank() != rank)
        refuse_map("the steps must have as many dimensions as the array");
    if (request.options.interleave != 0 && rank < 3)
        refuse_map("interleave needs at least 3 dimensions");
}

void take_map_array(const TensorMapRequest &request, TiledTensor &tensor) {
    const std::size_t alignment = std::max(request.options.interleave, 16U);
    std::uint64_t span = request.type.size; // of the dimensions so far
    for (unsigned inner = 0; inner < tensor.rank; ++inner) {
        const std::size_t dimension = tensor.rank - 1 - inner;
        const std::size_t extent = request.shape[dimension];
        if (extent == 0 || extent > max_map_extent)
            refuse_map("dimension {} must have from 1 to 2^32 elements", dimension);
        // Libraries give any stride to a dimension of one element, where it has no effect.
        const std::size_t unit = inner == 0 ? request.type.size : alignment;
        const auto stride = extent == 1 ? static_cast<std::int64_t>((span + unit - 1) / unit * unit % map_stride_limit)
                                        : request.strides[dimension] * static_cast<std::int64_t>(request.type.size);
        if (inner == 0 && stride != request.type.size)
            refuse_map("the last dimension must be contiguous, but its stride is {} elements. Transpose the array and "
                       "the box so that a contiguous one is last, or copy the array",
                       request.strides[dimension]);
        if (static_cast<std::uint64_t>(stride) >= map_stride_limit)
            refuse_map("the stride of dimension {} is {} bytes, but must be neither negative nor as much as 2^40. Copy "
                       "the array",
                       dimension, stride);
        tensor.extents[inner] = extent;
        tensor.strides[inner] = static_cast<std::uint64_t>(stride);
        if (tensor.strides[inner] % unit != 0)
            refuse_map("the stride of dimension {} is {} bytes, but must be a multiple of {}. Pad the array's rows",
                       dimension, stride, unit);
        span = std::max(span, tensor.strides[inner] * extent);
    }
    if (request.address % alignment != 0)
        refuse_map("the array must start at a multiple of {} bytes, but starts {} past one. Map the whole array, and "
                   "add the offset to the kernel's coordinates",
                   alignment, request.address % alignment);
}

void take_map_box(const TensorMapRequest &request, std::size_t shared_memory, TiledTensor &tensor) {
    const TensorMapOptions &options = request.options;
    std::size_t bytes = request.type.size;
    for (unsigned inner = 0; inner < tensor.rank; ++inner) {
        const std::size_t dimension = tensor.rank - 1 - inner;
        const std::size_t extent = request.box[dimension];
        const std::size_t step = options.steps.rank() != 0 ? options.steps[dimension] : 1;
        if (extent == 0 || extent > max_box_extent)
            refuse_map("dimension {} of the box must have from 1 to {} elements", dimension, max_box_extent);
        if (step == 0 || step > max_box_step)
            refuse_map("the step of dimension {} must be from 1 to {}, not {}", dimension, max_box_step, step);
        if (inner == 0 && step != 1 && options.interleave == 0)
            refuse_map("the step of the last dimension must be 1, since the GPU would ignore another");
        tensor.box[inner] = static_cast<std::uint32_t>(extent);
        tensor.steps[inner] = static_cast<std::uint32_t>(step);
        bytes *= (extent + step - 1) / step;
    }

    const std::size_t row = std::size_t{tensor.box[0]} * request.type.size;
    if (row % 16 != 0) // the driver asks for this with an interleave too
        refuse_map("the box's last dimension has {} bytes, but must have a multiple of 16", row);
    if (options.interleave == 0 && options.swizzle != 0 && row > options.swizzle)
        refuse_map("the box's last dimension has {} bytes, which is more than the swizzle of {}. Move the tile as "
                   "several narrower boxes",
                   row, options.swizzle);
    if (options.interleave == 32 && options.swizzle != 32)
        refuse_map("an interleave of 32 needs a swizzle of 32");
    if (bytes > shared_memory)
        refuse_map("the box has {} bytes, but a group can have only {} of shared memory", bytes, shared_memory);
}

/// Whether the tensor's first 128 KiB have no gap.
bool starts_densely(const TiledTensor &tensor) {
    std::uint64_t dense = tensor.strides[0] * tensor.extents[0];
    for (unsigned inner = 1; inner < tensor.rank && tensor.strides[inner] == dense; ++inner)
        dense *= tensor.extents[inner];
    return dense >= std::uint64_t{128} << 10U;
}

} // namespace

TiledTensor describe_tiled(const TensorMapRequest &request, std::size_t shared_memory) {
    const TensorMapOptions &options = request.options;
    TiledTensor tensor{.data_type = map_data_type(request.type, options),
                       .rank = static_cast<unsigned>(request.shape.rank()),
                       .interleave = size_choice("interleave", options.interleave, 16, 32),
                       .swizzle = size_choice("swizzle", options.swizzle, 32, 128),
                       .l2_promotion = size_choice("l2_promotion", options.l2_promotion, 64, 256),
                       .fill = options.fill_nan ? map_fill_nan : 0};
    check_map_ranks(request);
    take_map_array(request, tensor);
    take_map_box(request, shared_memory, tensor);
    return tensor;
}

TensorMapBytes encode_tiled(const TiledTensor &tensor, Native address, int architecture) {
    TensorMapBytes map{};
    check(driver.encode_tensor_map(&map, tensor.data_type, tensor.rank, handle_of<void>(address), tensor.extents,
                                   tensor.strides + 1, tensor.box, tensor.steps, tensor.interleave, tensor.swizzle,
                                   tensor.l2_promotion, tensor.fill),
          "make a tensor map");
    // Drivers set bit 85 also for tensors that are small or have gaps, and Blackwell GPUs then fault now and then.
    // NVIDIA's remedy is to clear it.
    if (architecture >= 100 && architecture < 130 && !starts_densely(tensor))
        map.bytes[85 / 8] &= static_cast<unsigned char>(~(1U << 85 % 8));
    return map;
}

} // namespace hotkern::backend::cuda
