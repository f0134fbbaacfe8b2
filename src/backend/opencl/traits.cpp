#include "backend/opencl/traits.hpp"

#include "backend/opencl/pocl_code.hpp"
#include "support/file.hpp"
#include "support/forever.hpp"
#include "support/library.hpp"
#include "support/machine.hpp"
#include "support/serial.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

namespace hotkern::backend::opencl {

namespace {

// From cl_nv_device_attribute_query.
constexpr cl_device_info nvidia_capability_major = 0x4000;
constexpr cl_device_info nvidia_capability_minor = 0x4001;

void add_build_id(const char *label, const void *address, CompilerTraits &traits) {
    if (std::string id = support::build_id_of(address); !id.empty())
        traits.identity.push_back({label, std::move(id)});
    else if (const auto file = support::file_status(support::library_path_of(address))) // conda's have no id
        traits.identity.push_back({label, fmt::format("{} bytes", file->stamp.size)});
}

/// A distribution's rebuild or patch leaves the version strings as they are, but not the libraries' build ids.
void add_driver_builds(const ClHardware &hardware, CompilerTraits &traits) {
    const void *const driver_code = driver_code_of(hardware.platform);
    const std::string path = support::library_path_of(driver_code);
    if (path.empty())
        return;
    add_build_id("driver build", driver_code, traits);
    // The compilers that it links, each known by one of its functions.
    const support::Library driver(path);
    add_build_id("LLVM build", driver.symbol("LLVMContextCreate"), traits);
    add_build_id("Clang build", driver.symbol("_ZN5clang19getClangFullVersionB5cxx11Ev"), traits);
}

/// What a driver took from its surroundings when it started.
struct DriverStart {
    std::shared_ptr<VariableWatch> variables;
    support::Fields files;
};

const DriverStart &start_of(const ClHardware &hardware) {
    struct Starts {
        std::mutex mutex;
        std::map<cl_platform_id, DriverStart> by_platform;
    };
    auto &starts = support::forever<Starts>();
    const std::lock_guard lock(starts.mutex);
    DriverStart &start = starts.by_platform[hardware.platform];
    if (const std::string &name = hardware.info.platform; !start.variables) {
        start.files = driver_files(name, support::library_path_of(driver_code_of(hardware.platform)));
        start.variables = std::make_shared<VariableWatch>(variable_rules_of(name));
    }
    return start;
}

std::string sorted_extensions(cl_device_id device) {
    const std::string extensions = query_text(cl.GetDeviceInfo, device, CL_DEVICE_EXTENSIONS);
    std::vector<std::string> names;
    for (const std::string_view name : support::split(extensions, ' '))
        if (!name.empty())
            names.emplace_back(name);
    std::sort(names.begin(), names.end());
    return support::join(names, " ");
}

support::Fields target_fields(const ClHardware &hardware) {
    const DeviceInfo &info = hardware.info;
    const auto number = [&](cl_device_info property) {
        return query<cl_uint>(cl.GetDeviceInfo, hardware.device, property);
    };
    const std::string extensions = sorted_extensions(hardware.device);
    support::Fields fields{{"platform", info.platform},
                           {"device", info.name},
                           {"device vendor", info.vendor},
                           {"device version", info.target},
                           {"driver", info.driver},
                           {"address bits", std::to_string(number(CL_DEVICE_ADDRESS_BITS))},
                           {"extensions", support::hash(extensions).hex()}};
    if (support::contains(extensions, "cl_nv_device_attribute_query"))
        fields.push_back({"compute capability",
                          fmt::format("{}.{}", number(nvidia_capability_major), number(nvidia_capability_minor))});
    if (info.type == DeviceType::cpu)
        fields.push_back({"CPU features", support::cpu_features()});
    return fields;
}

std::string digest_of_fields(const CompilerTraits &traits) {
    support::Writer writer;
    for (const support::Fields *fields : {&traits.target, &traits.identity})
        writer.list(*fields, [&](const support::Field &field) { writer.text(field.label).text(field.value); });
    return support::hash(writer.bytes()).hex();
}

} // namespace

void watch_driver(const ClHardware &hardware) {
    start_of(hardware);
}

CompilerTraits read_traits(const ClHardware &hardware) {
    CompilerTraits traits;
    traits.target = target_fields(hardware);
    traits.identity = {{"platform version", query_text(cl.GetPlatformInfo, hardware.platform, CL_PLATFORM_VERSION)},
                       {"OpenCL C version", query_text(cl.GetDeviceInfo, hardware.device, CL_DEVICE_OPENCL_C_VERSION)}};
    add_driver_builds(hardware, traits);
    if (hardware.is_pocl)
        traits.identity.push_back({"hotkern's declarations for PoCL", support::hash(unmerged_barriers).hex()});
    const DriverStart &start = start_of(hardware);
    traits.identity.insert(traits.identity.end(), start.files.begin(), start.files.end());
    traits.add_variables(start.variables, start.variables->read());
    // PoCL does, and the specification leaves it open for the others.
    traits.searches_working_folder = true;
    traits.recipe = digest_of_fields(traits);
    return traits;
}

} // namespace hotkern::backend::opencl
