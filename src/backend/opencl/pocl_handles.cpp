#include "backend/opencl/pocl_handles.hpp"

#include "support/library.hpp"

#include <mutex>

// PoCL counts the launches that use each loaded piece of machine code. It has several such handles for one kernel and
// local size, one for each widest grid so far. Versions 4 and 5 take the count back from the handle that was used last,
// which is the wrong one if another launch began meanwhile, and then fail an assertion.
//
// So the count is taken back only where the last handle is known to be the right one. Any other handle stays counted,
// which only means that PoCL never unloads it.

namespace hotkern::backend::opencl {

namespace {

void (*take_pocl_handle)(void *command, int retain, int specialise) = nullptr;
void (*release_pocl_handle)(void *command) = nullptr;

std::mutex pocl_handles_mutex;
const void *last_pocl_command = nullptr;

void take_handle(void *command, int retain, int specialise) {
    const std::lock_guard lock(pocl_handles_mutex);
    take_pocl_handle(command, retain, specialise);
    last_pocl_command = command;
}

void release_handle(void *command) {
    const std::lock_guard lock(pocl_handles_mutex);
    if (command == last_pocl_command)
        release_pocl_handle(command);
}

} // namespace

void mend_pocl_handle_counts(const ClHardware &hardware) {
    const std::string &version = hardware.info.driver;
    if (!hardware.is_pocl || !(version.starts_with("4.") || version.starts_with("5.")) || take_pocl_handle != nullptr)
        return;
    const std::string path = support::library_path_of(driver_code_of(hardware.platform));
    if (path.empty())
        return;
    constexpr const char *take_name = "pocl_check_kernel_dlhandle_cache";
    constexpr const char *release_name = "pocl_release_dlhandle_cache";
    const support::Library pocl(path);
    take_pocl_handle = reinterpret_cast<decltype(take_pocl_handle)>(pocl.symbol(take_name));
    release_pocl_handle = reinterpret_cast<decltype(release_pocl_handle)>(pocl.symbol(release_name));
    if (take_pocl_handle != nullptr && release_pocl_handle != nullptr)
        support::redirect_imports({"libpocl-devices-"}, {{release_name, reinterpret_cast<void *>(&release_handle)},
                                                         {take_name, reinterpret_cast<void *>(&take_handle)}});
}

} // namespace hotkern::backend::opencl
