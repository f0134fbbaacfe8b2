#include "backend/cuda/api.hpp"

#include "support/environment.hpp"
#include "support/fork.hpp"
#include "support/library.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

namespace hotkern::backend::cuda {

constinit Driver driver;

namespace {

constexpr int oldest_driver = 12000;

support::Library open_driver_library() {
    try {
        return support::Library("libcuda.so.1");
    } catch (const Error &error) {
        throw DeviceError(fmt::format("NVIDIA's driver cannot be loaded ({}). Install it, or give the container "
                                      "access to the GPU",
                                      error.what()));
    }
}

/// After these the context is lost, and every later call in it fails.
bool is_sticky(Result result) {
    return result == 214 || result == 226 || result == 700 || result == 702 || result == 710 ||
           (result >= 714 && result <= 719) || result == 721 || result == 810 || result == 911;
}

std::string advice_for(Result result) {
    if (is_sticky(result))
        return "Work on the GPU has faulted, perhaps an earlier kernel, and CUDA cannot be used again until the "
               "process is restarted. compute-sanitizer can find the faulting line";
    switch (result) {
    case error_stub_library:
        return "The libcuda.so.1 that was found is the toolkit's stub: take its folder out of LD_LIBRARY_PATH";
    case error_no_device:
        if (const std::string visible = support::environment("CUDA_VISIBLE_DEVICES"); !visible.empty())
            return "CUDA_VISIBLE_DEVICES is \"" + visible + '"';
        return "See whether nvidia-smi lists a GPU";
    case error_driver_mismatch:
        return "The driver's library and its kernel module differ in version: restart the machine";
    case error_unsupported_ptx:
        return fmt::format("The driver knows CUDA {}, and the PTX is from a newer NVRTC. Build for an sm_ target, or "
                           "update the driver",
                           version_text(driver.version));
    case error_out_of_resources:
        return "Use a smaller local size, or fewer registers (__launch_bounds__)";
    case error_invalid_cluster_size:
        return "The cluster must divide the count of groups, fit the GPU, and agree with __cluster_dims__";
    case error_capture_unsupported:
        return "A stream is being captured, and the host cannot wait for it until the capture ends";
    default:
        return {};
    }
}

} // namespace

void load_driver() {
    const support::Library library = open_driver_library();
    const char *missing = nullptr;
#define HOTKERN_CUDA_RESOLVE(ours, name, ...)                                                                          \
    driver.ours = reinterpret_cast<decltype(driver.ours)>(library.symbol(#name));                                      \
    missing = driver.ours == nullptr ? #name : missing;
    HOTKERN_CUDA_NEWER_FUNCTIONS(HOTKERN_CUDA_RESOLVE)
    missing = nullptr; // hotkern does without those
    HOTKERN_CUDA_FUNCTIONS(HOTKERN_CUDA_RESOLVE)
#undef HOTKERN_CUDA_RESOLVE

    if (driver.driver_version != nullptr && driver.driver_version(&driver.version) == success &&
        driver.version < oldest_driver)
        throw DeviceError(fmt::format("NVIDIA's driver knows CUDA {}, and {} is needed. Update it to 525 or later",
                                      version_text(driver.version), version_text(oldest_driver)));
    if (missing != nullptr)
        throw DeviceError(fmt::format("libcuda.so.1 lacks {}. Install NVIDIA's driver again", missing));
    support::note_driver_use();
    check(driver.init(0), "start NVIDIA's driver");
}

std::string version_text(int version) {
    return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::string failure_message(Result result, std::string_view action) {
    const char *name = nullptr;
    const char *text = nullptr;
    const bool known = driver.error_name(result, &name) == success && driver.error_text(result, &text) == success;
    std::string message = known ? fmt::format("cannot {}: {} ({}, {})", action, text, name, result)
                                : fmt::format("cannot {}: CUDA error {}", action, result);
    if (const std::string advice = advice_for(result); !advice.empty())
        message += ". " + advice;
    return message;
}

void fail(Result result, std::string_view action) {
    throw DeviceError(failure_message(result, action), result);
}

} // namespace hotkern::backend::cuda
