#pragma once

#include <hotkern/hotkern.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

namespace hotkern::test {

/// Gives this process and its children a cache folder of their own, which is removed at exit, and returns it. Unless
/// the environment names others, the drivers' caches go beside the test programs, and stay warm from run to run.
/// Call it before the first use of hotkern; `device_ids` does.
const std::string &use_private_cache();

/// Such as {"cuda:0", "opencl:0"}: every device, or those that HOTKERN_TEST_DEVICES chooses.
std::vector<std::string> device_ids();

Language language_of(const Device &device);

/// The text as it is for OpenCL. For CUDA, these are respelled, with every line kept in place: `__kernel`, `__global`,
/// `__local` (as `__shared__`), `uchar` to `ulong`, `barrier(CLK_LOCAL_MEM_FENCE)` and the work-item functions with a
/// literal dimension. What else differs can stand under `#ifdef __CUDACC__`.
std::string respell(std::string_view opencl_text, Language language);

/// One test body for every device:
///
///     class Copies : public DeviceTest {};
///     HOTKERN_TEST_ON_EVERY_DEVICE(Copies);
///     TEST_P(Copies, Arrive) { Array<int> numbers{queue, 4}; ... }
class DeviceTest : public testing::TestWithParam<std::string> {
protected:
    DeviceTest();

    bool on_cuda() const { return info.api == Api::cuda; }

    /// The one of the two texts that the device runs.
    Source source(std::string opencl_text, std::string cuda_text, std::string name = {}) const;

    /// The text, respelled for the device.
    Source source(std::string_view opencl_text) const;

    /// Built once for each device and text; `options` count only that first time.
    const Program &shared_program(std::string_view opencl_text, const BuildOptions &options = {}) const;

    // All of a device's tests share these.
    const Queue &queue;
    const Context &context;
    const Device &device;
    const DeviceInfo &info;
};

/// "opencl:0" as "opencl0", so that --gtest_filter='*/cuda0' chooses a device.
std::string device_test_name(const testing::TestParamInfo<std::string> &parameter);

} // namespace hotkern::test

#define HOTKERN_TEST_ON_EVERY_DEVICE(Suite)                                                                            \
    INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(::hotkern::test::device_ids()),                                \
                             ::hotkern::test::device_test_name)
