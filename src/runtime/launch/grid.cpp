#include "runtime/launch/grid.hpp"

#include "runtime/launch/refusal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace hotkern::runtime {

namespace {

[[gnu::cold]] std::string sizes_text(const std::size_t *sizes, unsigned rank) {
    std::string text = std::to_string(sizes[0]);
    for (unsigned dimension = 1; dimension < rank; ++dimension)
        text += fmt::format(" x {}", sizes[dimension]);
    return text;
}

template <class... Values>
[[noreturn, gnu::cold, gnu::noinline]] void refuse_sizes(const DeviceKernel &kernel,
                                                         fmt::format_string<Values...> format, Values &&...values) {
    refuse(kernel, fmt::format(format, std::forward<Values>(values)...));
}

/// Powers of two are preferred even where a larger divisor exists, since PoCL compiles anew for each local size.
std::size_t good_divisor(std::size_t extent, std::size_t limit, std::atomic<std::uint64_t> &last_search) {
    const std::size_t power = std::min(extent & (~extent + 1), std::bit_floor(limit));
    if (power >= 32 || power == extent || power == limit)
        return power;
    const std::uint64_t question = extent << 9U | limit;
    const std::uint64_t last = last_search.load(std::memory_order_relaxed);
    if (last >> 9U == question && extent >> 46U == 0)
        return last & 511U;
    std::size_t divisor = std::min(extent, limit);
    while (extent % divisor != 0)
        --divisor;
    last_search.store(question << 9U | divisor, std::memory_order_relaxed);
    return divisor;
}

void choose_local_size(const DeviceKernel &kernel, const Range &extent, bool exact, backend::Grid &grid) {
    std::size_t budget = std::min(good_local_size, kernel.function->limits.max_local_size);
    for (unsigned dimension = 0; dimension < grid.rank; ++dimension) {
        std::size_t limit = std::min(budget, kernel.info->max_local_sizes[dimension]);
        if (dimension == 0 && grid.rank > 1 && extent[1] >= 8)
            limit = std::min<std::size_t>(limit, 32);
        if (exact)
            grid.local[dimension] = good_divisor(extent[dimension], limit, kernel.last_divisor[dimension]);
        else
            grid.local[dimension] = grid.rank == 1 || extent[dimension] >= std::bit_floor(limit)
                                        ? std::bit_floor(limit)
                                        : std::bit_ceil(extent[dimension]);
        budget /= grid.local[dimension];
    }
}

void set_local_size(const DeviceKernel &kernel, const Launch &launch, const Range &extent, backend::Grid &grid) {
    const KernelLimits &limits = kernel.function->limits;
    const std::size_t *required = limits.required_local_size;
    if (launch.local.rank == 0 && required[0] == 0) {
        if (launch.groups.rank != 0)
            refuse_sizes(kernel, "a count of groups needs a local size");
        return choose_local_size(kernel, extent, launch.global.rank != 0, grid);
    }

    const std::size_t *wanted = launch.local.rank != 0 ? launch.local.sizes : required;
    std::size_t total = 1;
    for (unsigned dimension = 0; dimension < grid.rank; ++dimension) {
        grid.local[dimension] = wanted[dimension];
        if (wanted[dimension] - 1 >= kernel.info->max_local_sizes[dimension])
            refuse_sizes(kernel, "the local size {} is not allowed: on {} it goes from 1 up to {}",
                         sizes_text(wanted, grid.rank), describe(*kernel.info),
                         sizes_text(kernel.info->max_local_sizes, grid.rank));
        total *= wanted[dimension];
    }
    if (required[0] != 0 && !std::equal(grid.local, grid.local + 3, required))
        refuse_sizes(kernel, "its source requires the local size {}, but the launch has {}", sizes_text(required, 3),
                     sizes_text(grid.local, grid.rank));
    if (total > limits.max_local_size)
        refuse_sizes(kernel, "the local size {} is more than the {} work-items that a group of it can have on {}",
                     sizes_text(wanted, grid.rank), limits.max_local_size, describe(*kernel.info));
}

/// The parts that few launches have.
[[gnu::noinline]] void set_extras(const DeviceKernel &kernel, const Launch &launch, backend::Grid &grid) {
    const DeviceInfo &info = *kernel.info;
    if (launch.cooperative && !info.has_cooperative_launch)
        refuse_sizes(kernel, "{} has no cooperative launch", describe(info));
    grid.cooperative = launch.cooperative;
    grid.dependent = launch.dependent && kernel.device->hardware->has_dependent_launch;

    for (unsigned dimension = 0; dimension < launch.offset.rank; ++dimension) {
        grid.offset[dimension] = launch.offset[dimension];
        if (launch.offset[dimension] != 0 && !info.has_global_offset)
            refuse_sizes(kernel, "{} has no global offset. Pass the offset as an argument", describe(info));
        if (launch.offset[dimension] > SIZE_MAX - grid.groups[dimension] * grid.local[dimension])
            refuse_sizes(kernel, "the global offset {} puts ids past 64 bits", launch.offset[dimension]);
    }

    if (launch.cluster.rank == 0)
        return;
    if (!info.has_clusters)
        refuse_sizes(kernel, "{} has no clusters: they need CUDA and sm_90 or later", describe(info));
    for (unsigned dimension = 0; dimension < 3; ++dimension) {
        const std::size_t size = dimension < grid.rank ? launch.cluster[dimension] : 1;
        if (size != 0 && size <= UINT16_MAX && launch.at_least.rank != 0)
            grid.groups[dimension] = (grid.groups[dimension] + size - 1) / size * size;
        if (size == 0 || grid.groups[dimension] % size != 0)
            refuse_sizes(kernel, "the cluster size {} does not divide the {} groups",
                         sizes_text(launch.cluster.sizes, grid.rank), sizes_text(grid.groups, grid.rank));
        grid.cluster[dimension] = static_cast<unsigned>(size);
    }
}

void check_rank(const DeviceKernel &kernel, const char *what, const Range &range, unsigned rank) {
    if (range.rank != 0 && range.rank != rank)
        refuse_sizes(kernel, "the {} has {} dimensions, but the launch has {}", what, range.rank, rank);
}

void check_total_groups(const DeviceKernel &kernel, const backend::Grid &grid) {
    const std::size_t most = kernel.device->hardware->max_total_groups;
    std::size_t total = 1;
    for (unsigned dimension = 0; dimension < grid.rank; ++dimension)
        if (__builtin_mul_overflow(total, grid.groups[dimension], &total) || total > most)
            refuse_sizes(kernel, "{} groups are too many: the limit on {} is {} in all",
                         sizes_text(grid.groups, grid.rank), describe(*kernel.info), most);
}

} // namespace

