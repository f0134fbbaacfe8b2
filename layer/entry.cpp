// What an OpenCL loader calls to load the layer.

#include "driver.hpp"
#include "report.hpp"

#include <hotkern/native_program.hpp>

#include <algorithm>
#include <mutex>
#include <string_view>

namespace hotkern::layer {

cl_icd_dispatch driver{};

namespace {

// From cl_loader_layers, which older headers lack.
constexpr cl_uint layer_api_version = 0x4240;
constexpr cl_uint layer_name = 0x4241;
constexpr cl_uint layer_api_version_100 = 100;

constexpr cl_uint table_entries = sizeof(cl_icd_dispatch) / sizeof(void *);

/// The library works only in the application's contexts. Listing devices would start drivers that it does not use.
cl_int CL_API_CALL list_no_platforms(cl_uint, cl_platform_id *, cl_uint *count) {
    *count = 0;
    return CL_SUCCESS;
}

/// A process may have two loaders, as when it imports PyOpenCL's wheel. The first one's table serves both, since the
/// functions that the layer calls find the driver through their handles.
const cl_icd_dispatch &start(cl_uint entries, const cl_icd_dispatch &below) {
    static cl_icd_dispatch table{};
    static std::once_flag started;
    std::call_once(started, [&] {
        std::memcpy(&driver, &below, std::min(entries, table_entries) * sizeof(void *));
        // The library's calls go below the layer, and so never come back into it.
        cl_icd_dispatch for_library = driver;
        for_library.clGetPlatformIDs = list_no_platforms;
        use_opencl_functions(&for_library);
        intercept_lifetimes(table);
        intercept_builds(table);
        intercept_queries(table);
        report_start();
    });
    return table;
}

cl_int initialise(cl_uint entries, const cl_icd_dispatch *below, cl_uint *own_entries, const cl_icd_dispatch **own) {
    constexpr cl_uint needed = offsetof(cl_icd_dispatch, clCloneKernel) / sizeof(void *) + 1;
    if (entries < needed || below == nullptr || own_entries == nullptr || own == nullptr)
        return CL_INVALID_VALUE;
    *own = &start(entries, *below);
    *own_entries = table_entries;
    return CL_SUCCESS;
}

} // namespace

bool is_pocl(cl_device_id device) {
    const auto platform = query<cl_platform_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
    const std::vector<char> name = query_list<char>(driver.clGetPlatformInfo, platform, CL_PLATFORM_NAME);
    return std::string_view(name.data(), name.size()).starts_with("Portable Computing Language");
}

} // namespace hotkern::layer

// NOLINTBEGIN(readability-identifier-naming): the loader's names
extern "C" {

[[gnu::visibility("default")]] cl_int CL_API_CALL clGetLayerInfo(cl_uint name, std::size_t room, void *place,
                                                                 std::size_t *size) {
    using namespace hotkern::layer;
    const Reply reply{room, place, size};
    if (name == layer_api_version)
        return reply.value(layer_api_version_100);
    return name == layer_name ? reply.value("hotkern") : CL_INVALID_VALUE;
}

[[gnu::visibility("default")]] cl_int CL_API_CALL clInitLayer(cl_uint entries, const cl_icd_dispatch *below,
                                                              cl_uint *own_entries, const cl_icd_dispatch **own) {
    return hotkern::layer::Guarded<hotkern::layer::initialise>::call(entries, below, own_entries, own);
}

/// Newer loaders ask for this one. No property is defined yet.
[[gnu::visibility("default")]] cl_int CL_API_CALL clInitLayerWithProperties(cl_uint entries,
                                                                            const cl_icd_dispatch *below,
                                                                            cl_uint *own_entries,
                                                                            const cl_icd_dispatch **own, const void *) {
    return clInitLayer(entries, below, own_entries, own);
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
