#pragma once

#include "backend/opencl/owned.hpp"

// PoCL makes machine code on a thread of its own when a kernel first runs with a local size, with or without an
// offset, and on a small or a large grid. Each such combination is a variant.

namespace hotkern::backend::opencl {

/// Never 0.
using VariantKey = std::uint64_t;

inline VariantKey variant_key(const Grid &grid, const std::size_t (&global)[3]) {
    constexpr std::size_t small_grid_limit = 65535;
    const bool has_offset = (grid.offset[0] | grid.offset[1] | grid.offset[2]) != 0;
    const bool is_large =
        global[0] >= small_grid_limit || global[1] >= small_grid_limit || global[2] >= small_grid_limit;
    return VariantKey{grid.local[0]} << 42 | VariantKey{grid.local[1]} << 22 | VariantKey{grid.local[2]} << 2 |
           VariantKey{has_offset} << 1 | VariantKey{is_large};
}

/// Such as "saxpy 64x1x1 offset large".
std::string variant_name(std::string_view kernel, VariantKey key);

/// As PoCL names the folder that holds the variant's code.
std::string variant_folder(VariantKey key);

/// The module's `on_variant` is called once `launch` is seen to be done, which is the only sure sign that the driver
/// has written the code. The process's exit waits for that too.
void expect_variant(std::shared_ptr<Module> module, std::string variant, Owned<cl_event> launch);

/// Call after waiting for the device, with no lock held. Costs one load while no variant is expected.
void report_finished_variants() noexcept;

} // namespace hotkern::backend::opencl
