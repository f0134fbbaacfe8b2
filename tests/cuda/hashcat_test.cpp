#include "fixtures.hpp"

#include "support/path.hpp"

namespace hotkern::backend::cuda {
namespace {

using Hashcat = WithNvrtc;

TEST_F(Hashcat, KernelsBehindMacrosHaveSignatures) {
    const std::string folder = "/usr/share/hashcat/OpenCL";
    if (support::real_path(folder).empty())
        GTEST_SKIP() << "the package hashcat-data is not installed";
    CompileRequest request = request_for("#include M2S(inc_vendor.h)\n#include M2S(inc_types.h)\n"
                                         "KERNEL_FQ void digest(GLOBAL_AS const pw_t *words, u64 count) {}\n");
    request.include_folders = {folder};
    request.options = {"--device-as-default-execution-space"};
    request.defines = {{"KERNEL_STATIC"}, {"XM2S(x)", "#x"}, {"M2S(x)", "XM2S(x)"}, {"VECT_SIZE", 1},
                       {"DGST_ELEM", 4},  {"VENDOR_ID", 32}, {"DEVICE_TYPE", 4}};
    const Artifact artifact = compile(request);
    const std::vector<Parameter> &parameters = kernel_named(artifact, "digest").signature.parameters;
    ASSERT_EQ(parameters.size(), 2U);
    EXPECT_EQ(parameters[0].type_name, "pw");
    EXPECT_EQ(parameters[0].type.size, 260U);
    EXPECT_TRUE(parameters[0].is_const);
    EXPECT_EQ(parameters[1].type.scalar, Scalar::u64);
}

} // namespace
} // namespace hotkern::backend::cuda
