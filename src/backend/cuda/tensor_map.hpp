#pragma once

#include "backend/device.hpp"

#include <cstdint>

namespace hotkern::backend::cuda {

/// The arguments of cuTensorMapEncodeTiled. Dimensions are innermost first.
struct TiledTensor {
    static constexpr std::size_t max_rank = 5;

    int data_type = 0;
    unsigned rank = 0;
    std::uint64_t extents[max_rank] = {};
    std::uint64_t strides[max_rank] = {}; ///< In bytes. The driver takes them from the second on.
    std::uint32_t box[max_rank] = {};
    std::uint32_t steps[max_rank] = {};
    int interleave = 0;
    int swizzle = 0;
    int l2_promotion = 0;
    int fill = 0;
};

/// Needs no driver. Throws ArgumentError for each rule of the driver's, which itself says only "invalid argument".
/// `shared_memory` is the most that a group can have.
TiledTensor describe_tiled(const TensorMapRequest &request, std::size_t shared_memory);

/// The context must be current. `architecture` is the GPU's, such as 90.
TensorMapBytes encode_tiled(const TiledTensor &tensor, Native address, int architecture);

} // namespace hotkern::backend::cuda
