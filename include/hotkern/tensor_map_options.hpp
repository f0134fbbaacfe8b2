#pragma once

#include <hotkern/shape.hpp>

namespace hotkern {

/// How a TensorMap moves its boxes. Sizes are in bytes, and 0 means none.
struct TensorMapOptions {
    unsigned swizzle = 0;      ///< 32, 64 or 128: the span within which shared memory is swizzled
    unsigned interleave = 0;   ///< 16 or 32, for layouts such as NC/8HWC8
    unsigned l2_promotion = 0; ///< 64, 128 or 256: how much is fetched into the L2 cache at once
    Shape steps{};             ///< Only every n-th element of the box is moved, along each dimension
    bool fill_nan = false;     ///< Elements outside the array read as NaN, and not as zero
    bool tf32 = false;         ///< Floats are rounded to TensorFloat-32 as they are loaded
};

/// A `CUtensorMap`, by its size and alignment.
struct alignas(64) TensorMapBytes {
    unsigned char bytes[128]; ///< Only the GPU can interpret them
};

} // namespace hotkern
