#include "backend/opencl/traits.hpp"

#include "backend/elf.hpp"
#include "scanner/lexer.hpp"
#include "support/environment.hpp"
#include "support/hash.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <set>

namespace hotkern::backend::opencl {

namespace {

/// Each list has spaces between its words.
struct KnownDriver {
    std::string_view platform; ///< Part of its name, in lower case
    std::string_view prefixes;
    std::string_view harmless{};
    std::string_view file_readers{};
    std::string_view may_be_set_late{};
    const char *camel_case_switch = nullptr; ///< While it is set, the driver also reads names without a prefix
    std::string_view libraries{};            ///< The beginnings of their names
    std::string_view settings_files{};       ///< Beside the driver's library, or in the working folder after "./"
};

constexpr KnownDriver known_drivers[] = {
    {.platform = "portable computing language",
     .prefixes = "POCL_",
     // The choice of devices shows in the target.
     .harmless = "POCL_CACHE_DIR POCL_KERNEL_CACHE POCL_DEVICES POCL_DEBUG POCL_TRACING POCL_VECTORIZER_REMARKS "
                 "POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES POCL_AFFINITY POCL_MAX_PTHREAD_COUNT POCL_PTHREAD_MIN_THREADS "
                 "POCL_CPU_MAX_CU_COUNT POCL_CPU_MIN_CU_COUNT POCL_MAX_COMPUTE_UNITS POCL_MEMORY_LIMIT POCL_SIG "
                 "POCL_STARTUP_DELAY POCL_ENABLE_UNINIT",
     .file_readers = "POCL_BUILDING POCL_BITCODE_FINALIZER",
     .may_be_set_late = "POCL_EXTRA_BUILD_FLAGS"},
    // Its compiler's libraries come with the driver, and have its version.
    {.platform = "nvidia",
     .prefixes = "NVCL_ NVVM LIBNVVM_ NV_NVVM_ CUDA_FORCE_C_COMPILE",
     .harmless = "NVCL_ENABLE_CLOCK_BOOST NVCL_IDLE_TIMEOUT NVCL_SUBMIT_ON NVCL_OPTIMIZE_CALLBACK "
                 "LIBNVVM_DISABLE_CONCURRENT"},
    {.platform = "amd",
     .prefixes = "AMD_ GPU_ HSA_ OCL_",
     .harmless = "OCL_ICD_ OCL_ENABLE_DEBUG AMD_LOG_ AMD_SERIALIZE_ AMD_COMGR_CACHE AMD_COMGR_REDIRECT_LOGS "
                 "AMD_COMGR_EMIT_VERBOSE_LOGS AMD_VISIBLE_DEVICES GPU_DEVICE_ORDINAL GPU_MAX_HEAP_SIZE "
                 "GPU_MAX_ALLOC_PERCENT GPU_SINGLE_ALLOC_PERCENT GPU_MAX_HW_QUEUES HSA_ENABLE_SDMA "
                 "HSA_ENABLE_INTERRUPT HSA_ENABLE_IPC HSA_CU_MASK HSA_TOOLS_",
     .libraries = "libamd_comgr.so"},
    {.platform = "intel",
     .prefixes = "NEO IGC_ CL_CONFIG_ OPENCL_PROGRAM_ VOLCANO_ Override Inject",
     .harmless = "NEO_CACHE_ CL_CONFIG_CPU_FORCE_GLOBAL_MEM_SIZE CL_CONFIG_CPU_FORCE_MAX_MEM_ALLOC_SIZE "
                 "CL_CONFIG_TBB_ CL_CONFIG_LOG_FILE CL_CONFIG_USE_LOGGER",
     .file_readers = "IGC_ShaderOverride",
     .camel_case_switch = "NEOReadDebugKeys",
     .libraries = "libigc.so libigdfcl.so libopencl-clang libcommon_clang.so libOclCpuBackEnd.so",
     .settings_files = "cl.cfg ./igdrcl.config ./neo.config"},
    {.platform = "clover", .prefixes = "CLOVER_", .harmless = "CLOVER_DEBUG"},
    {.platform = "rusticl", .prefixes = "RUSTICL_ CLC_", .harmless = "RUSTICL_ENABLE CLC_DEBUG"},
    {.platform = "oclgrind",
     .prefixes = "OCLGRIND_",
     .harmless = "OCLGRIND_CHECK_API OCLGRIND_DATA_RACES OCLGRIND_UNIFORM_WRITES OCLGRIND_INST_COUNTS OCLGRIND_LOG "
                 "OCLGRIND_MAX_ERRORS OCLGRIND_NUM_THREADS OCLGRIND_QUICK OCLGRIND_PLUGINS"},
};

const KnownDriver *known_driver(const std::string &platform) {
    const std::string name = support::lower_case(platform);
    for (const KnownDriver &driver : known_drivers)
        if (support::contains(name, driver.platform))
            return &driver;
    return nullptr;
}

/// Wherever the loader may find a library for the driver in `home`.
std::set<std::string> library_folders(const std::string &home) {
    std::set<std::string> folders;
    const std::string list = support::environment("LD_LIBRARY_PATH") +
                             ":/usr/local/lib:/usr/local/lib64:/usr/lib/x86_64-linux-gnu:/usr/lib64:/opt/rocm/lib";
    for (const std::string_view folder : support::split(list, ':'))
        folders.insert(support::real_path(std::string(folder)));
    folders.insert({home, support::parent_path(home)});
    folders.erase("");
    return folders;
}

/// Every copy counts, since only the loader knows which one it will take.
void add_libraries(const KnownDriver &driver, const std::string &home, support::Fields &fields) {
    std::set<std::string> paths;
    for (const std::string &folder : library_folders(home))
        for (const std::string &name : support::list_folder(folder))
            if (support::starts_with_one_of(name, driver.libraries))
                paths.insert(support::real_path(support::join_path(folder, name)));
    std::set<std::pair<std::string, std::string>> builds;
    for (const std::string &path : paths)
        if (const std::optional<support::File> file = support::File::open(path))
            builds.emplace(support::file_name(path), library_fingerprint(*file));
    for (const auto &[name, build] : builds)
        fields.push_back({"library " + name, build});
}

} // namespace

VariableRules variable_rules_of(const std::string &platform) {
    if (const KnownDriver *driver = known_driver(platform))
        return {std::string(driver->prefixes), driver->harmless, driver->file_readers, driver->may_be_set_late,
                driver->camel_case_switch != nullptr && !support::environment(driver->camel_case_switch).empty()};
    std::string prefix(scanner::leading_name(platform));
    for (char &c : prefix)
        c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    return {prefix.empty() ? "" : prefix + "_"};
}

support::Fields driver_files(const std::string &platform, const std::string &library) {
    const KnownDriver *const driver = known_driver(platform);
    support::Fields fields;
    if (driver == nullptr || driver->libraries.empty())
        return fields;
    const std::string home = support::parent_path(support::real_path(library));
    add_libraries(*driver, home, fields);
    for (const std::string_view name : support::split(driver->settings_files, ' ')) {
        constexpr std::size_t longest = 1 << 20;
        const std::string path = name.starts_with("./") ? std::string(name) : support::join_path(home, name);
        if (const std::optional<support::File> file = support::File::open(path))
            fields.push_back({"settings in " + std::string(name), support::hash(file->read(0, longest)).hex()});
    }
    return fields;
}

} // namespace hotkern::backend::opencl
