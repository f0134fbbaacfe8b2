#include "programs.hpp"

#include <algorithm>
#include <pthread.h>

namespace hotkern::layer {

cl_int BuildCall::run(cl_program program) const {
    return driver.clBuildProgram(program, static_cast<cl_uint>(devices.size()), devices.data(),
                                 options ? options->c_str() : nullptr, nullptr, nullptr);
}

Served::Served(BuildCall made_by, NativeProgram made)
    : call(std::move(made_by)), program(std::move(made)), hidden(program.native().as<cl_program>()),
      hidden_references(query<cl_uint>(driver.clGetProgramInfo, hidden, CL_PROGRAM_REFERENCE_COUNT)) {}

Served::~Served() {
    if (twin_ != nullptr)
        driver.clReleaseProgram(twin_);
}

std::optional<std::size_t> Served::place_of(cl_device_id device) const {
    return place_among(call.devices, device);
}

cl_program Served::twin(cl_context context, const std::string &source) {
    const std::lock_guard lock(mutex_);
    if (twin_ != nullptr)
        return twin_;
    const char *text = source.c_str();
    cl_program made = driver.clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
    if (made != nullptr && call.run(made) == CL_SUCCESS)
        twin_ = made;
    else if (made != nullptr)
        driver.clReleaseProgram(made);
    return twin_;
}

cl_uint Served::hidden_programs() {
    const std::lock_guard lock(mutex_);
    return twin_ != nullptr ? 2 : 1;
}

Programs &programs() {
    static Programs *const all = [] {
        // Another thread may hold the lock at a fork, and the child would then wait for ever.
        const auto unlock = [] { programs().mutex.unlock(); };
        ::pthread_atfork([] { programs().mutex.lock(); }, unlock, unlock);
        return new Programs;
    }();
    return *all;
}

Found find(cl_program program) {
    Programs &all = programs();
    const std::lock_guard lock(all.mutex);
    const auto found = all.by_handle.find(program);
    return found != all.by_handle.end() ? Found{found->second, found->second->served} : Found{};
}

Found find(cl_kernel kernel) {
    Programs &all = programs();
    const std::lock_guard lock(all.mutex);
    const auto found = all.kernels.find(kernel);
    return found != all.kernels.end() ? Found{found->second.program, found->second.program->served} : Found{};
}

std::optional<std::size_t> place_among(const std::vector<cl_device_id> &devices, cl_device_id device) {
    for (; device != nullptr; device = query<cl_device_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE))
        if (const auto found = std::find(devices.begin(), devices.end(), device); found != devices.end())
            return found - devices.begin();
    return std::nullopt;
}

} // namespace hotkern::layer
