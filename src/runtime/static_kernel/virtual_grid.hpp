#pragma once

#include <hotkern/build_options.hpp>
#include <hotkern/device_info.hpp>
#include <hotkern/size.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace hotkern::runtime {

/// A virtual grid of any rank on a device's real one. Work-items of a group, and groups, are each numbered in
/// row-major order; the first number is the real local id in x, and the second fills x, then y, then z.
struct VirtualGrid {
    // Outermost first
    std::vector<std::size_t> global;
    std::vector<std::size_t> local;
    std::vector<std::size_t> groups;

    Range real_groups;
    Range real_local;

    /// Whether some groups reach past the global size.
    bool has_partial_groups() const;

    bool operator==(const VirtualGrid &) const = default;
};

/// A local size of at most `budget` work-items that keeps the last dimension's together and leaves few idle.
std::vector<std::size_t> choose_local_extents(const std::vector<std::size_t> &global, std::size_t budget,
                                              std::size_t warp);

/// The same where no work-item may be idle: each extent divides the global one.
std::vector<std::size_t> choose_dividing_extents(const std::vector<std::size_t> &global, std::size_t budget);

/// Throws ArgumentError if the sizes do not fit each other or the device.
VirtualGrid make_virtual_grid(const std::vector<std::size_t> &global, const std::vector<std::size_t> &local,
                              const DeviceInfo &device);

/// Portable source for the virtual ids and sizes and the skip test, whose names start with `prefix`.
std::string virtual_grid_functions(const VirtualGrid &grid, const std::string &prefix);

/// Adds the template value `static`, which has those functions.
BuildOptions with_static_value(BuildOptions options, const VirtualGrid &grid);

} // namespace hotkern::runtime
