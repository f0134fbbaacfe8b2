#pragma once

#include "backend/opencl/api.hpp"
#include "backend/opencl/pocl_folder.hpp"

#include <atomic>

namespace hotkern::backend::opencl {

class ClCompiler;

class ClHardware final : public Hardware {
public:
    ClHardware(cl_device_id handle, std::string id);

    Compiler &compiler(const std::string &target) override;

    /// Shared with every identical device. It is another one after the driver's variables have changed.
    ClCompiler &own_compiler();

    cl_device_id device;
    cl_platform_id platform;
    bool is_pocl = false;
    std::string pocl_folder; ///< PoCL's own cache. Empty for other drivers.
    BitcodePathFunction pocl_bitcode_path = nullptr;
    bool hides_local_memory = false; ///< The driver reports no static local memory for any kernel
    bool is_nvidia = false;

private:
    std::atomic<ClCompiler *> compiler_{nullptr};
};

/// The device that was partitioned to give `device`; else `device` itself.
cl_device_id root_device(cl_device_id device);

/// An address within the platform's own library. Null if it was not loaded by an ICD loader.
const void *driver_code_of(cl_platform_id platform);

bool is_pocl_platform(cl_platform_id platform);

} // namespace hotkern::backend::opencl
