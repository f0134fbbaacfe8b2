// Choosing a device.

#include "fixture.hpp"

#include <algorithm>

namespace hotkern::test {
namespace {

class Choice : public DeviceTest {
protected:
    /// Builds on the default device, in a new process.
    Outcome run_with(const Variables &variables) const {
        const Scratch scratch;
        return run_in_new_process({"", scratch.write("value.cl", value_kernel(Language::opencl, "1"))}, variables);
    }
};
HOTKERN_TEST_ON_EVERY_DEVICE(Choice);

TEST_P(Choice, ADeviceTellsItsProperties) {
    EXPECT_THAT(info.id, testing::StartsWith(std::string(to_string(info.api)) + ":"));
    EXPECT_THAT((std::vector{info.name, info.vendor, info.driver, info.target}), testing::Each(testing::Ne("")));
    EXPECT_GE(info.compute_units, 1U);
    EXPECT_GE(info.max_local_size, info.warp_size);
    EXPECT_GE(info.local_memory, 32U * 1024);
    EXPECT_GE(info.max_parameter_bytes, 1024U);
    EXPECT_GE(info.global_memory, info.max_buffer_size);
    EXPECT_EQ(device.can_run(Language::cuda), on_cuda());
    EXPECT_EQ(device.can_run(Language::opencl), !on_cuda());
    EXPECT_EQ(status_of(info.api).driver_problem, "");
}

TEST_P(Choice, ByIdApiNameOrFilter) {
    EXPECT_EQ(Context(info.id).device(), device);
    EXPECT_EQ(Context(to_string(info.api)).device().info().api, info.api);
    EXPECT_EQ(choose_devices("", language_of(device)).at(0).info().api, info.api);
    EXPECT_EQ(Context([&](const DeviceInfo &each) { return each.id == info.id; }).device(), device);
    EXPECT_THAT(Context(info.id + "," + info.id).devices(), testing::ElementsAre(device, device));

    std::string part = info.name.substr(1, std::min<std::size_t>(info.name.find(','), 12) - 1);
    std::ranges::transform(part, part.begin(), [](unsigned char letter) { return std::toupper(letter); });
    EXPECT_EQ(choose_devices(part, language_of(device)).at(0).info().name, info.name);
}

TEST_P(Choice, TheDefaultCanBeSetInCode) {
    set_default_device(info.id);
    EXPECT_EQ(Context().device(), device);
    set_default_device("");
}

TEST_P(Choice, TheDefaultComesFromTheEnvironment) {
    const Outcome outcome = run_with({{"HOTKERN_DEVICE", info.id}});
    if (on_cuda())
        EXPECT_THAT(outcome, fails_with(mentions(info.id)));
    else
        EXPECT_EQ(outcome.values[0], 1) << outcome;
    EXPECT_THAT(run_with({{"HOTKERN_DEVICE", "abacus"}}), fails_with(mentions("abacus", "HOTKERN_DEVICE", info.id)));
}

TEST_P(Choice, OneThatFitsNothingListsWhatIsThere) {
    for (const char *choice : {"abacus", "opencl:99", "cuda:99", "opencl:x"})
        EXPECT_THAT(refusal<DeviceError>([&] { Context{choice}; }), mentions(choice, info.id, info.name));
    EXPECT_THAT(refusal<DeviceError>([] { Context([](const DeviceInfo &) { return false; }); }), mentions(info.name));
    EXPECT_THAT(refusal<Error>([] { Context(std::vector<Device>{}); }), mentions("device"));
}

TEST(DefaultChoice, IsCudaThenAnOpenclGpuThenACpu) {
    const auto rank = [](const Device &device) {
        return std::pair{device.info().api == Api::cuda, device.info().type == DeviceType::gpu};
    };
    EXPECT_EQ(rank(Context().device()), rank(std::ranges::max(devices(), {}, rank)));
}

TEST(DefaultChoice, WithNoDeviceEachApiSaysWhy) {
    const Scratch no_drivers;
    const Outcome outcome = run_in_new_process(
        {"", "unread.cl"},
        {{"OCL_ICD_VENDORS", no_drivers.root()}, {"OCL_ICD_FILENAMES", std::nullopt}, {"CUDA_VISIBLE_DEVICES", ""}});
    EXPECT_THAT(outcome, fails_with(mentions("no device", "no cuda device: ", "no opencl device: ")));
}

} // namespace
} // namespace hotkern::test
