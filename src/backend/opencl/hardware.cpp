#include "backend/opencl/hardware.hpp"

#include "backend/opencl/compiler.hpp"
#include "backend/opencl/traits.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace hotkern::backend::opencl {

namespace {

// From cl_nv_device_attribute_query and cl_amd_device_attribute_query.
constexpr cl_device_info nvidia_warp_size = 0x4003;
constexpr cl_device_info amd_wavefront_width = 0x4043;

std::string device_text(cl_device_id device, cl_device_info property) {
    return std::string(support::trim(query_text(cl.GetDeviceInfo, device, property)));
}

std::size_t warp_size_of(cl_device_id device, std::string_view extensions) {
    cl_uint size = 1;
    if (support::contains(extensions, "cl_nv_device_attribute_query"))
        cl.GetDeviceInfo(device, nvidia_warp_size, sizeof size, &size, nullptr);
    else if (support::contains(extensions, "cl_amd_device_attribute_query"))
        cl.GetDeviceInfo(device, amd_wavefront_width, sizeof size, &size, nullptr);
    return std::max<std::size_t>(size, 1);
}

DeviceType type_of_device(cl_device_id device) {
    // A simulator claims every type at once, and is no GPU.
    const auto type = query<cl_device_type>(cl.GetDeviceInfo, device, CL_DEVICE_TYPE);
    if ((type & CL_DEVICE_TYPE_CPU) != 0)
        return DeviceType::cpu;
    return (type & CL_DEVICE_TYPE_GPU) != 0 ? DeviceType::gpu : DeviceType::other;
}

void read_size_limits(cl_device_id device, bool has_grid_limits, DeviceInfo &info) {
    info.max_local_size = query<std::size_t>(cl.GetDeviceInfo, device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    auto local_sizes = query_list<std::size_t>(cl.GetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
    local_sizes.resize(3, 1);
    std::copy_n(local_sizes.begin(), 3, info.max_local_sizes);
    // OpenCL tells no limit on groups. Drivers count them in 32 bits.
    std::fill_n(info.max_groups, 3, std::numeric_limits<std::uint32_t>::max());
    if (has_grid_limits)
        info.max_groups[0] = std::numeric_limits<std::int32_t>::max();
}

} // namespace

cl_device_id root_device(cl_device_id device) {
    while (cl_device_id parent = query<cl_device_id>(cl.GetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE))
        device = parent;
    return device;
}

const void *driver_code_of(cl_platform_id platform) {
    if (!support::contains(query_text(cl.GetPlatformInfo, platform, CL_PLATFORM_EXTENSIONS), "cl_khr_icd"))
        return nullptr;
    // By cl_khr_icd, a handle begins with the address of the driver's table of entry points.
    const void *const *const table = *reinterpret_cast<const void *const *const *>(platform);
    constexpr std::size_t get_device_info_slot = 3;
    return table != nullptr ? table[get_device_info_slot] : nullptr;
}

bool is_pocl_platform(cl_platform_id platform) {
    return query_text(cl.GetPlatformInfo, platform, CL_PLATFORM_NAME) == "Portable Computing Language";
}

ClHardware::ClHardware(cl_device_id handle, std::string id)
    : device(handle), platform(query<cl_platform_id>(cl.GetDeviceInfo, handle, CL_DEVICE_PLATFORM)),
      is_pocl(is_pocl_platform(platform)) {
    const std::string extensions = device_text(device, CL_DEVICE_EXTENSIONS);
    is_nvidia = !is_pocl && support::contains(extensions, "cl_nv_compiler_options");
    native = to_native(device);
    pads_parameters = is_nvidia;
    if (is_pocl) {
        max_total_groups = std::numeric_limits<std::uint32_t>::max(); // it crashes on more
        pocl_folder = find_pocl_folder();
        pocl_bitcode_path = find_bitcode_path_function(platform);
    }
    info.id = std::move(id);
    info.name = device_text(device, CL_DEVICE_NAME);
    info.vendor = device_text(device, CL_DEVICE_VENDOR);
    info.platform = query_text(cl.GetPlatformInfo, platform, CL_PLATFORM_NAME);
    info.driver = device_text(device, CL_DRIVER_VERSION);
    hides_local_memory = is_pocl && (info.driver.starts_with("5.") || info.driver.starts_with("6."));
    info.target = device_text(device, CL_DEVICE_VERSION);
    info.type = type_of_device(device);
    info.compute_units = query<cl_uint>(cl.GetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS);
    info.warp_size = warp_size_of(device, extensions);
    read_size_limits(device, is_nvidia, info);
    info.global_memory = query<cl_ulong>(cl.GetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE);
    info.max_buffer_size = query<cl_ulong>(cl.GetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    info.local_memory = query<cl_ulong>(cl.GetDeviceInfo, device, CL_DEVICE_LOCAL_MEM_SIZE);
    info.constant_memory = query<cl_ulong>(cl.GetDeviceInfo, device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
    info.max_parameter_bytes = query<std::size_t>(cl.GetDeviceInfo, device, CL_DEVICE_MAX_PARAMETER_SIZE);
    info.view_alignment = std::max(query<cl_uint>(cl.GetDeviceInfo, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1U);
    info.has_double = support::contains(extensions, "cl_khr_fp64");
    info.has_half = support::contains(extensions, "cl_khr_fp16");
    info.has_global_offset = true;
    const auto floats = query<cl_device_fp_config>(cl.GetDeviceInfo, device, CL_DEVICE_SINGLE_FP_CONFIG);
    constexpr cl_device_fp_config ieee = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    info.has_exact_division = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    info.has_ieee_floats = (floats & ieee) == ieee;
    watch_driver(*this);
}

Compiler &ClHardware::compiler(const std::string &target) {
    if (!target.empty())
        throw BuildError(
            fmt::format("cannot build for the target \"{}\" on {}: targets are CUDA's, and OpenCL builds for "
                        "the device itself. Leave the target out, or choose a CUDA device",
                        target, info.id));
    return own_compiler();
}

ClCompiler &ClHardware::own_compiler() {
    ClCompiler *current = compiler_;
    if (current == nullptr || !current->traits().is_current())
        compiler_ = current = &ClCompiler::of(*this);
    return *current;
}

} // namespace hotkern::backend::opencl
