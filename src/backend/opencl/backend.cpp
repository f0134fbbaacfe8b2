#include "backend/backend.hpp"

#include "backend/opencl/compiler.hpp"
#include "backend/opencl/device.hpp"
#include "backend/opencl/pocl_handles.hpp"
#include "support/environment.hpp"
#include "support/forever.hpp"
#include "support/fork.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <map>

namespace hotkern::backend {

namespace opencl {
namespace {

constexpr cl_int platform_not_found = -1001; // from cl_khr_icd

std::vector<cl_platform_id> list_platforms() {
    cl_uint count = 0;
    const cl_int status = cl.GetPlatformIDs(0, nullptr, &count);
    if (status == platform_not_found || (status == CL_SUCCESS && count == 0)) {
        const std::string vendors = support::environment("OCL_ICD_VENDORS");
        throw Error(fmt::format("no OpenCL platform is registered in {}. Install your GPU's OpenCL driver, or PoCL to "
                                "run on the CPU (on Debian or Ubuntu, the package pocl-opencl-icd)",
                                vendors.empty() ? "/etc/OpenCL/vendors" : vendors + " (OCL_ICD_VENDORS)"));
    }
    check(status, "list the OpenCL platforms");
    std::vector<cl_platform_id> platforms(count);
    check(cl.GetPlatformIDs(count, platforms.data(), nullptr), "list the OpenCL platforms");
    return platforms;
}

std::vector<cl_device_id> list_devices(cl_platform_id platform) {
    cl_uint count = 0;
    const cl_int status = cl.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    if (status != CL_SUCCESS || count == 0)
        throw Error(fmt::format("the OpenCL platform \"{}\" has no device: {}{}",
                                query_text(cl.GetPlatformInfo, platform, CL_PLATFORM_NAME),
                                status_name(status == CL_SUCCESS ? CL_DEVICE_NOT_FOUND : status),
                                start_advice(platform)));
    std::vector<cl_device_id> devices(count);
    check(cl.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr), "list the OpenCL devices");
    return devices;
}

class ClBackend final : public Backend {
public:
    const Inventory &inventory() override {
        std::call_once(listed_, [this] { take_inventory(); });
        return inventory_;
    }

    CompilerStatus compiler_status() override { return {}; }

    std::vector<std::shared_ptr<Device>> open(std::span<Hardware *const> hardware) override {
        support::require_usable_drivers();
        std::map<cl_platform_id, std::vector<cl_device_id>> wanted;
        for (Hardware *const each : hardware) {
            const auto &chosen = static_cast<const ClHardware &>(*each);
            std::vector<cl_device_id> &devices = wanted[chosen.platform];
            if (std::find(devices.begin(), devices.end(), chosen.device) == devices.end())
                devices.push_back(chosen.device);
        }
        std::map<cl_platform_id, std::shared_ptr<ClContext>> contexts;
        for (const auto &[platform, devices] : wanted)
            contexts[platform] = std::make_shared<ClContext>(make_context(platform, devices));
        std::vector<std::shared_ptr<Device>> opened;
        for (Hardware *const each : hardware) {
            auto &chosen = static_cast<ClHardware &>(*each);
            opened.push_back(make_device(contexts[chosen.platform], chosen));
        }
        return opened;
    }

    std::vector<std::shared_ptr<Device>> adopt(Native context) override {
        support::require_usable_drivers();
        if (context == 0)
            throw ArgumentError("cannot adopt a cl_context: it is null");
        if (inventory(); !is_loaded_)
            throw DeviceError("cannot adopt a cl_context: " + inventory_.problem);
        const auto shared = std::make_shared<ClContext>(retain(cl.RetainContext, from_native<cl_context>(context)));
        std::vector<std::shared_ptr<Device>> adopted;
        for (cl_device_id device : query_list<cl_device_id>(cl.GetContextInfo, shared->handle(), CL_CONTEXT_DEVICES))
            adopted.push_back(make_device(shared, hardware_of(device)));
        return adopted;
    }

    Native context_of_queue(Native queue) override {
        if (inventory(); !is_loaded_)
            throw DeviceError("cannot adopt a cl_command_queue: " + inventory_.problem);
        return to_native(
            query<cl_context>(cl.GetCommandQueueInfo, from_native<cl_command_queue>(queue), CL_QUEUE_CONTEXT));
    }

    Compiler &compiler(const std::string &recipe) override {
        for (Hardware *const hardware : inventory().hardware)
            if (Compiler &candidate = hardware->compiler({}); candidate.traits().recipe == recipe)
                return candidate;
        throw DeviceError(
            "cannot find the OpenCL compiler that was asked for: " +
            (inventory_.problem.empty() ? "no device here has its driver and settings" : inventory_.problem));
    }

private:
    void take_inventory() {
        support::require_usable_drivers();
        std::vector<std::string> problems;
        try {
            load_entry_points();
            is_loaded_ = true;
            const std::vector<cl_platform_id> platforms = list_platforms();
            // PoCL starts LLVM here. It must have SIGFPE, or a kernel's division by zero would end the process.
            const support::SignalGuard guard = guard_signals(SIGFPE);
            for (cl_platform_id platform : platforms)
                add_platform(platform, problems);
            for (const ClHardware &hardware : known_)
                mend_pocl_handle_counts(hardware);
            abandon_driver_at_exit();
        } catch (const Error &error) {
            problems.emplace_back(error.what());
        }
        if (inventory_.hardware.empty())
            inventory_.problem = support::join(problems, "; ");
        else
            for (const std::string &problem : problems)
                support::log(LogLevel::info, problem);
    }

    /// One broken platform must not hide the others.
    void add_platform(cl_platform_id platform, std::vector<std::string> &problems) {
        try {
            for (cl_device_id device : list_devices(platform))
                inventory_.hardware.push_back(
                    &known_.emplace_back(device, fmt::format("opencl:{}", inventory_.hardware.size())));
        } catch (const Error &error) {
            problems.emplace_back(error.what());
        }
    }

    /// A host's context may hold sub-devices, which no inventory lists. They go by their parent's id.
    ClHardware &hardware_of(cl_device_id device) {
        const std::lock_guard lock(mutex_);
        const auto find = [&](cl_device_id sought) {
            return std::find_if(known_.begin(), known_.end(),
                                [&](const auto &known) { return known.device == sought; });
        };
        if (const auto known = find(device); known != known_.end())
            return *known;
        const auto parent = find(root_device(device));
        check(cl.RetainDevice(device), "retain an OpenCL device");
        return known_.emplace_back(device, parent != known_.end() ? parent->info.id : "opencl");
    }

    std::once_flag listed_;
    bool is_loaded_ = false;
    Inventory inventory_;
    std::mutex mutex_;
    std::deque<ClHardware> known_;
};

} // namespace
} // namespace opencl

Backend &opencl_backend() {
    return support::forever<opencl::ClBackend>();
}

} // namespace hotkern::backend