bool plan_grid(const DeviceKernel &kernel, const Launch &launch, backend::Grid &grid,
               const std::size_t (&max_groups)[3]) {
    const Range &extent = launch.global.rank != 0     ? launch.global
                          : launch.at_least.rank != 0 ? launch.at_least
                                                      : launch.groups;
    if (extent.rank - 1 > 2 || extent.rank != launch.global.rank + launch.at_least.rank + launch.groups.rank)
        refuse_sizes(kernel, "a launch needs exactly one of a global size, at_least and groups");
    grid.rank = extent.rank;
    check_rank(kernel, "local size", launch.local, grid.rank);
    check_rank(kernel, "global offset", launch.offset, grid.rank);
    check_rank(kernel, "cluster size", launch.cluster, grid.rank);
    for (unsigned dimension = 0; dimension < grid.rank; ++dimension)
        if (extent[dimension] == 0)
            return false;

    set_local_size(kernel, launch, extent, grid);
    for (unsigned dimension = 0; dimension < grid.rank; ++dimension) {
        const std::size_t local = grid.local[dimension];
        std::size_t groups = extent[dimension];
        if (launch.groups.rank == 0) {
            groups = (extent[dimension] - 1) / local + 1;
            if (launch.global.rank != 0 && groups * local != extent[dimension])
                refuse_sizes(kernel,
                             "the local size {} does not divide the global size {}. Give the size as at_least to "
                             "have it rounded up, or leave the local size out",
                             sizes_text(grid.local, grid.rank), sizes_text(extent.sizes, grid.rank));
        }
        std::size_t items = 0;
        if (groups > max_groups[dimension] || __builtin_mul_overflow(groups, local, &items))
            refuse_sizes(kernel, "{} groups in dimension {} are too many: the limit on {} is {}", groups, dimension,
                         describe(*kernel.info), std::min(max_groups[dimension], SIZE_MAX / local));
        grid.groups[dimension] = groups;
    }
    if (grid.rank > 1)
        check_total_groups(kernel, grid);
    if (launch.cooperative || launch.dependent || (launch.offset.rank | launch.cluster.rank) != 0)
        set_extras(kernel, launch, grid);
    return true;
}

bool plan_unfolded_grid(const DeviceKernel &kernel, const Launch &launch, backend::Grid &grid) {
    const Launch sizes{launch.global, launch.at_least, launch.groups, launch.local, {}, launch.cluster};
    return launch.cluster.rank != 0 ? plan_grid(kernel, sizes, grid)
                                    : plan_grid(kernel, sizes, grid, {kernel.info->max_groups[0], SIZE_MAX, SIZE_MAX});
}

} // namespace hotkern::runtime
