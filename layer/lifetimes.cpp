// Follows the making and the releasing of programs and kernels. A handle leaves the tables before the driver frees it,
// since the driver may give its address to another thread at once.

#include "programs.hpp"

#include <new>

namespace hotkern::layer {

namespace {

std::string joined_source(cl_uint count, const char **strings, const std::size_t *lengths) {
    std::string source;
    for (cl_uint index = 0; index < count; ++index) {
        const bool has_length = lengths != nullptr && lengths[index] != 0;
        source.append(strings[index], has_length ? lengths[index] : std::strlen(strings[index]));
    }
    // Many count the final NUL in the length. One further inside is each driver's own business.
    source.erase(source.find_last_not_of('\0') + 1);
    return source;
}

cl_program CL_API_CALL create_program_with_source(cl_context context, cl_uint count, const char **strings,
                                                  const std::size_t *lengths, cl_int *status) {
    cl_program handle = driver.clCreateProgramWithSource(context, count, strings, lengths, status);
    if (handle == nullptr)
        return nullptr;
    try {
        add_program(handle, context, joined_source(count, strings, lengths));
    } catch (const std::bad_alloc &) {
        // The program is the driver's alone.
    }
    return handle;
}

// While only its kernels keep a program, they hold the application's last reference to it. So making and releasing a
// kernel, which some libraries do for each launch, costs no further call to the driver.

cl_int CL_API_CALL retain_program(cl_program handle) {
    {
        Programs &all = programs();
        const std::lock_guard lock(all.mutex);
        if (const auto found = all.by_handle.find(handle);
            found != all.by_handle.end() && found->second->references++ == 0)
            return CL_SUCCESS;
    }
    return driver.clRetainProgram(handle);
}

/// For a program that nothing holds any more.
cl_int end_program(SourceProgram &program, std::unique_lock<std::mutex> &lock) {
    cl_program handle = program.handle;
    auto entry = programs().by_handle.extract(handle);
    lock.unlock();
    entry = {};
    return driver.clReleaseProgram(handle);
}

cl_int CL_API_CALL release_program(cl_program handle) {
    Programs &all = programs();
    std::unique_lock lock(all.mutex);
    if (const auto found = all.by_handle.find(handle); found != all.by_handle.end()) {
        SourceProgram &program = *found->second;
        if (program.references == 0)
            return CL_INVALID_PROGRAM;
        if (--program.references == 0)
            return program.kernels == 0 ? end_program(program, lock) : CL_SUCCESS;
    }
    lock.unlock();
    return driver.clReleaseProgram(handle);
}

/// False if there is no memory for it.
bool add_kernel(cl_kernel kernel, SourceProgram &program) {
    try {
        Programs &all = programs();
        const std::lock_guard lock(all.mutex);
        all.kernels[kernel] = {&program};
        ++program.kernels;
        return true;
    } catch (const std::bad_alloc &) {
        return false;
    }
}

cl_kernel added_kernel(cl_kernel kernel, const Found &found, cl_int *status) {
    if (kernel == nullptr || !found.served || add_kernel(kernel, *found.program))
        return kernel;
    driver.clReleaseKernel(kernel);
    if (status != nullptr)
        *status = CL_OUT_OF_HOST_MEMORY;
    return nullptr;
}

cl_kernel CL_API_CALL create_kernel(cl_program handle, const char *name, cl_int *status) {
    const Found found = find(handle);
    return added_kernel(driver.clCreateKernel(found.served ? found.with_kernels() : handle, name, status), found,
                        status);
}

cl_kernel CL_API_CALL clone_kernel(cl_kernel kernel, cl_int *status) {
    return added_kernel(driver.clCloneKernel(kernel, status), find(kernel), status);
}

cl_int CL_API_CALL create_kernels_in_program(cl_program handle, cl_uint room, cl_kernel *kernels, cl_uint *count) {
    const Found found = find(handle);
    if (!found.served || kernels == nullptr)
        return driver.clCreateKernelsInProgram(found.served ? found.with_kernels() : handle, room, kernels, count);
    cl_uint own_count = 0;
    count = count != nullptr ? count : &own_count;
    cl_int status = driver.clCreateKernelsInProgram(found.with_kernels(), room, kernels, count);
    const cl_uint made = status == CL_SUCCESS ? *count : 0;
    for (cl_uint index = 0; index < made && index < room; ++index)
        kernels[index] = added_kernel(kernels[index], found, &status);
    return status;
}

cl_int CL_API_CALL retain_kernel(cl_kernel kernel) {
    {
        Programs &all = programs();
        const std::lock_guard lock(all.mutex);
        if (const auto found = all.kernels.find(kernel); found != all.kernels.end())
            ++found->second.references;
    }
    return driver.clRetainKernel(kernel);
}

cl_int CL_API_CALL release_kernel(cl_kernel kernel) {
    Programs &all = programs();
    std::unique_lock lock(all.mutex);
    SourceProgram *unheld = nullptr;
    if (const auto found = all.kernels.find(kernel); found != all.kernels.end() && --found->second.references == 0) {
        SourceProgram *const program = found->second.program;
        all.kernels.erase(found);
        unheld = --program->kernels + program->references == 0 ? program : nullptr;
    }
    lock.unlock();
    const cl_int status = driver.clReleaseKernel(kernel);
    if (unheld != nullptr) {
        lock.lock();
        end_program(*unheld, lock);
    }
    return status;
}

} // namespace

void intercept_lifetimes(cl_icd_dispatch &table) {
    programs();
    table.clCreateProgramWithSource = create_program_with_source;
    table.clRetainProgram = retain_program;
    table.clReleaseProgram = release_program;
    table.clCreateKernel = create_kernel;
    table.clCloneKernel = clone_kernel;
    table.clCreateKernelsInProgram = create_kernels_in_program;
    table.clRetainKernel = retain_kernel;
    table.clReleaseKernel = release_kernel;
}

} // namespace hotkern::layer
