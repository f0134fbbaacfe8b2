#pragma once

#include <hotkern/export.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace hotkern {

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

enum class DeviceType { gpu, cpu, other };

struct DeviceInfo {
    Api api{};
    std::string id; ///< "cuda:0" or "opencl:1", as HOTKERN_DEVICE takes it
    std::string name;
    std::string vendor;
    std::string platform;
    std::string driver; ///< The driver's version
    std::string target; ///< The architecture on CUDA, such as "sm_90"; the device's version on OpenCL
    DeviceType type = DeviceType::other;
    std::size_t compute_units = 0;
    std::size_t warp_size = 1;
    std::size_t max_local_size = 0; ///< Work-items in a group, all dimensions together
    std::size_t max_local_sizes[3] = {};
    std::size_t max_groups[3] = {};
    std::uint64_t global_memory = 0;
    std::uint64_t max_buffer_size = 0;
    std::size_t local_memory = 0; ///< The most that a group can have, static and dynamic together
    std::size_t constant_memory = 0;
    std::size_t max_parameter_bytes = 0;
    std::size_t view_alignment = 1; ///< A view can be passed bare if its byte offset is a multiple of this
    bool has_double = false;
    bool has_half = false; ///< For arithmetic and by value; every device can store halves
    bool has_global_offset = false;
    bool has_clusters = false;
    bool has_cooperative_launch = false;
};

} // namespace hotkern
