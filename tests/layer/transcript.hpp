#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <string>
#include <vector>

// For a plain OpenCL program that prints all that it can see, in a form that is the same from run to run.

namespace hotkern::test {

/// A context with every device of the platform that OBSERVED_PLATFORM names, or else of the first that has one.
struct Observed {
    Observed();

    cl_program program(const std::string &source) const;

    /// Every query of a program, for each of the context's devices. PoCL reads stray memory for the log of a device
    /// that a build left out, so such a program is shown without logs.
    void show(const std::string &title, cl_program shown, bool with_logs = true) const;

    /// Every query of a kernel and of its arguments.
    void show(const std::string &title, cl_kernel shown, cl_program owner) const;

    /// Launches a kernel whose first parameter is `global int *`, and prints what it wrote or why it could not.
    void run(const std::string &title, cl_program owner, const char *name, std::size_t device = 0,
             std::size_t local_size = 4) const;

    /// Makes a program of `owner`'s binaries. It is not built.
    cl_program from_binaries(cl_program owner) const;

    std::vector<cl_device_id> devices;
    cl_context context = nullptr;
};

void say(const std::string &title, long long number);

} // namespace hotkern::test
