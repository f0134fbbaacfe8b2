// The library's side of the layer, as a program that makes its own OpenCL calls uses it.

#include "fixture.hpp"

#include <hotkern/native_program.hpp>

namespace hotkern::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class NativePrograms : public DeviceTest {};
INSTANTIATE_TEST_SUITE_P(, NativePrograms, testing::ValuesIn(one_device_a_platform()), device_test_name);

TEST_P(NativePrograms, HaveEntriesOfTheirOwnWithTheDriversLog) {
    const std::string text = "#warning look\nkernel void fill(global int *out) { *out = VALUE; }";
    const NativeBuild build{context.native(), {device.native()}, "-DVALUE=1"};
    const NativeProgram first = NativeProgram::build(build, text);
    const NativeProgram second = NativeProgram::build(build, text);
    EXPECT_EQ(first.report().cache, CacheResult::miss);
    EXPECT_EQ(second.report().cache, CacheResult::hit);
    EXPECT_NE(first.native(), second.native());
    EXPECT_THAT(second.log(), HasSubstr("look"));
    EXPECT_FALSE(second.binary().empty());
    EXPECT_GT(second.compile_seconds(), 0);
    EXPECT_THROW(second.log(1), ArgumentError);
    EXPECT_THROW(NativeProgram::link(build, {first}), ArgumentError);
    // Such an entry has no signatures, so a Program must not take it.
    const BuildOptions same{.options = {"-DVALUE=1", ""}, .cache_mode = CacheMode::require};
    EXPECT_THROW(Program(context, Source::opencl(text), same), BuildError);
}

TEST_P(NativePrograms, AreRefusedWithTheReason) {
    EXPECT_THAT([&] { NativeProgram::build({context.native()}, "constant char date[] = __DATE__;"); },
                ThrowsMessage<BuildError>(HasSubstr("__DATE__")));
    EXPECT_THROW(NativeProgram::build({context.native(), {context.native()}}, ""), ArgumentError);
    EXPECT_THROW(NativeProgram::link({context.native()}, {}), ArgumentError);
    EXPECT_THAT([&] { use_opencl_functions(&info); }, ThrowsMessage<Error>(HasSubstr("already")));
}

} // namespace
} // namespace hotkern::test
