#include "programs.hpp"

#include <algorithm>
#include <pthread.h>

namespace hotkern::layer {

cl_int BuildCall::run(cl_context context, cl_program program) const {
    const auto count = static_cast<cl_uint>(devices.size());
    const char *const text = options ? options->c_str() : nullptr;
    if (kind == Kind::build)
        return driver.clBuildProgram(program, count, devices.data(), text, nullptr, nullptr);
    std::vector<cl_program> included(headers.size());
    std::vector<const char *> names(headers.size());
    for (std::size_t index = 0; index < headers.size(); ++index) {
        included[index] = driver_program(context, headers[index].text);
        names[index] = headers[index].name.c_str();
    }
    const cl_int status =
        driver.clCompileProgram(program, count, devices.data(), text, static_cast<cl_uint>(included.size()),
                                included.data(), names.data(), nullptr, nullptr);
    std::for_each(included.begin(), included.end(), driver.clReleaseProgram);
    return status;
}

cl_program BuildCall::make(cl_context context, const std::string &source) const {
    cl_program made = nullptr;
    cl_int status = CL_SUCCESS;
    if (kind == Kind::link) {
        std::vector<cl_program> inputs(objects.size());
        std::transform(objects.begin(), objects.end(), inputs.begin(),
                       [](const auto &object) { return object->hidden; });
        made = driver.clLinkProgram(context, static_cast<cl_uint>(devices.size()), devices.data(),
                                    options ? options->c_str() : nullptr, static_cast<cl_uint>(inputs.size()),
                                    inputs.data(), nullptr, nullptr, &status);
    } else {
        made = driver_program(context, source);
        status = run(context, made);
    }
    if (status != CL_SUCCESS && made != nullptr)
        driver.clReleaseProgram(made);
    return status == CL_SUCCESS ? made : nullptr;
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
    if (twin_ == nullptr)
        twin_ = call.make(context, source);
    return twin_;
}

void Served::add_hidden_programs(std::set<cl_program> &programs) {
    for (const std::shared_ptr<Served> &object : call.objects)
        object->add_hidden_programs(programs);
    programs.insert(hidden);
    const std::lock_guard lock(mutex_);
    if (twin_ != nullptr)
        programs.insert(twin_);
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

std::shared_ptr<SourceProgram> add_program(cl_program handle, cl_context context, std::string source) {
    auto program = std::make_shared<SourceProgram>();
    program->handle = handle;
    program->context = context;
    program->source = std::move(source);
    Programs &all = programs();
    const std::lock_guard lock(all.mutex);
    return all.by_handle[handle] = std::move(program);
}

cl_program Found::with_kernels() const {
    if (served->call.kind != BuildCall::Kind::compile)
        return served->hidden;
    cl_program twin = served->twin(program->context, program->source);
    return twin != nullptr ? twin : program->handle;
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
    return found != all.kernels.end() ? Found{found->second.program->shared_from_this(), found->second.program->served}
                                      : Found{};
}

std::optional<std::size_t> place_among(const std::vector<cl_device_id> &devices, cl_device_id device) {
    for (; device != nullptr; device = query<cl_device_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE))
        if (const auto found = std::find(devices.begin(), devices.end(), device); found != devices.end())
            return found - devices.begin();
    return std::nullopt;
}

} // namespace hotkern::layer
