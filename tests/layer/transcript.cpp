#include "transcript.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>

namespace hotkern::test {

namespace {

using Getter = std::function<cl_int(std::size_t, void *, std::size_t *)>;
using Printer = std::function<std::string(const std::string &bytes)>;

template <class Item>
std::vector<Item> items_of(const std::string &bytes) {
    std::vector<Item> items(bytes.size() / sizeof(Item)); // NOLINT(bugprone-sizeof-expression)
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char *>(items.data()));
    return items;
}

std::string escaped(const std::string &bytes) {
    std::string text;
    for (const unsigned char byte : bytes)
        text += byte >= ' ' && byte < 127 ? std::string(1, static_cast<char>(byte)) : "\\" + std::to_string(byte);
    return text;
}

/// A driver's name for the source may be a random temporary file.
std::string without_source_names(std::string log) {
    for (std::size_t end = log.find(".cl:"); end != std::string::npos; end = log.find(".cl:")) {
        const std::size_t begin = log.find_last_of(" \n=", end) + 1;
        log.replace(begin, end + 3 - begin, "SOURCE");
    }
    return escaped(log);
}

std::string whether_empty(const std::string &bytes) {
    std::string text;
    for (const std::size_t size : items_of<std::size_t>(bytes))
        text += size != 0 ? "some " : "none ";
    return text;
}

std::string fetch(const Getter &get, cl_int &status) {
    std::size_t size = 0;
    status = get(0, nullptr, &size);
    std::string bytes(status == CL_SUCCESS ? size : 0, '?');
    if (!bytes.empty())
        status = get(size, bytes.data(), nullptr);
    return bytes;
}

void show_query(const std::string &title, const char *name, const Getter &get, const Printer &print = escaped) {
    cl_int status = CL_SUCCESS;
    std::string bytes = fetch(get, status);
    const std::string text = print(bytes);
    const cl_int when_short = bytes.size() > 1 ? get(bytes.size() - 1, bytes.data(), nullptr) : 0;
    std::printf("%s: %s: %d, %d if short: %s\n", title.c_str(), name, status, when_short, text.c_str());
}

Printer is_handle(const void *expected) {
    return [=](const std::string &bytes) {
        return items_of<const void *>(bytes) == std::vector{expected} ? "it" : "other";
    };
}

} // namespace

