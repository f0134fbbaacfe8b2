#pragma once

#include <hotkern/export.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace hotkern {

/// The interface through which a device is driven.
enum class Api { opencl, cuda };

/// Only portable sources get the prelude and template rendering.
enum class Language { opencl, cuda, portable };

/// Every API, the preferred one first.
HOTKERN_API std::span<const Api> apis();

/// Every language that a source can be in.
HOTKERN_API std::span<const Language> languages();

/// The name that options and HOTKERN_DEVICE take, such as "cuda".
HOTKERN_API const char *to_string(Api api);

/// The name that options take, such as "portable".
HOTKERN_API const char *to_string(Language language);

/// What kind of hardware a device is.
enum class DeviceType { gpu, cpu, other };

/// A device's name, limits and abilities. Sizes of memory are in bytes.
struct DeviceInfo {
    Api api{};                           ///< How it is driven
    std::string id;                      ///< "cuda:0" or "opencl:1", as HOTKERN_DEVICE takes it
    std::string name;                    ///< As the driver gives it
    std::string vendor;                  ///< Who made it
    std::string platform;                ///< The OpenCL platform's name, or "CUDA"
    std::string driver;                  ///< The driver's version
    std::string target;                  ///< The architecture on CUDA, such as "sm_90"; the device's version on OpenCL
    DeviceType type = DeviceType::other; ///< The kind of hardware
    std::size_t compute_units = 0;       ///< Multiprocessors or cores
    std::size_t warp_size = 1;           ///< Work-items that run in step
    std::size_t max_local_size = 0;      ///< Work-items in a group, all dimensions together
    std::size_t max_local_sizes[3] = {}; ///< Work-items in a group, in each dimension
    std::size_t max_groups[3] = {};      ///< Groups in a launch, in each dimension
    std::uint64_t global_memory = 0;     ///< All of its memory
    std::uint64_t max_buffer_size = 0;   ///< The largest single allocation
    std::size_t local_memory = 0;        ///< The most that a group can have, static and dynamic together
    std::size_t constant_memory = 0;     ///< The most that constant arrays can have
    std::size_t max_parameter_bytes = 0; ///< Of all of a kernel's parameters together
    std::size_t view_alignment = 1;      ///< A view can be passed bare if its byte offset is a multiple of this
    bool has_double = false;             ///< Whether kernels can use `double`
    bool has_half = false;               ///< For arithmetic and by value; every device can store halves
    bool has_global_offset = false;      ///< Whether Launch::offset works
    bool has_clusters = false;           ///< Whether Launch::cluster works
    bool has_tensor_maps = false;        ///< Whether a TensorMap can be made
    bool has_cooperative_launch = false; ///< Whether Launch::cooperative works
    bool has_exact_division = true;      ///< Whether `/` and `sqrt` of floats can be correctly rounded
    bool has_ieee_floats = true;         ///< Whether floats round to nearest, and have subnormals, infinities and NaN
};

} // namespace hotkern
