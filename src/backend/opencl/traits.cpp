#include "backend/opencl/traits.hpp"

#include "support/environment.hpp"
#include "support/file.hpp"
#include "support/library.hpp"
#include "support/machine.hpp"
#include "support/serial.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::backend::opencl {

namespace {

// From cl_nv_device_attribute_query.
constexpr cl_device_info nvidia_capability_major = 0x4000;
constexpr cl_device_info nvidia_capability_minor = 0x4001;

enum class Effect {
    setting,
    options, ///< Added to a build's own, so they may name files
    files,   ///< Makes the compiler read files of the user's choice
};

struct BuildVariable {
    std::string_view platform; ///< Part of the name of the platforms that read it, in lower case
    const char *name;
    Effect effect = Effect::setting;
};

constexpr std::string_view pocl_name = "portable computing language";

constexpr BuildVariable build_variables[] = {
    {pocl_name, "POCL_EXTRA_BUILD_FLAGS", Effect::options},
    {pocl_name, "POCL_BUILDING", Effect::files},
    {pocl_name, "POCL_BITCODE_FINALIZER", Effect::files},
    {pocl_name, "POCL_BINARY_SPECIALIZE_WG"},
    {pocl_name, "POCL_CPU_VECTORIZER_FORCE_VECTOR_WIDTH"},
    {pocl_name, "POCL_CUDA_GPU_ARCH"},
    {pocl_name, "POCL_FORCE_PARALLEL_OUTER_LOOP"},
    {pocl_name, "POCL_FULL_REPLICATION_THRESHOLD"},
    {pocl_name, "POCL_IGNORE_CL_STD"},
    {pocl_name, "POCL_KERNELLIB_NAME"},
    {pocl_name, "POCL_LLVM_ALWAYS_INLINE"},
    {pocl_name, "POCL_LLVM_CPU_NAME"},
    {pocl_name, "POCL_LLVM_MOVE_NONKERNELS"},
    {pocl_name, "POCL_MAX_WORK_GROUP_SIZE"},
    {pocl_name, "POCL_PREGION_VALUE_REMAT"},
    {pocl_name, "POCL_VECTORIZER_FORCE_VECTOR_WIDTH"},
    {pocl_name, "POCL_VECTORIZER_PREFER_VECTOR_WIDTH"},
    {pocl_name, "POCL_WILOOPS_MAX_UNROLL_COUNT"},
    {pocl_name, "POCL_WORK_GROUP_METHOD"},
    {pocl_name, "POCL_WORK_GROUP_SPECIALIZATION"},
    {"amd", "AMD_OCL_BUILD_OPTIONS", Effect::options},
    {"amd", "AMD_OCL_BUILD_OPTIONS_APPEND", Effect::options},
    {"amd", "AMD_OCL_LINK_OPTIONS", Effect::options},
    {"amd", "AMD_OCL_LINK_OPTIONS_APPEND", Effect::options},
    {"amd", "HSA_OVERRIDE_GFX_VERSION"},
    {"intel", "InjectApiBuildOptions", Effect::options},
    {"intel", "InjectInternalBuildOptions", Effect::options},
    {"intel", "IGC_ExtraOCLOptions", Effect::options},
    {"intel", "IGC_ExtraOCLInternalOptions", Effect::options},
    {"intel", "IGC_ShaderOverride", Effect::files},
    {"intel", "IGC_EnableDPEmulation"},
    {"intel", "OverrideDefaultFP64Settings"},
    {"intel", "CL_CONFIG_CPU_TARGET_ARCH"},
    {"intel", "CL_CONFIG_CPU_VECTORIZER_MODE"},
    {"intel", "CL_CONFIG_USE_VECTORIZER"},
    {"clover", "CLOVER_EXTRA_BUILD_OPTIONS", Effect::options},
    {"clover", "CLOVER_EXTRA_COMPILE_OPTIONS", Effect::options},
    {"clover", "CLOVER_EXTRA_LINK_OPTIONS", Effect::options},
    {"rusticl", "RUSTICL_FEATURES"},
    {"oclgrind", "OCLGRIND_BUILD_OPTIONS", Effect::options},
};

bool options_name_files(std::string_view options) {
    const auto words = support::split(options, ' ');
    return std::any_of(words.begin(), words.end(), [](std::string_view word) {
        return word.starts_with("-I") || word.starts_with("-i") || word.starts_with("--include") ||
               word.starts_with('@') || support::contains(word, "/");
    });
}

void add_build_variables(const std::string &platform, CompilerTraits &traits) {
    for (const BuildVariable &variable : build_variables) {
        if (!support::contains(platform, variable.platform))
            continue;
        std::string value = support::environment(variable.name);
        if (value.empty())
            continue;
        if ((variable.effect == Effect::files && value != "0") ||
            (variable.effect == Effect::options && options_name_files(value))) {
            traits.bypass_reason = fmt::format("{} makes the driver read files that cannot be tracked", variable.name);
            value = support::hash(value).hex();
        }
        traits.identity.push_back({fmt::format("variable {}", variable.name), std::move(value)});
    }
}

void add_build_id(const char *label, const void *address, CompilerTraits &traits) {
    if (std::string id = support::build_id_of(address); !id.empty())
        traits.identity.push_back({label, std::move(id)});
    else if (const auto file = support::file_status(support::library_path_of(address))) // conda's have no id
        traits.identity.push_back({label, fmt::format("{} bytes", file->stamp.size)});
}

/// A distribution's rebuild or patch leaves the version strings as they are, but not the libraries' build ids.
void add_driver_builds(const ClHardware &hardware, CompilerTraits &traits) {
    const void *const driver_code = driver_code_of(hardware.platform);
    if (driver_code == nullptr)
        return;
    add_build_id("driver build", driver_code, traits);
    if (const std::string path = support::library_path_of(driver_code); hardware.is_pocl && !path.empty())
        add_build_id("LLVM build", support::Library(path).symbol("LLVMContextCreate"), traits);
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

CompilerTraits read_traits(const ClHardware &hardware) {
    CompilerTraits traits;
    traits.target = target_fields(hardware);
    traits.identity = {{"platform version", query_text(cl.GetPlatformInfo, hardware.platform, CL_PLATFORM_VERSION)},
                       {"OpenCL C version", query_text(cl.GetDeviceInfo, hardware.device, CL_DEVICE_OPENCL_C_VERSION)}};
    add_driver_builds(hardware, traits);
    add_build_variables(support::lower_case(hardware.info.platform), traits);
    // PoCL does, and the specification leaves it open for the others.
    traits.searches_working_folder = true;
    traits.recipe = digest_of_fields(traits);
    return traits;
}

} // namespace hotkern::backend::opencl