#define SHOW(function, name, printer, ...)                                                                             \
    show_query(                                                                                                        \
        title, #name, [&](auto... reply) { return function(__VA_ARGS__, name, reply...); }, printer)

void say(const std::string &title, long long number) {
    std::printf("%s: %lld\n", title.c_str(), number);
}

Observed::Observed() {
    cl_platform_id platforms[8];
    cl_uint platform_count = 0;
    clGetPlatformIDs(8, platforms, &platform_count);
    for (cl_uint index = 0; index < platform_count && devices.empty(); ++index) {
        char name[256] = {};
        clGetPlatformInfo(platforms[index], CL_PLATFORM_NAME, sizeof name, name, nullptr);
        if (const char *wanted = std::getenv("OBSERVED_PLATFORM"); wanted != nullptr && std::string(name) != wanted)
            continue;
        cl_uint count = 0;
        devices.resize(8);
        clGetDeviceIDs(platforms[index], CL_DEVICE_TYPE_ALL, 8, devices.data(), &count);
        devices.resize(count);
    }
    context = clCreateContext(nullptr, static_cast<cl_uint>(devices.size()), devices.data(), nullptr, nullptr, nullptr);
    if (context == nullptr) {
        std::fputs("there is no OpenCL device\n", stderr);
        std::exit(1);
    }
}

cl_program Observed::program(const std::string &source) const {
    // In two parts, of which only the first has a length.
    const char *strings[] = {source.c_str(), source.c_str() + source.size() / 2};
    const std::size_t lengths[] = {source.size() / 2, 0};
    return clCreateProgramWithSource(context, 2, strings, lengths, nullptr);
}

void Observed::show(const std::string &title, cl_program shown, bool with_logs) const {
    const auto places = [&](const std::string &bytes) {
        std::string text;
        for (cl_device_id listed : items_of<cl_device_id>(bytes))
            for (std::size_t index = 0; index < devices.size(); ++index)
                text += devices[index] == listed ? std::to_string(index) + " " : "";
        return text;
    };
    SHOW(clGetProgramInfo, CL_PROGRAM_REFERENCE_COUNT, escaped, shown);
    SHOW(clGetContextInfo, CL_CONTEXT_REFERENCE_COUNT, escaped, context);
    SHOW(clGetProgramInfo, CL_PROGRAM_CONTEXT, is_handle(context), shown);
    SHOW(clGetProgramInfo, CL_PROGRAM_NUM_DEVICES, escaped, shown);
    SHOW(clGetProgramInfo, CL_PROGRAM_DEVICES, places, shown);
    SHOW(clGetProgramInfo, CL_PROGRAM_SOURCE, escaped, shown);
    SHOW(clGetProgramInfo, CL_PROGRAM_IL, escaped, shown);
    SHOW(clGetProgramInfo, CL_PROGRAM_NUM_KERNELS, escaped, shown);
    SHOW(clGetProgramInfo, CL_PROGRAM_KERNEL_NAMES, escaped, shown);
    SHOW(clGetProgramInfo, CL_PROGRAM_BINARY_SIZES, whether_empty, shown);
    SHOW(clGetProgramInfo, CL_DEVICE_NAME, escaped, shown);
    for (cl_device_id device : devices) {
        SHOW(clGetProgramBuildInfo, CL_PROGRAM_BUILD_STATUS, escaped, shown, device);
        SHOW(clGetProgramBuildInfo, CL_PROGRAM_BUILD_OPTIONS, escaped, shown, device);
        if (with_logs)
            SHOW(clGetProgramBuildInfo, CL_PROGRAM_BUILD_LOG, without_source_names, shown, device);
        SHOW(clGetProgramBuildInfo, CL_PROGRAM_BINARY_TYPE, escaped, shown, device);
        SHOW(clGetProgramBuildInfo, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, escaped, shown, device);
    }
}

void Observed::show(const std::string &title, cl_kernel shown, cl_program owner) const {
    SHOW(clGetKernelInfo, CL_KERNEL_FUNCTION_NAME, escaped, shown);
    SHOW(clGetKernelInfo, CL_KERNEL_REFERENCE_COUNT, escaped, shown);
    SHOW(clGetKernelInfo, CL_KERNEL_CONTEXT, is_handle(context), shown);
    SHOW(clGetKernelInfo, CL_KERNEL_PROGRAM, is_handle(owner), shown);
    SHOW(clGetKernelInfo, CL_KERNEL_ATTRIBUTES, escaped, shown);
    SHOW(clGetKernelWorkGroupInfo, CL_KERNEL_WORK_GROUP_SIZE, escaped, shown, devices[0]);
    SHOW(clGetKernelWorkGroupInfo, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, escaped, shown, devices[0]);
    SHOW(clGetKernelWorkGroupInfo, CL_KERNEL_LOCAL_MEM_SIZE, escaped, shown, devices[0]);
    SHOW(clGetKernelWorkGroupInfo, CL_KERNEL_PRIVATE_MEM_SIZE, escaped, shown, devices[0]);
    cl_uint count = 0;
    clGetKernelInfo(shown, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr);
    for (cl_uint index = 0; index < count; ++index) {
        SHOW(clGetKernelArgInfo, CL_KERNEL_ARG_ADDRESS_QUALIFIER, escaped, shown, index);
        SHOW(clGetKernelArgInfo, CL_KERNEL_ARG_ACCESS_QUALIFIER, escaped, shown, index);
        SHOW(clGetKernelArgInfo, CL_KERNEL_ARG_TYPE_NAME, escaped, shown, index);
        SHOW(clGetKernelArgInfo, CL_KERNEL_ARG_TYPE_QUALIFIER, escaped, shown, index);
        SHOW(clGetKernelArgInfo, CL_KERNEL_ARG_NAME, escaped, shown, index);
        const char wrong_size[3] = {};
        say(title + ": an argument of three bytes", clSetKernelArg(shown, index, sizeof wrong_size, wrong_size));
    }
}

void Observed::run(const std::string &title, cl_program owner, const char *name, std::size_t device,
                   std::size_t local_size) const {
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(owner, name, &status);
    if (kernel == nullptr)
        return say(title + ": no kernel", status);
    cl_command_queue queue = clCreateCommandQueue(context, devices[device], 0, nullptr);
    cl_int values[8] = {};
    const std::size_t size = 8;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, nullptr);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    status = clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &size, &local_size, 0, nullptr, nullptr);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, nullptr, nullptr);
    clFinish(queue);
    std::printf("%s: launch %d wrote %d ... %d\n", title.c_str(), status, values[0], values[7]);
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseCommandQueue(queue);
}

cl_program Observed::from_binaries(cl_program owner) const {
    cl_int status = CL_SUCCESS;
    const auto sizes = items_of<std::size_t>(
        fetch([&](auto... reply) { return clGetProgramInfo(owner, CL_PROGRAM_BINARY_SIZES, reply...); }, status));
    std::vector<std::vector<unsigned char>> binaries(sizes.begin(), sizes.end());
    std::vector<const unsigned char *> places(sizes.size());
    for (std::size_t index = 0; index < sizes.size(); ++index)
        places[index] = binaries[index].data();
    say("fetching binaries",
        clGetProgramInfo(owner, CL_PROGRAM_BINARIES, places.size() * sizeof(void *), places.data(), nullptr));
    return clCreateProgramWithBinary(context, static_cast<cl_uint>(sizes.size()), devices.data(), sizes.data(),
                                     places.data(), nullptr, nullptr);
}

} // namespace hotkern::test
