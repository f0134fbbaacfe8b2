#include "runtime/static_kernel/virtual_grid.hpp"

#include <hotkern/error.hpp>
#include <hotkern/shape.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <span>

namespace hotkern::runtime {

namespace {

std::size_t divide_up(std::size_t count, std::size_t size) {
    return count / size + (count % size != 0 ? 1 : 0);
}

/// SIZE_MAX if it is more.
std::size_t product_of(std::span<const std::size_t> extents) {
    std::size_t product = 1;
    for (const std::size_t extent : extents)
        if (__builtin_mul_overflow(product, extent, &product))
            product = SIZE_MAX;
    return product;
}

/// As few dimensions as will hold the groups, with as few to spare.
Range spread_groups(std::size_t count, const std::size_t (&limits)[3]) {
    const std::size_t z = divide_up(divide_up(count, limits[0]), limits[1]);
    if (count <= limits[0])
        return count;
    const std::size_t y = divide_up(divide_up(count, z), limits[0]);
    const std::size_t x = divide_up(divide_up(count, z), y);
    return z == 1 ? Range(x, y) : Range(x, y, z);
}

/// One coordinate of the row-major index `flat`.
std::string coordinate_of(const std::string &flat, std::span<const std::size_t> extents, std::size_t dimension) {
    if (product_of(extents) == 0 || extents[dimension] == 1)
        return "0";
    const std::size_t stride = product_of(extents.subspan(dimension + 1));
    const std::string outer = stride == 1 ? flat : fmt::format("{} / {}u", flat, stride);
    return dimension == 0 ? outer : fmt::format("{} % {}u", outer, extents[dimension]);
}

} // namespace

std::vector<std::size_t> choose_local_extents(const std::vector<std::size_t> &global, std::size_t budget,
                                              std::size_t warp) {
    std::vector<std::size_t> local(global.size(), 1);
    for (std::size_t dimension = global.size(); dimension-- > 0; budget /= local[dimension]) {
        const std::size_t extent = std::max<std::size_t>(global[dimension], 1);
        local[dimension] = divide_up(extent, divide_up(extent, budget));
        // Groups that start at whole warps read aligned memory.
        if (dimension + 1 == global.size() && extent > budget)
            local[dimension] = std::min(divide_up(local[dimension], warp) * warp, budget);
    }
    return local;
}

std::vector<std::size_t> choose_dividing_extents(const std::vector<std::size_t> &global, std::size_t budget) {
    std::vector<std::size_t> local(global.size(), 1);
    for (std::size_t dimension = global.size(); dimension-- > 0; budget /= local[dimension])
        for (local[dimension] = budget; global[dimension] % local[dimension] != 0;)
            --local[dimension];
    return local;
}

bool VirtualGrid::has_partial_groups() const {
    return !std::equal(global.begin(), global.end(), local.begin(),
                       [](std::size_t whole, std::size_t part) { return whole % part == 0; });
}

VirtualGrid make_virtual_grid(const std::vector<std::size_t> &global, const std::vector<std::size_t> &local,
                              const DeviceInfo &device) {
    const auto refusal = [&](std::string_view problem) {
        return ArgumentError(fmt::format("a static kernel cannot have the global size {} and the local size {}: {}",
                                         to_string(Shape(global)), to_string(Shape(local)), problem));
    };
    if (local.size() != global.size())
        throw refusal("their ranks differ");
    const std::size_t items = product_of(local);
    const std::size_t most_items = std::min(device.max_local_size, device.max_local_sizes[0]);
    if (items == 0 || items > most_items)
        throw refusal(fmt::format("a group on {} has from 1 to {} work-items", device.id, most_items));

    VirtualGrid grid{global, local, global, {}, items};
    std::transform(global.begin(), global.end(), local.begin(), grid.groups.begin(), divide_up);
    const std::size_t count = product_of(grid.groups);
    if (count > INT64_MAX / items || count > product_of(device.max_groups))
        throw refusal(fmt::format("{} runs at most {} such groups", device.id,
                                  std::min<std::size_t>(INT64_MAX / items, product_of(device.max_groups))));
    grid.real_groups = spread_groups(count, device.max_groups);
    grid.real_local.rank = grid.real_groups.rank;
    std::fill_n(grid.real_local.sizes + 1, grid.real_local.rank - 1, 1);
    return grid;
}

std::string virtual_grid_functions(const VirtualGrid &grid, const std::string &prefix) {
    std::string text;
    const auto define = [&](const char *type, const char *name, const char *parameter, const std::string &value) {
        text += fmt::format("FUNCTION INLINE {} {}{}({}) {{ return {}; }}\n", type, prefix, name, parameter, value);
    };
    // Past the rank an id is 0 and a size is 1, as in OpenCL.
    const auto define_each = [&](const char *name, const char *past_rank, const auto &value_at) {
        std::string value;
        for (std::size_t dimension = 0; dimension < grid.global.size(); ++dimension)
            value += fmt::format("hk_d == {} ? {} : ", dimension, value_at(dimension));
        define("VSIZE_T", name, "uint hk_d", value + past_rank);
    };
    const auto define_sizes = [&](const char *name, const std::vector<std::size_t> &sizes) {
        define_each(name, "1", [&](std::size_t dimension) { return fmt::format("{}u", sizes[dimension]); });
    };

    // 32 bits where they will do: a GPU has no 64-bit multiplier to divide with.
    const Range &real = grid.real_groups;
    const std::size_t launched = product_of({real.sizes, real.rank});
    std::string flat_group = fmt::format("get_group_id({})", real.rank - 1);
    for (unsigned dimension = real.rank - 1; dimension-- > 0;)
        flat_group = fmt::format("((VSIZE_T){} * {}u + get_group_id({}))", flat_group, real[dimension], dimension);
    define(launched <= UINT32_MAX ? "uint" : "VSIZE_T", "flat_group", "void", flat_group);
    flat_group = prefix + "flat_group()";

    define_sizes("local_size", grid.local);
    define_sizes("num_groups", grid.groups);
    define_sizes("global_size", grid.global);
    define_each("local_id", "0",
                [&](std::size_t at) { return coordinate_of("(uint)get_local_id(0)", grid.local, at); });
    define_each("group_id", "0", [&](std::size_t at) { return coordinate_of(flat_group, grid.groups, at); });
    define("VSIZE_T", "global_id", "uint hk_d",
           fmt::format("{0}group_id(hk_d) * {0}local_size(hk_d) + {0}local_id(hk_d)", prefix));

    std::string flat_id = "0";
    std::string skip =
        launched != product_of(grid.groups) ? fmt::format("{} >= {}u", flat_group, product_of(grid.groups)) : "";
    for (std::size_t dimension = 0; dimension < grid.global.size(); ++dimension) {
        const std::string id = fmt::format("{}global_id({})", prefix, dimension);
        flat_id += fmt::format(" + {} * {}u", id, product_of(std::span(grid.global).subspan(dimension + 1)));
        if (grid.global[dimension] % grid.local[dimension] != 0)
            skip += fmt::format("{}{} >= {}u", skip.empty() ? "" : " || ", id, grid.global[dimension]);
    }
    define("VSIZE_T", "global_flat_id", "void", flat_id);
    define("VSIZE_T", "global_flat_size", "void", fmt::format("{}u", product_of(grid.global)));
    define("bool", "skip", "void", skip.empty() ? "false" : skip);
    return text;
}

} // namespace hotkern::runtime
