// Drivers' variables and files, by the platform's name. None of these drivers has to be installed.

#include "backend/opencl/traits.hpp"
#include "common/files.hpp"
#include "common/process.hpp"

#include <gmock/gmock.h>

namespace hotkern::backend::opencl {
namespace {

using test::ScopedVariable;
using testing::HasSubstr;

constexpr const char *pocl = "Portable Computing Language";
constexpr const char *amd = "AMD Accelerated Parallel Processing";
constexpr const char *intel = "Intel(R) OpenCL Graphics";

struct Setting {
    const char *platform, *name, *value;
};

VariableState state_at_start(const char *platform) {
    return VariableWatch(variable_rules_of(platform)).read();
}

VariableState state_with(const Setting &setting) {
    const ScopedVariable variable(setting.name, setting.value);
    return state_at_start(setting.platform);
}

TEST(DriverVariables, CountByTheirPrefix) {
    for (const Setting &setting : {Setting{pocl, "POCL_NOT_INVENTED_YET", "secret-value"},
                                   {pocl, "POCL_EXTRA_BUILD_FLAGS", "-DV=7"},
                                   {amd, "AMD_GPU_FORCE_SINGLE_FP_DENORM", "1"},
                                   {amd, "GPU_ENABLE_WAVE32_MODE", "0"},
                                   {amd, "AMD_COMGR_DRIVER_OPTIONS_APPEND", "-O1"},
                                   {intel, "CL_CONFIG_USE_FAST_RELAXED_MATH", "true"},
                                   {intel, "OPENCL_PROGRAM_COMPILE_OPTIONS", "-cl-mad-enable"},
                                   {intel, "NEO_OCL_OverrideDefaultFP64Settings", "1"},
                                   {intel, "OverrideDefaultFP64Settings", "1"},
                                   {"NVIDIA CUDA", "NVCL_NVVM70_REVERT_UNROLL", "1"},
                                   {"clvk", "CLVK_SPIRV_ARCH", "spir64"}}) {
        const VariableState state = state_with(setting);
        EXPECT_NE(state.fields, state_at_start(setting.platform).fields) << setting.name;
        EXPECT_EQ(state.bypass_reason, "");
        for (const support::Field &field : state.fields)
            EXPECT_NE(field.value, "secret-value");
    }
}

TEST(DriverVariables, ThatChangeNoBinaryDoNotSplitKeys) {
    for (const Setting &setting : {Setting{pocl, "POCL_CACHE_DIR", "/elsewhere"},
                                   {pocl, "POCL_DEBUG", "all"},
                                   {pocl, "POCL_ROOT", "/opt/pocl"},
                                   {pocl, "POCL_WORK_GROUP_METHOD", ""},
                                   {pocl, "AMD_OCL_BUILD_OPTIONS", "-O1"},
                                   {amd, "OCL_ICD_VENDORS", "/etc/vendors"},
                                   {amd, "GPU_DEVICE_ORDINAL", "3"},
                                   {intel, "NEO_CACHE_DIR", "/elsewhere"},
                                   {intel, "SomeOtherTool", "1"},
                                   {"NVIDIA CUDA", "NVIDIA_VISIBLE_DEVICES", "3"}})
        EXPECT_EQ(state_with(setting), state_at_start(setting.platform)) << setting.name;
}

TEST(DriverVariables, OfIntelNeedNoPrefixUnderItsDebugSwitch) {
    const ScopedVariable debug("NEOReadDebugKeys", "1");
    EXPECT_NE(state_with({intel, "ForceLargeGrfCompilationMode", "1"}), state_at_start(intel));
}

TEST(DriverVariables, ThatMayNameFilesBypass) {
    for (const Setting &setting : {Setting{pocl, "POCL_EXTRA_BUILD_FLAGS", "-O1\t-Iinc"},
                                   {pocl, "POCL_BUILDING", "1"},
                                   {pocl, "POCL_PATH_CLANG", "/opt/clang"},
                                   {amd, "AMD_OCL_SUBST_OBJFILE", "list"},
                                   {intel, "InjectApiBuildOptions", "--made-up"}})
        EXPECT_THAT(state_with(setting).bypass_reason, HasSubstr(setting.name));
}

TEST(DriverVariables, ThatChangeBypassForGood) {
    for (const Setting &setting :
         {Setting{pocl, "POCL_EXTRA_BUILD_FLAGS", "-DV=7"}, {pocl, "POCL_KERNELLIB_NAME", "sse2"}}) {
        const bool may_be_set_late = setting.value[0] == '-';
        VariableWatch watch(variable_rules_of(pocl));
        {
            const ScopedVariable variable(setting.name, setting.value);
            EXPECT_EQ(watch.read() == state_at_start(pocl), may_be_set_late);
            EXPECT_EQ(watch.read().bypass_reason.empty(), may_be_set_late);
        }
        EXPECT_THAT(watch.read().bypass_reason, HasSubstr(std::string(setting.name) + " has changed"));
    }
}

TEST(DriverFiles, CountByTheirContentAndNotTheirPlace) {
    const test::Scratch scratch;
    const auto files_in = [&](const std::string &root, const char *settings, const char *compiler) {
        scratch.write(root + "/driver/cl.cfg", settings);
        scratch.write(root + "/libigc.so.2", compiler);
        return driver_files(intel, scratch.write(root + "/driver/libigdrcl.so", ""));
    };
    const support::Fields first = files_in("a", "FAST = 0", "build 1");
    EXPECT_EQ(files_in("b", "FAST = 0", "build 1"), first);
    EXPECT_NE(files_in("a", "FAST = 1", "build 1"), first);
    EXPECT_NE(files_in("a", "FAST = 0", "build 2"), first);
}

} // namespace
} // namespace hotkern::backend::opencl
