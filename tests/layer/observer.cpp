// A plain OpenCL program that knows nothing of hotkern. Usage: layer_observer SCENE [OPTIONS [SOURCE]]

#include "transcript.hpp"

#include <atomic>
#include <cstdio>
#include <map>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace {

using hotkern::test::Observed;
using hotkern::test::say;

constexpr const char *fill_source = "kernel void fill(global int *out) { out[get_global_id(0)] = VALUE; }";

constexpr const char *rich_source = R"(typedef float real;
typedef struct { int a; real b; } Pair;
#warning the third line
kernel __attribute__((reqd_work_group_size(4, 1, 1))) __attribute__((vec_type_hint(float4)))
void mirror(global int *out) {
    local int shared[4];
    shared[get_local_id(0)] = get_global_id(0) + __LINE__;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = shared[3 - get_local_id(0)];
}
kernel void takes(global const real *restrict in, constant Pair *pairs, local volatile uint *room, real x, float4 y) {}
)";

cl_int build(cl_program program, const char *options) {
    return clBuildProgram(program, 0, nullptr, options, nullptr, nullptr);
}

void show_kernels(const Observed &cl, const std::string &title, cl_program program) {
    cl_kernel kernels[4] = {};
    cl_uint count = 0;
    say(title + ": too little room for kernels", clCreateKernelsInProgram(program, 1, kernels, nullptr));
    say(title + ": all kernels", clCreateKernelsInProgram(program, 4, kernels, &count));
    std::map<std::string, cl_kernel> by_name; // a driver may list them in any order
    for (cl_uint index = 0; index < count; ++index) {
        char name[64] = {};
        clGetKernelInfo(kernels[index], CL_KERNEL_FUNCTION_NAME, sizeof name, name, nullptr);
        by_name[name] = kernels[index];
    }
    for (const auto &[name, kernel] : by_name)
        cl.show(title, kernel, program);
    cl.show(title + " with kernels", program);
    for (const auto &[name, kernel] : by_name)
        clReleaseKernel(kernel);
}

/// PoCL describes arguments if the options are null, and not if they are empty.
void queries(const Observed &cl) {
    cl_program program = nullptr;
    for (const char *options : {static_cast<const char *>(nullptr), "", "-cl-kernel-arg-info  -D A=1 -I . -w"}) {
        const std::string title = options != nullptr ? std::string("'") + options + "'" : "null";
        program = cl.program(rich_source);
        if (options == nullptr)
            cl.show("unbuilt", program);
        say(title + ": build", build(program, options));
        cl.show(title, program);
        show_kernels(cl, title, program);
    }
    // These come last, since a driver may release a launch's references to the context at any time.
    cl.run("source", program, "mirror");
    cl.run("source", program, "absent");
    cl_program again = cl.from_binaries(program);
    say("building the binaries", build(again, nullptr));
    cl.run("from binaries", again, "mirror");
}

void CL_CALLBACK on_built(cl_program program, void *expected) {
    cl_device_id devices[8] = {};
    cl_build_status status = CL_BUILD_NONE;
    clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, nullptr);
    clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_STATUS, sizeof status, &status, nullptr);
    say(program == expected ? "called back with the status" : "called back with another program", status);
}

void rebuilds(const Observed &cl) {
    cl_program program = cl.program(fill_source);
    say("data without a callback", clBuildProgram(program, 0, nullptr, "-DVALUE=1", nullptr, program));
    say("a count without devices", clBuildProgram(program, 1, nullptr, "-DVALUE=1", nullptr, nullptr));
    say("an unknown option", build(program, "-DVALUE=1 -no-such-option"));
    say("an error", clBuildProgram(program, 0, nullptr, "", on_built, program));
    cl.show("after the error", program);
    cl.run("after the error", program, "fill");
    say("first", clBuildProgram(program, 0, nullptr, "-DVALUE=1", on_built, program));
    cl.show("first", program);
    cl_kernel kernel = clCreateKernel(program, "fill", nullptr);
    say("while it has a kernel", clBuildProgram(program, 0, nullptr, "-DVALUE=2", on_built, program));
    clReleaseKernel(kernel);
    say("second", build(program, "-DVALUE=2"));
    cl.show("second", program);
    cl.run("second", program, "fill");
    cl_program other = cl.program(fill_source);
    say("another", build(other, "-DVALUE=1"));
    say("an error after a success", build(other, ""));
    cl.run("an error after a success", other, "fill");
}

void lifetimes(const Observed &cl) {
    cl_program program = cl.program(fill_source);
    clRetainProgram(program);
    say("build", build(program, "-DVALUE=1"));
    cl.show("retained", program);
    cl_kernel kernel = clCreateKernel(program, "fill", nullptr);
    clRetainKernel(kernel);
    clReleaseProgram(program);
    clReleaseProgram(program);
    cl.show("the kernel's alone", kernel, program);
    cl.show("the kernel's alone", program);
    cl_int status = CL_SUCCESS;
    cl_kernel clone = clCloneKernel(kernel, &status);
    say("clone", status);
    clRetainProgram(program);
    clReleaseKernel(kernel);
    clReleaseKernel(kernel);
    if (clone != nullptr) {
        cl.show("the clone", clone, program);
        clReleaseKernel(clone);
    }
    cl.show("retained again", program);
    clReleaseProgram(program);
    cl_uint references = 0;
    clGetContextInfo(cl.context, CL_CONTEXT_REFERENCE_COUNT, sizeof references, &references, nullptr);
    say("the context's references at the end", references);
    say("a null program", build(nullptr, ""));
    say("a null kernel", clReleaseKernel(nullptr));
}

