#pragma once

#include <cstddef>
#include <cstdint>

namespace hotkern::runtime {

/// A StridedCopy in words, as the copy kernels take it. Axes are innermost first, and unused ones have the extent 1.
struct CopyAxes {
    static constexpr std::size_t most = 8;

    std::int64_t to = 0;
    std::int64_t from = 0;
    std::uint64_t count = 1;
    std::uint64_t extent[most] = {1, 1, 1, 1, 1, 1, 1, 1};
    std::int64_t to_stride[most] = {};
    std::int64_t from_stride[most] = {};
};

inline constexpr std::size_t copy_tile = 32;

/// Portable source, which needs WORD defined as an unsigned type.
/// - hotkern_copy moves one word for each work-item.
/// - hotkern_turn transposes. Shipped bundles hold it under this name.
///   It is for a destination that is densest along axis 0 and a source that is densest along axis 1. Each
///   group takes a tile through local memory, so that neighbours both read and write neighbouring words. Its
///   indices in the tile have 64 bits: with 32, Intel's CPU driver makes code that crashes.
inline constexpr const char *copy_source = R"(
typedef struct { int64_t to, from; uint64_t count, extent[8]; int64_t to_stride[8], from_stride[8]; } Axes;

#define STEP(axis) if (rest != 0) { \
    const uint64_t outer = rest < axes.extent[axis] ? 0 : rest / axes.extent[axis]; \
    const int64_t at = rest - outer * axes.extent[axis]; \
    to_at += at * axes.to_stride[axis]; from_at += at * axes.from_stride[axis]; rest = outer; }
#define OUTER_STEPS STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7)

KERNEL void hotkern_copy(GLOBAL_MEM WORD *to, GLOBAL_MEM const WORD *from, Axes axes) {
    uint64_t rest = get_global_id(0);
    if (rest >= axes.count)
        return;
    int64_t to_at = axes.to, from_at = axes.from;
    STEP(0) STEP(1) OUTER_STEPS
    to[to_at] = from[from_at];
}

KERNEL void hotkern_turn(GLOBAL_MEM WORD *to, GLOBAL_MEM const WORD *from, Axes axes) {
    LOCAL_MEM_DECL WORD tile[32][33];
    const uint across = (axes.extent[0] + 31) / 32, down = (axes.extent[1] + 31) / 32, group = get_group_id(0);
    const int64_t x = (int64_t)(group % across) * 32, y = (int64_t)(group / across % down) * 32;
    const int64_t width = axes.extent[0] - x, height = axes.extent[1] - y;
    uint64_t rest = group / across / down;
    int64_t to_at = axes.to + x * axes.to_stride[0] + y * axes.to_stride[1];
    int64_t from_at = axes.from + x * axes.from_stride[0] + y * axes.from_stride[1];
    OUTER_STEPS
    const int64_t lane = get_local_id(0) % 32, first = get_local_id(0) / 32;
    for (int k = 0; k < 32; k += 8)
        if (first + k < width && lane < height)
            tile[first + k][lane] = from[from_at + (first + k) * axes.from_stride[0] + lane * axes.from_stride[1]];
    LOCAL_BARRIER;
    for (int k = 0; k < 32; k += 8)
        if (lane < width && first + k < height)
            to[to_at + lane * axes.to_stride[0] + (first + k) * axes.to_stride[1]] = tile[lane][first + k];
}
)";

/// The local size that hotkern_turn is written for.
inline constexpr std::size_t copy_group = 256;

} // namespace hotkern::runtime
