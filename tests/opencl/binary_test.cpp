#include "opencl/fixture.hpp"

#include "backend/binary_check.hpp"

namespace hotkern::backend::opencl {
namespace {

DEVICE_TEST(Binaries, AnOldArtifactGetsItsOptionsFromTheRequestAndABrokenOneIsRefused) {
    CompileRequest request = request_of("__kernel void k(__global int *out) {\n"
                                        "    volatile float tiny = 1e-20f;\n"
                                        "    *out = as_int(tiny * tiny);\n"
                                        "}");
    request.options = {"-cl-denorms-are-zero"};
    Artifact artifact = parse_artifact(SharedBytes::of(serialise(rig.compiler().compile(request))));
    EXPECT_THAT(rig.run(*rig.device->load(artifact), artifact), ElementsAre(0));
    artifact.load_options.reset();
    EXPECT_THROW(rig.device->load(artifact), RejectedBinary);
    EXPECT_THAT(rig.run(*rig.device->load(artifact, [&] { return request; }), artifact), ElementsAre(0));
    if (!rig.is_pocl())
        return;

    const std::string sound(artifact.binary.view);
    EXPECT_FALSE(is_broken_binary(sound, 1));
    EXPECT_TRUE(is_broken_binary(sound, 2));
    for (std::size_t size = 8; size < sound.size(); size += 1 + size / 4)
        EXPECT_TRUE(is_broken_binary(std::string_view(sound).substr(0, size))) << size;
    for (const char *needed : {"/program.bc", "BC\xC0\xDE", "\177ELF"}) {
        std::string broken = sound;
        broken.at(broken.find(needed) + 1) = '?';
        artifact.binary = SharedBytes::of(broken);
        EXPECT_THROW(parse_artifact(SharedBytes::of(serialise(artifact))), support::FormatError) << needed;
    }
}

DEVICE_TEST(Binaries, RocmsCodeForABadOptionIsABuildErrorWithTheLog) {
    static const auto build_program = cl.BuildProgram;
    cl.BuildProgram = [](cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                         void(CL_CALLBACK * notify)(cl_program, void *), void *data) {
        build_program(program, count, devices, options, notify, data);
        return CL_INVALID_COMPILER_OPTIONS;
    };
    CompileRequest request = request_of("#error from the log\n");
    request.options = {"-cl-mad-enable"};
    const std::string message = MESSAGE_OF(BuildError, rig.build(request));
    cl.BuildProgram = build_program;
    EXPECT_THAT(message, testing::AllOf(HasSubstr("from the log"), HasSubstr("-cl-mad-enable")));
}

} // namespace
} // namespace hotkern::backend::opencl
