#include "project.hpp"

#include "support/file.hpp"

namespace hotkern::scanner {
namespace {

TEST(Hashcat, ComputedIncludesAreFollowedWithoutBypass) {
    const std::string folder = "/usr/share/hashcat/OpenCL";
    if (!support::file_status(folder))
        GTEST_SKIP() << "the package hashcat-data is not installed";
    Request request{.name = "m00000_a0-pure.cl", .folder = folder, .text = read_text(folder + "/m00000_a0-pure.cl")};
    request.defines = {{"KERNEL_STATIC"}, {"XM2S(x)", "#x"}, {"M2S(x)", "XM2S(x)"}, {"INCLUDE_PATH", folder}};
    for (const bool has_own_headers : {false, true}) {
        request.dialect.has_own_headers = has_own_headers;
        const Scan result = scan(request, ScanMode::guess);
        EXPECT_EQ(result.bypass_reason, "");
        EXPECT_THAT(headers_of(result), testing::IsSupersetOf({"inc_common.cl", "inc_hash_md5.h"}));
        EXPECT_THAT(headers_of(result), testing::Not(testing::Contains("inc_hash_sha1.cl")));
        EXPECT_TRUE(match_manifest(add_to_manifest("", result, {}), request));
    }
}

} // namespace
} // namespace hotkern::scanner
