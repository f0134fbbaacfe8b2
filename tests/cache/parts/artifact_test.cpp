#include "backend/artifact.hpp"
#include "cache/entry.hpp"
#include "common/files.hpp"

#include <gmock/gmock.h>

namespace hotkern::backend {
namespace {

using namespace std::string_literals;

/// What NVRTC 13.0 made for sm_90 of the source that the entry holds.
std::string sample_program() {
    const std::string entry = test::read_bytes(test::sibling_program("cache_samples/v1-program.entry"));
    return cache::take_payload(entry, cache::verify_entry(entry));
}

TEST(ArtifactVersion1, ARealProgramReadsAndIsWhatIsWrittenToday) {
    const Artifact artifact = parse_artifact(SharedBytes::of(sample_program()));
    EXPECT_EQ(artifact.format, Format::cubin);
    EXPECT_EQ(artifact.binary.view.substr(0, 4), "\177ELF");
    EXPECT_THAT(std::string(artifact.source.view), testing::HasSubstr("__global__ void step("));
    EXPECT_THAT(artifact.log, testing::HasSubstr("a sample"));
    ASSERT_EQ(artifact.kernels.size(), 1);
    EXPECT_EQ(artifact.kernels[0].symbol, "_Z4stepP4BodyPKdyh");
    EXPECT_EQ(artifact.kernels[0].signature.name, "step");

    const std::vector<Parameter> &parameters = artifact.kernels[0].signature.parameters;
    EXPECT_EQ(parameters.at(0).kind, ParameterKind::buffer);
    EXPECT_EQ(parameters.at(0).type.kind, TypeKind::structure);
    EXPECT_EQ(parameters.at(0).type.size, 16);
    EXPECT_EQ(parameters.at(0).type.alignment, 8);
    EXPECT_EQ(parameters.at(0).name, "bodies");
    EXPECT_EQ(parameters.at(0).type_name, "Body");
    EXPECT_TRUE(parameters.at(1).is_const);
    EXPECT_EQ(parameters.at(1).type.scalar, Scalar::f64);
    EXPECT_EQ(parameters.at(2).type.scalar, Scalar::u64);
    EXPECT_EQ(parameters.at(3).type.scalar, Scalar::u8);
    EXPECT_TRUE(serialise(artifact) == sample_program());
}

TEST(ArtifactVersion1, VariantsAndLayoutsReadAndWhatFollowsThemIsSkipped) {
    const std::string known = "bin\0\1s\0\1l\1\2v1\1\1\20\2\14\4\20\20\2-w"s;
    const std::string size = "\3\0\0\0\0\0\0\0"s;
    const Artifact artifact = parse_artifact(SharedBytes::of(known + "of a later release" + size));
    EXPECT_EQ(artifact.format, Format::opencl);
    EXPECT_THAT(artifact.variants, testing::ElementsAre("v1"));
    const Layout::Member member = artifact.layouts.at(0).members.at(0);
    EXPECT_EQ(member.offset, 16);
    EXPECT_EQ(to_string(member.type), "float4");
    EXPECT_EQ(artifact.load_options, "-w");
    EXPECT_EQ(serialise(artifact), known + size);
}

} // namespace
} // namespace hotkern::backend
