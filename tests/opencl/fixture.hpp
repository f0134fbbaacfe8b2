#pragma once

#include "backend/backend.hpp"
#include "backend/opencl/owned.hpp"
#include "common/process.hpp"

#include <gmock/gmock.h>

/// An OpenCL function that the back end does not use, from the library that it does use.
#define HOST_CL(name) reinterpret_cast<decltype(&::name)>(host_symbol(#name))

/// The message of the `Exception` that `statement` throws; empty if it throws none.
#define MESSAGE_OF(Exception, statement)                                                                               \
    [&]() -> std::string {                                                                                             \
        try {                                                                                                          \
            statement;                                                                                                 \
        } catch (const Exception &error) {                                                                             \
            return error.what();                                                                                       \
        }                                                                                                              \
        return "";                                                                                                     \
    }()

namespace hotkern::backend::opencl {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

void *host_symbol(const char *name);

CompileRequest request_of(std::string text);

const KernelEntry &entry_of(const Artifact &artifact, std::string_view name);

/// An open device with a queue.
struct Rig {
    explicit Rig(std::shared_ptr<Device> opened);

    Compiler &compiler() const { return device->hardware->compiler({}); }
    const DeviceInfo &info() const { return device->hardware->info; }
    cl_context context() const { return from_native<cl_context>(device->native); }
    bool is_pocl() const;

    Built build(const CompileRequest &request) const { return device->build(compiler(), request); }
    std::shared_ptr<Memory> upload(std::vector<int> values) const;
    std::vector<int> download(Memory &memory, std::size_t count) const;

    /// What the kernel `k(__global int *)` stores, when run by one work-item.
    std::vector<int> run(Module &module, const Artifact &artifact, std::size_t count = 1) const;
    std::vector<int> run(const CompileRequest &request, std::size_t count = 1) const;

    std::shared_ptr<Device> device;
    std::shared_ptr<Queue> queue;
};

/// Puts the driver's own binary in place of a snapshot.
void take_binary(Built &built);

void on_every_device(const std::function<void(Rig &)> &test);

/// Runs the current test in a new process, where `child_role` is `role`.
test::Finished run_in_child(const std::string &role, test::Variables variables = {}, const std::string &folder = {});

/// Empty in the process that the user started.
std::string child_role();

} // namespace hotkern::backend::opencl

/// A test whose body runs once on each OpenCL device, which it knows as `rig`.
#define DEVICE_TEST(Suite, Name)                                                                                       \
    static void Suite##Name(Rig &rig);                                                                                 \
    TEST(Suite, Name) {                                                                                                \
        on_every_device(Suite##Name);                                                                                  \
    }                                                                                                                  \
    static void Suite##Name(Rig &rig)
