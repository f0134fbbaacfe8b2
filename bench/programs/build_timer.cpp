// An OpenCL layer that measures an unchanged program: the time of each build, and the time of all that a cache can
// save, which is builds, binaries and each kernel's first launch in each shape. At exit it writes them to BENCH_TIMES.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

#include "measure.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>

namespace {

cl_icd_dispatch below;
cl_icd_dispatch table;

struct Times {
    std::mutex mutex;
    std::vector<double> builds;
    double total = 0;
    std::map<cl_program, std::size_t> build_of; ///< A driver uses a program's address again
    std::set<std::string> launched;
};

Times &times = *new Times;

void write_times() {
    std::ofstream file(std::getenv("BENCH_TIMES"));
    file << "{\"total\": [" << times.total << "], \"builds\": [";
    for (const double &seconds : times.builds)
        file << (&seconds == times.builds.data() ? "" : ", ") << seconds;
    file << "]}\n";
}

template <auto entry, class Result, class... Arguments>
Result timed(Arguments... arguments) {
    const double start = bench::now();
    const Result result = (below.*entry)(arguments...);
    const std::lock_guard lock(times.mutex);
    times.total += bench::now() - start;
    return result;
}

template <class... Arguments>
cl_int timed_build(cl_program program, Arguments... arguments) {
    const double start = bench::now();
    const cl_int status = timed<&cl_icd_dispatch::clBuildProgram, cl_int>(program, arguments...);
    const std::lock_guard lock(times.mutex);
    if (times.builds.empty()) // a worker of hotkern's loads this layer too, but never exits normally
        std::atexit(write_times);
    times.builds.push_back(bench::now() - start);
    times.build_of[program] = times.builds.size();
    return status;
}

bool is_first_launch(cl_kernel kernel, cl_uint rank, const size_t *global, const size_t *local) {
    char name[256] = {};
    cl_program program = nullptr;
    below.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, nullptr);
    below.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr);
    const std::lock_guard lock(times.mutex);
    std::string shape = std::to_string(times.build_of[program]) + name;
    for (cl_uint axis = 0; axis < rank; ++axis)
        shape +=
            " " + std::to_string(local != nullptr ? local[axis] : global[axis]) + (global[axis] < 65535 ? "s" : "l");
    return times.launched.insert(shape).second;
}

template <class... Events>
cl_int timed_launch(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t *offset, const size_t *global,
                    const size_t *local, Events... events) {
    if (!is_first_launch(kernel, rank, global, local))
        return below.clEnqueueNDRangeKernel(queue, kernel, rank, offset, global, local, events...);
    below.clFinish(queue);
    const cl_int status =
        timed<&cl_icd_dispatch::clEnqueueNDRangeKernel, cl_int>(queue, kernel, rank, offset, global, local, events...);
    timed<&cl_icd_dispatch::clFinish, cl_int>(queue);
    return status;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): the loader's names
extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_uint name, size_t, void *place, size_t *) {
    constexpr cl_uint api_version = 0x4240;
    if (name != api_version)
        return CL_INVALID_VALUE;
    *static_cast<cl_uint *>(place) = 100;
    return CL_SUCCESS;
}

extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *next,
                                                             cl_uint *own_entries, const cl_icd_dispatch **own) {
    std::memcpy(&below, next, std::min(sizeof below, entries * sizeof(void *)));
    table.clCreateProgramWithSource = timed<&cl_icd_dispatch::clCreateProgramWithSource>;
    table.clCreateProgramWithBinary = timed<&cl_icd_dispatch::clCreateProgramWithBinary>;
    table.clGetProgramInfo = timed<&cl_icd_dispatch::clGetProgramInfo>;
    table.clBuildProgram = timed_build;
    table.clEnqueueNDRangeKernel = timed_launch;
    *own_entries = sizeof table / sizeof(void *);
    *own = &table;
    return CL_SUCCESS;
}

extern "C" [[gnu::visibility("default")]] cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *next,
                                                                           cl_uint *own_entries,
                                                                           const cl_icd_dispatch **own, const void *) {
    return clInitLayer(entries, next, own_entries, own);
}
// NOLINTEND(readability-identifier-naming)
