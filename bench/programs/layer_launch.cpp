// Launches through two copies of one OpenCL loader, of which only the second has hotkern's layer.
// Usage: layer_launch LOADER ITS-COPY LAYER

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "measure.hpp"

#include <dlfcn.h>

namespace {

constexpr std::size_t program_count = 25;

struct Loader {
    explicit Loader(const std::string &path) : library(::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND)) {
        bench::require(library != nullptr, "cannot load " + path);
    }

    void *library;
};

/// Apart, since a batch leaves PoCL's threads in a state that tells on the next one.
struct Races {
    bench::LaunchRace kept_kernel;
    bench::LaunchRace new_kernel;
};

#define CL(name) reinterpret_cast<decltype(&name)>(::dlsym(loader.library, #name))

/// Returns the call that waits for its queue.
std::function<void()> add_contender(Races &races, const std::string &name, const Loader &loader) {
    cl_platform_id platform = nullptr;
    CL(clGetPlatformIDs)(1, &platform, nullptr);
    // The handles are the driver's own, so both use one queue, and meet the same threads and memory.
    static cl_device_id device = nullptr;
    CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    static cl_context context = CL(clCreateContext)(nullptr, 1, &device, nullptr, nullptr, nullptr);
    static cl_command_queue queue = CL(clCreateCommandQueue)(context, device, 0, nullptr);
    static cl_mem buffer =
        CL(clCreateBuffer)(context, CL_MEM_READ_WRITE, bench::items * sizeof(float), nullptr, nullptr);
    const char *text =
        "kernel void fill(global float *y, float a, int n) { if (get_global_id(0) < n) y[get_global_id(0)] = a; }";
    // Where a program and its kernel lie in memory moves a launch on PoCL's threads by up to 30%, with or without a
    // layer. So the batches take turns among several.
    std::vector<cl_program> programs(program_count);
    std::vector<cl_kernel> kernels(program_count);
    for (std::size_t index = 0; index < program_count; ++index) {
        programs[index] = CL(clCreateProgramWithSource)(context, 1, &text, nullptr, nullptr);
        bench::require(CL(clBuildProgram)(programs[index], 0, nullptr, nullptr, nullptr, nullptr) == CL_SUCCESS,
                       "the build failed");
        kernels[index] = CL(clCreateKernel)(programs[index], "fill", nullptr);
    }

    const auto launch = [set = CL(clSetKernelArg), enqueue = CL(clEnqueueNDRangeKernel)](cl_kernel kernel, int call) {
        const auto value = static_cast<float>(call);
        const std::size_t size = bench::items;
        set(kernel, 0, sizeof(cl_mem), &buffer);
        set(kernel, 1, sizeof value, &value);
        set(kernel, 2, sizeof bench::items, &bench::items);
        if (enqueue(queue, kernel, 1, nullptr, &size, &size, 0, nullptr, nullptr) != CL_SUCCESS)
            throw std::runtime_error("a launch failed");
    };
    const auto create = CL(clCreateKernel);
    auto turn = [batch = std::size_t{0}](int call) mutable { return (call == 0 ? ++batch : batch) % program_count; };
    races.kept_kernel.add(name,
                          [launch, kernels, next = turn](int call) mutable { launch(kernels[next(call)], call); });
    races.new_kernel.add(name + " with a new kernel",
                         [=, next = turn, release = CL(clReleaseKernel)](int call) mutable {
                             cl_kernel kernel = create(programs[next(call)], "fill", nullptr);
                             launch(kernel, call);
                             release(kernel);
                         });
    return [finish = CL(clFinish)] { finish(queue); };
}

} // namespace

int main(int count, char **words) {
    return bench::report(count, words, [](const std::vector<std::string> &arguments) {
        Races races;
        ::unsetenv("OPENCL_LAYERS");
        const auto finish = add_contender(races, "bare", Loader(arguments.at(0)));
        ::setenv("OPENCL_LAYERS", arguments.at(2).c_str(), 1);
        add_contender(races, "layer", Loader(arguments.at(1)));
        bench::require(::dlopen(arguments[2].c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr, "the loader has no layers");
        bench::Samples samples;
        races.kept_kernel.run(samples, finish);
        races.new_kernel.run(samples, finish);
        return samples;
    });
}
