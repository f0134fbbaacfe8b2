#pragma once

#include <hotkern/device_info.hpp>
#include <hotkern/handle.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace hotkern {

namespace detail {
struct DeviceState;
}

/// A device that a context can be made on. Safe to share among threads.
class HOTKERN_API Device : public detail::Handle<const detail::DeviceState> {
public:
    /// Its name, limits and abilities.
    const DeviceInfo &info() const;

    /// Whether it runs sources in this language. Every device runs portable ones.
    bool can_run(Language language) const;

    /// A `cl_device_id` or a `CUdevice`.
    NativeHandle native() const;
};

/// Every device, CUDA's first. Loads both drivers.
HOTKERN_API std::vector<Device> devices();

/// The devices that a choice names: "cuda", "opencl:1" or part of a device's name; several, with commas. Where a word
/// fits several devices it takes the best: CUDA's, then an OpenCL GPU, then a CPU. An empty choice means the default
/// one. With a language, only devices that can run it count. Throws DeviceError, which lists what is there.
HOTKERN_API std::vector<Device> choose_devices(std::string_view choice, Language language = Language::portable);

/// Overrides HOTKERN_DEVICE.
HOTKERN_API void set_default_device(std::string choice);

/// Whether an API can be used on this machine, and why not.
struct ApiStatus {
    Api api{};                    ///< The API in question
    std::string driver_problem;   ///< Why it has no devices; empty if it has some
    std::string compiler;         ///< A compiler that is apart from the driver: its version and place
    std::string compiler_problem; ///< Why that compiler was not found
};

/// Loads the API's driver, and looks for its compiler.
HOTKERN_API ApiStatus status_of(Api api);

/// "gpu", "cpu" or "other".
HOTKERN_API const char *to_string(DeviceType type);

} // namespace hotkern