void devices(const Observed &cl) {
    say("devices", static_cast<long long>(cl.devices.size()));
    cl_program all = cl.program(fill_source);
    say("for all", build(all, "-DVALUE=1"));
    cl.show("for all", all);
    cl_program last = cl.program(fill_source);
    say("for the last", clBuildProgram(last, 1, &cl.devices.back(), "-DVALUE=1", nullptr, nullptr));
    cl.show("for the last", last, false);
    cl_program in_turn = cl.program(fill_source);
    for (cl_device_id device : cl.devices)
        say("in turn", clBuildProgram(in_turn, 1, &device, "-DVALUE=1", nullptr, nullptr));
    cl.show("in turn", in_turn, false);
    cl_program again = cl.from_binaries(all);
    say("building the binaries", build(again, nullptr));
    for (std::size_t device = 0; device < cl.devices.size(); ++device) {
        cl.run("for all", all, "fill", device);
        cl.run("from binaries", again, "fill", device);
    }
    cl.run("for the last", last, "fill", cl.devices.size() - 1);
}

void linking(const Observed &cl) {
    cl_program header = cl.program("int twice(int x);\n#define START 20\n");
    const char *name = "lib/twice.h";
    cl_program objects[] = {
        cl.program("#include \"lib/twice.h\"\n#warning the second line\n"
                   "kernel void fill(global int *out) { out[get_global_id(0)] = twice(START + A); }"),
        cl.program("int twice(int x) { return 2 * x; }")};
    say("compile", clCompileProgram(objects[0], 0, nullptr, "-DA=1", 1, &header, &name, on_built, objects[0]));
    say("compile", clCompileProgram(objects[1], 0, nullptr, nullptr, 0, nullptr, nullptr, nullptr, nullptr));
    clReleaseProgram(header);
    cl.show("object", objects[0]);
    cl.run("object", objects[0], "fill");
    const auto link = [&](const std::string &title, const char *options, std::vector<cl_program> inputs) {
        cl_int status = CL_SUCCESS;
        cl_program linked = clLinkProgram(cl.context, 0, nullptr, options, static_cast<cl_uint>(inputs.size()),
                                          inputs.data(), nullptr, nullptr, &status);
        say(title, status);
        return status == CL_SUCCESS ? linked : nullptr;
    };
    cl_program linked = link("link", nullptr, {objects[0], objects[1]});
    cl.show("linked", linked);
    cl_kernel kernel = clCreateKernel(linked, "fill", nullptr);
    cl.show("linked", kernel, linked);
    cl_program library = link("library", "-create-library", {objects[1]});
    cl_program with_library = link("with a library", "", {objects[0], library});
    link("with a function missing", nullptr, {objects[0]});
    clReleaseProgram(objects[0]);
    clReleaseProgram(objects[1]);
    cl.run("linked", linked, "fill");
    cl.run("with a library", with_library, "fill");
}

void threads(const Observed &cl) {
    std::atomic<int> failures{0};
    std::vector<std::thread> builders(4);
    for (std::thread &builder : builders)
        builder = std::thread([&] {
            for (int round = 0; round < 3; ++round) {
                cl_program program = cl.program(fill_source);
                failures += build(program, "-DVALUE=1") != CL_SUCCESS ? 1 : 0;
                cl_kernel kernel = clCreateKernel(program, "fill", nullptr);
                clReleaseProgram(program);
                failures += clReleaseKernel(kernel) != CL_SUCCESS ? 1 : 0;
            }
        });
    for (std::thread &builder : builders)
        builder.join();
    say("failures", failures);
}

void forking(const Observed &cl) {
    cl_program program = cl.program(fill_source);
    say("build", build(program, "-DVALUE=1"));
    if (::fork() == 0) {
        cl_kernel kernel = clCreateKernel(program, "fill", nullptr);
        say("a kernel in the child", clReleaseKernel(kernel));
        say("a build in the child", build(cl.program(fill_source), "-DVALUE=1"));
        say("a release in the child", clReleaseProgram(program));
        ::_exit(0);
    }
    int status = 0;
    ::wait(&status);
    say("the child", status);
    cl.run("the parent", program, "fill");
}

/// Builds any source that has the kernel `fill`.
void one_build(const Observed &cl, const char *options, const char *source) {
    cl_program program = cl.program(source);
    say("build", build(program, options));
    char log[4096] = {};
    clGetProgramBuildInfo(program, cl.devices[0], CL_PROGRAM_BUILD_LOG, sizeof log, log, nullptr);
    std::fputs(log, stderr);
    for (const std::size_t local_size : {2, 4})
        cl.run("fill", program, "fill", 0, local_size);
}

} // namespace

int main(int count, char **words) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    const std::map<std::string, void (*)(const Observed &)> scenes{
        {"queries", queries}, {"rebuilds", rebuilds}, {"lifetimes", lifetimes}, {"devices", devices},
        {"linking", linking}, {"threads", threads},   {"forking", forking}};
    const std::string scene = count > 1 ? words[1] : "";
    const Observed cl;
    if (scene == "build" && count > 2) {
        one_build(cl, words[2], count > 3 ? words[3] : fill_source);
    } else if (scene == "show" && count > 3) {
        cl_program program = cl.program(words[3]);
        say("build", build(program, words[2]));
        cl.show("built", program);
    } else if (scenes.contains(scene)) {
        scenes.at(scene)(cl);
    } else {
        return 2;
    }
}
