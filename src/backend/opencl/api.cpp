#include "backend/opencl/api.hpp"

#include "backend/native_program.hpp"
#include "support/forever.hpp"
#include "support/fork.hpp"
#include "support/library.hpp"

#include <CL/cl_icd.h>
#include <fmt/core.h>

#include <mutex>
#include <optional>

namespace hotkern::backend::opencl {

EntryPoints cl;

namespace {

/// Where the entry points come from.
struct EntryPointSource {
    std::mutex mutex;
    std::optional<cl_icd_dispatch> table; ///< Unset for the loader
    bool is_used = false;
};

support::Library open_loader() {
    try {
        return support::Library("libOpenCL.so.1");
    } catch (const Error &error) {
        throw Error(fmt::format("no OpenCL loader ({}). Install one with a driver; on Debian or Ubuntu, the packages "
                                "ocl-icd-libopencl1 and pocl-opencl-icd",
                                error.what()));
    }
}

/// Returns the name of an entry point that `find` lacks, or null.
template <class Find>
const char *resolve_entry_points(Find find) {
    const char *missing = nullptr;
    const auto resolve = [&]<class Pointer>(Pointer &pointer, const char *name) {
        pointer = reinterpret_cast<Pointer>(find(name));
        if (pointer == nullptr)
            missing = name;
    };
#define HOTKERN_RESOLVE(name) resolve(cl.name, "cl" #name);
    HOTKERN_OPENCL_ENTRY_POINTS(HOTKERN_RESOLVE)
    const char *const required_missing = missing;
    HOTKERN_OPENCL_SVM_ENTRY_POINTS(HOTKERN_RESOLVE)
#undef HOTKERN_RESOLVE
    return required_missing;
}

void *find_in_table(const cl_icd_dispatch &table, std::string_view wanted) {
#define HOTKERN_FIND(name)                                                                                             \
    if (wanted == "cl" #name)                                                                                          \
        return reinterpret_cast<void *>(table.cl##name);
    HOTKERN_OPENCL_ENTRY_POINTS(HOTKERN_FIND)
    HOTKERN_OPENCL_SVM_ENTRY_POINTS(HOTKERN_FIND)
#undef HOTKERN_FIND
    return nullptr;
}

const char *status_constant(cl_int status) {
    switch (status) {
#define HOTKERN_STATUS(name)                                                                                           \
    case CL_##name:                                                                                                    \
        return "CL_" #name;
        HOTKERN_STATUS(DEVICE_NOT_FOUND)
        HOTKERN_STATUS(DEVICE_NOT_AVAILABLE)
        HOTKERN_STATUS(COMPILER_NOT_AVAILABLE)
        HOTKERN_STATUS(MEM_OBJECT_ALLOCATION_FAILURE)
        HOTKERN_STATUS(OUT_OF_RESOURCES)
        HOTKERN_STATUS(OUT_OF_HOST_MEMORY)
        HOTKERN_STATUS(PROFILING_INFO_NOT_AVAILABLE)
        HOTKERN_STATUS(MEM_COPY_OVERLAP)
        HOTKERN_STATUS(BUILD_PROGRAM_FAILURE)
        HOTKERN_STATUS(COMPILE_PROGRAM_FAILURE)
        HOTKERN_STATUS(LINK_PROGRAM_FAILURE)
        HOTKERN_STATUS(MAP_FAILURE)
        HOTKERN_STATUS(MISALIGNED_SUB_BUFFER_OFFSET)
        HOTKERN_STATUS(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        HOTKERN_STATUS(KERNEL_ARG_INFO_NOT_AVAILABLE)
        HOTKERN_STATUS(INVALID_VALUE)
        HOTKERN_STATUS(INVALID_PLATFORM)
        HOTKERN_STATUS(INVALID_DEVICE)
        HOTKERN_STATUS(INVALID_CONTEXT)
        HOTKERN_STATUS(INVALID_QUEUE_PROPERTIES)
        HOTKERN_STATUS(INVALID_COMMAND_QUEUE)
        HOTKERN_STATUS(INVALID_MEM_OBJECT)
        HOTKERN_STATUS(INVALID_IMAGE_SIZE)
        HOTKERN_STATUS(INVALID_SAMPLER)
        HOTKERN_STATUS(INVALID_BINARY)
        HOTKERN_STATUS(INVALID_BUILD_OPTIONS)
        HOTKERN_STATUS(INVALID_COMPILER_OPTIONS)
        HOTKERN_STATUS(INVALID_LINKER_OPTIONS)
        HOTKERN_STATUS(INVALID_PROGRAM)
        HOTKERN_STATUS(INVALID_PROGRAM_EXECUTABLE)
        HOTKERN_STATUS(INVALID_KERNEL_NAME)
        HOTKERN_STATUS(INVALID_KERNEL_DEFINITION)
        HOTKERN_STATUS(INVALID_KERNEL)
        HOTKERN_STATUS(INVALID_ARG_INDEX)
        HOTKERN_STATUS(INVALID_ARG_VALUE)
        HOTKERN_STATUS(INVALID_ARG_SIZE)
        HOTKERN_STATUS(INVALID_KERNEL_ARGS)
        HOTKERN_STATUS(INVALID_WORK_DIMENSION)
        HOTKERN_STATUS(INVALID_WORK_GROUP_SIZE)
        HOTKERN_STATUS(INVALID_WORK_ITEM_SIZE)
        HOTKERN_STATUS(INVALID_GLOBAL_OFFSET)
        HOTKERN_STATUS(INVALID_EVENT_WAIT_LIST)
        HOTKERN_STATUS(INVALID_EVENT)
        HOTKERN_STATUS(INVALID_OPERATION)
        HOTKERN_STATUS(INVALID_BUFFER_SIZE)
        HOTKERN_STATUS(INVALID_GLOBAL_WORK_SIZE)
#undef HOTKERN_STATUS
    default:
        return "OpenCL error";
    }
}

} // namespace

void load_entry_points() {
    support::require_usable_drivers();
    auto &source = support::forever<EntryPointSource>();
    const std::lock_guard lock(source.mutex);
    source.is_used = true;
    // The OpenCL that the program itself calls comes first: its handles may be adopted, and tools such as Oclgrind
    // work by preloading one.
    if (source.table) {
        if (const char *missing =
                resolve_entry_points([&](const char *name) { return find_in_table(*source.table, name); }))
            throw Error(fmt::format("the table that was given to use_opencl_functions lacks {}", missing));
    } else if (resolve_entry_points(support::global_symbol) != nullptr) {
        const support::Library loader = open_loader();
        if (const char *missing = resolve_entry_points([&](const char *name) { return loader.symbol(name); }))
            throw Error(fmt::format("libOpenCL.so.1 has no {}. Install a loader for OpenCL 1.2 or later", missing));
    }
    support::note_driver_use();
}

std::string status_name(cl_int status) {
    return fmt::format("{} ({})", status_constant(status), status);
}

void fail(std::string_view action, cl_int status) {
    throw DeviceError(fmt::format("cannot {}: {}", action, status_name(status)), status);
}

} // namespace hotkern::backend::opencl

void hotkern::backend::use_opencl_functions(Native table) {
    auto &source = support::forever<opencl::EntryPointSource>();
    const std::lock_guard lock(source.mutex);
    if (source.is_used)
        throw Error("use_opencl_functions: hotkern has used OpenCL already. Call it before all else");
    source.table = *opencl::from_native<const cl_icd_dispatch *>(table);
}
