// Answers queries as the driver would if it had built the application's own program.

#include "programs.hpp"

#include <hotkern/error.hpp>

#include <algorithm>

namespace hotkern::layer {

namespace {

/// In the order of CL_PROGRAM_BINARIES. PoCL 3 lists only those of the last build there.
std::vector<cl_device_id> devices_with_binaries(const Found &found) {
    const std::vector<cl_device_id> &built = found.served->call.devices;
    const std::vector<char> version = query_list<char>(driver.clGetDeviceInfo, built[0], CL_DRIVER_VERSION);
    const bool is_pocl_3 = is_pocl(built[0]) && std::string_view(version.data(), version.size()).starts_with("3.");
    return is_pocl_3 || found.served->call.kind == BuildCall::Kind::link
               ? built
               : query_list<cl_device_id>(driver.clGetProgramInfo, found.program->handle, CL_PROGRAM_DEVICES);
}

cl_int give_binaries(const Found &found, cl_program_info name, Reply reply) {
    std::vector<std::string_view> binaries;
    try {
        for (cl_device_id device : devices_with_binaries(found)) {
            const std::optional<std::size_t> place = found.served->place_of(device);
            binaries.push_back(place ? found.served->program.binary(*place) : std::string_view());
        }
    } catch (const Error &) {
        return reply.from(driver.clGetProgramInfo, found.served->hidden, name);
    }
    if (name == CL_PROGRAM_BINARY_SIZES) {
        std::vector<std::size_t> sizes;
        sizes.reserve(binaries.size());
        for (const std::string_view binary : binaries)
            sizes.push_back(binary.size());
        return reply.list(sizes);
    }
    const std::size_t bytes = binaries.size() * sizeof(char *);
    if (reply.place != nullptr && reply.room < bytes)
        return CL_INVALID_VALUE;
    for (std::size_t index = 0; reply.place != nullptr && index < binaries.size(); ++index)
        if (char *const place = static_cast<char **>(reply.place)[index])
            binaries[index].copy(place, binaries[index].size());
    if (reply.size != nullptr)
        *reply.size = bytes;
    return CL_SUCCESS;
}

/// The application's references, and those that the driver counts for kernels, if it does.
cl_uint reference_count(const Found &found) {
    const auto hidden = query<cl_uint>(driver.clGetProgramInfo, found.served->hidden, CL_PROGRAM_REFERENCE_COUNT);
    const std::lock_guard lock(programs().mutex);
    return static_cast<cl_uint>(found.program->references) + hidden - found.served->hidden_references;
}

cl_int get_program_info(cl_program handle, cl_program_info name, std::size_t room, void *place, std::size_t *size) {
    const Reply reply{room, place, size};
    const Found found = find(handle);
    if (!found.served)
        return reply.from(driver.clGetProgramInfo, handle, name);
    switch (name) {
    case CL_PROGRAM_CONTEXT:
    case CL_PROGRAM_NUM_DEVICES:
    case CL_PROGRAM_DEVICES:
    case CL_PROGRAM_SOURCE:
    case CL_PROGRAM_IL:
        return reply.from(driver.clGetProgramInfo,
                          found.served->call.kind == BuildCall::Kind::link ? found.served->hidden : handle, name);
    case CL_PROGRAM_REFERENCE_COUNT:
        return reply.value(reference_count(found));
    case CL_PROGRAM_BINARY_SIZES:
    case CL_PROGRAM_BINARIES:
        return give_binaries(found, name, reply);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
        return reply.from(driver.clGetProgramInfo, found.with_kernels(), name);
    default:
        return reply.from(driver.clGetProgramInfo, found.served->hidden, name);
    }
}

cl_int build_info_of_unserved(const SourceProgram &program, cl_device_id device, cl_program_build_info name,
                              Reply reply) {
    std::unique_lock lock(programs().mutex);
    const bool is_in_progress = program.is_in_progress;
    const std::string refusal = program.refusal;
    lock.unlock();
    if (name == CL_PROGRAM_BUILD_STATUS && (is_in_progress || !refusal.empty()))
        return reply.value<cl_build_status>(is_in_progress ? CL_BUILD_IN_PROGRESS : CL_BUILD_ERROR);
    if (name == CL_PROGRAM_BUILD_LOG && !refusal.empty())
        return reply.text(refusal);
    return reply.from(driver.clGetProgramBuildInfo, program.handle, device, name);
}

/// PoCL splits the options at spaces, and joins them again.
std::string with_single_spaces(const std::string &options) {
    std::string joined;
    for (const char c : options)
        if (c != ' ' || (!joined.empty() && joined.back() != ' '))
            joined += c;
    return joined.substr(0, joined.find_last_not_of(' ') + 1);
}

cl_int get_program_build_info(cl_program handle, cl_device_id device, cl_program_build_info name, std::size_t room,
                              void *place, std::size_t *size) {
    const Reply reply{room, place, size};
    const Found found = find(handle);
    if (!found.program)
        return reply.from(driver.clGetProgramBuildInfo, handle, device, name);
    if (!found.served)
        return build_info_of_unserved(*found.program, device, name, reply);
    const Served &served = *found.served;
    const std::optional<std::size_t> built = served.place_of(device);
    const bool on_pocl = is_pocl(served.call.devices[0]);
    // Apart from the logs, PoCL has one build for all of a program's devices.
    if (!built && (!on_pocl || name == CL_PROGRAM_BUILD_LOG ||
                   !place_among(query_list<cl_device_id>(driver.clGetProgramInfo, handle, CL_PROGRAM_DEVICES), device)))
        return reply.from(driver.clGetProgramBuildInfo, handle, device, name);
    if (name == CL_PROGRAM_BUILD_OPTIONS) {
        const std::string options = served.call.options.value_or("");
        return reply.text(on_pocl ? with_single_spaces(options) : options);
    }
    if (name == CL_PROGRAM_BUILD_STATUS)
        return reply.value<cl_build_status>(CL_BUILD_SUCCESS);
    if (name == CL_PROGRAM_BINARY_TYPE && served.call.kind == BuildCall::Kind::compile)
        return reply.value<cl_program_binary_type>(CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    if (name == CL_PROGRAM_BUILD_LOG)
        return reply.text(served.program.log(built.value_or(0)));
    return reply.from(driver.clGetProgramBuildInfo, served.hidden, served.call.devices[built.value_or(0)], name);
}

/// Puts `ask` to the same kernel of the driver's own build. Empty if there is none.
template <class Ask>
std::optional<cl_int> ask_twin(const Found &found, cl_kernel kernel, Ask ask) {
    cl_program twin = found.served->twin(found.program->context, found.program->source);
    const std::vector<char> name = query_list<char>(driver.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    cl_kernel same = twin != nullptr && !name.empty() ? driver.clCreateKernel(twin, name.data(), nullptr) : nullptr;
    if (same == nullptr)
        return std::nullopt;
    const cl_int status = ask(same);
    driver.clReleaseKernel(same);
    return status;
}

cl_int get_kernel_info(cl_kernel kernel, cl_kernel_info name, std::size_t room, void *place, std::size_t *size) {
    const Reply reply{room, place, size};
    const auto ask = [&](cl_kernel asked) { return reply.from(driver.clGetKernelInfo, asked, name); };
    const Found found = name == CL_KERNEL_PROGRAM || name == CL_KERNEL_ATTRIBUTES ? find(kernel) : Found{};
    if (!found.served)
        return ask(kernel);
    if (name == CL_KERNEL_PROGRAM)
        return reply.value(found.program->handle);
    // A driver need not tell the attributes of a kernel that came from a binary.
    std::size_t told = 0;
    driver.clGetKernelInfo(kernel, name, 0, nullptr, &told);
    const std::optional<cl_int> status = told > 1 ? std::nullopt : ask_twin(found, kernel, ask);
    return status ? *status : ask(kernel);
}

bool asks_for_argument_info(const BuildCall &call) {
    return call.options.value_or("").find("-cl-kernel-arg-info") != std::string::npos ||
           std::any_of(call.objects.begin(), call.objects.end(),
                       [](const auto &object) { return asks_for_argument_info(object->call); });
}

/// Nor need it describe such a kernel's arguments.
cl_int get_kernel_arg_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, std::size_t room, void *place,
                           std::size_t *size) {
    const auto ask = [&](cl_kernel asked) { return driver.clGetKernelArgInfo(asked, index, name, room, place, size); };
    const cl_int status = ask(kernel);
    const Found found = status == CL_KERNEL_ARG_INFO_NOT_AVAILABLE ? find(kernel) : Found{};
    if (!found.served || !asks_for_argument_info(found.served->call))
        return status;
    return ask_twin(found, kernel, ask).value_or(status);
}

cl_uint hidden_programs_in(cl_context context) {
    std::vector<std::shared_ptr<Served>> served;
    {
        Programs &all = programs();
        const std::lock_guard lock(all.mutex);
        for (const auto &[handle, program] : all.by_handle)
            if (program->context == context && program->served)
                served.push_back(program->served);
    }
    std::set<cl_program> hidden;
    for (const std::shared_ptr<Served> &each : served)
        each->add_hidden_programs(hidden);
    return static_cast<cl_uint>(hidden.size());
}

cl_int get_context_info(cl_context context, cl_context_info name, std::size_t room, void *place, std::size_t *size) {
    const Reply reply{room, place, size};
    const cl_uint hidden = name == CL_CONTEXT_REFERENCE_COUNT ? hidden_programs_in(context) : 0;
    if (hidden == 0)
        return reply.from(driver.clGetContextInfo, context, name);
    // Some drivers count a context's programs among its references. A trial shows whether this one does.
    cl_program trial = driver_program(context, "\n");
    const auto with_trial = query<cl_uint>(driver.clGetContextInfo, context, name);
    driver.clReleaseProgram(trial);
    const auto count = query<cl_uint>(driver.clGetContextInfo, context, name);
    return reply.value(with_trial > count && count > hidden ? count - hidden : count);
}

} // namespace

void intercept_queries(cl_icd_dispatch &table) {
    table.clGetProgramInfo = Guarded<get_program_info>::call;
    table.clGetProgramBuildInfo = Guarded<get_program_build_info>::call;
    table.clGetKernelInfo = Guarded<get_kernel_info>::call;
    table.clGetKernelArgInfo = Guarded<get_kernel_arg_info>::call;
    table.clGetContextInfo = Guarded<get_context_info>::call;
}

} // namespace hotkern::layer
