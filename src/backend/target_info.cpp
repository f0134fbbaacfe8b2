#include "backend/target_info.hpp"

#include <charconv>

namespace hotkern::backend {

namespace {

/// The most shared memory that a block can opt in to, from the CUDA Programming Guide's table of capabilities.
std::size_t shared_kibibytes(int architecture) {
    switch (architecture) {
    case 70:
    case 72:
        return 96;
    case 75:
        return 64;
    case 80:
    case 87:
        return 163;
    default:
        return architecture < 70 ? 48 : architecture >= 90 && architecture < 120 ? 227 : 99;
    }
}

} // namespace

DeviceInfo info_of_target(std::string_view target) {
    const std::string_view number = target.substr(target.find('_') + 1);
    int architecture = 0;
    std::from_chars(number.data(), number.data() + number.size(), architecture);
    return {.api = Api::cuda,
            .target = "sm_" + std::to_string(architecture),
            .type = DeviceType::gpu,
            .warp_size = 32,
            .max_local_size = 1024,
            .max_local_sizes = {1024, 1024, 64},
            .max_groups = {INT32_MAX, 65535, 65535},
            .local_memory = shared_kibibytes(architecture) * 1024,
            .constant_memory = 65536,
            .has_double = true,
            .has_half = architecture >= 53,
            .has_clusters = architecture >= 90,
            .has_tensor_maps = architecture >= 90};
}

} // namespace hotkern::backend
