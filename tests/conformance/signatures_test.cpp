// Signatures and limits are the device compiler's, and open to inspection.

#include "fixture.hpp"

namespace hotkern::test {
namespace {

class Signatures : public ConformanceTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(Signatures);

TEST_P(Signatures, ReadAsDeclarations) {
    EXPECT_EQ(to_string(basic("saxpy").signature()), "saxpy(float *y, const float *x, float a, int n)");
    EXPECT_EQ(to_string(basic("idle").signature()), "idle()");
}

TEST_P(Signatures, HaveTypedefsResolved) {
    cold_and_warm(argument_kernels, [](const Program &program) {
        const auto add_at = program.kernel<void(float *, std::int64_t, float)>("add_at");
        EXPECT_EQ(add_at.name(), "add_at");
        const std::vector<Parameter> &parameters = add_at.signature().parameters;
        ASSERT_EQ(parameters.size(), 3U);
        EXPECT_EQ(parameters[0].name, "values");
        EXPECT_EQ(parameters[0].kind, ParameterKind::buffer);
        EXPECT_EQ(parameters[0].type.scalar, Scalar::f32);
        EXPECT_FALSE(parameters[0].is_const);
        EXPECT_EQ(parameters[1].kind, ParameterKind::value);
        EXPECT_EQ(parameters[1].type.scalar, Scalar::i64);
        EXPECT_EQ(parameters[1].type.size, 8U);
        EXPECT_EQ(parameters[2].type.scalar, Scalar::f32);
    });
}

TEST_P(Signatures, HaveTheDevicesLayoutOfVectors) {
    cold_and_warm(argument_kernels, [&](const Program &program) {
        const Kernel shifted_z = program.kernel("shifted_z");
        const Parameter &points = shifted_z.signature().parameters.at(1);
        EXPECT_TRUE(points.is_const);
        EXPECT_EQ(points.type.kind, TypeKind::vector);
        EXPECT_EQ(points.type.lanes, 3);
        EXPECT_EQ(points.type.size, on_cuda() ? 12U : 16U);
        EXPECT_EQ(points.type.alignment, on_cuda() ? 4U : 16U);
    });
}

TEST_P(Signatures, KernelsReportTheirLimitsAndMemory) {
    const Program &program = shared_program(geometry_kernels);
    const KernelLimits plain = program.kernel("geometry").limits();
    EXPECT_GE(plain.max_local_size, 64U);
    EXPECT_LE(plain.max_local_size, info.max_local_size);
    EXPECT_GE(plain.local_size_multiple, 1U);
    EXPECT_THAT(plain.required_local_size, Each(0U));
    EXPECT_LT(plain.local_memory, static_local_bytes);
    const bool driver_does_not_tell = info.platform == "Portable Computing Language" && std::stoi(info.driver) >= 4;
    if (!driver_does_not_tell) {
        EXPECT_GE(program.kernel("through_local").limits().local_memory, static_local_bytes);
    }

    const KernelLimits bounded = program.kernel("bounded").limits();
    if (on_cuda()) {
        EXPECT_EQ(bounded.max_local_size, 8U);
        EXPECT_GT(bounded.registers, 0U);
    } else
        EXPECT_THAT(bounded.required_local_size, ElementsAre(8, 1, 1));
}

// These need NVRTC and no GPU, so that the suite's CUDA texts are known to be sound on any machine.
class CudaTexts : public testing::Test {
protected:
    void SetUp() override {
        if (const std::string problem = status_of(Api::cuda).compiler_problem; !problem.empty())
            GTEST_SKIP() << problem;
    }

    /// Each kernel with its resolved types, as "name(const float *x, long n)".
    static std::vector<std::string> declarations(const std::string &text, BuildOptions options = {}) {
        options.target = "sm_90";
        const Artifact artifact = compile(Source::cuda(respell(text, Language::cuda)), options);
        EXPECT_EQ(artifact.log(), "");
        std::vector<std::string> all;
        for (const Signature &signature : artifact.signatures()) {
            std::string parameters;
            for (const Parameter &parameter : signature.parameters) {
                const Type &type = parameter.type;
                parameters += parameters.empty() ? "" : ", ";
                parameters += parameter.is_const && parameter.kind == ParameterKind::buffer ? "const " : "";
                parameters += type.kind == TypeKind::structure
                                  ? "{" + std::to_string(type.size) + "/" + std::to_string(type.alignment) + "}"
                                  : to_string(type);
                parameters += (parameter.kind == ParameterKind::buffer ? " *" : " ") + parameter.name;
            }
            all.push_back(signature.name + "(" + parameters + ")");
        }
        return all;
    }
};

using testing::UnorderedElementsAre;

TEST_F(CudaTexts, OfTheBasicKernels) {
    EXPECT_THAT(declarations(basic_kernels),
                UnorderedElementsAre("saxpy(float *y, const float *x, float a, int n)", "set_all(int *out, int value)",
                                     "add(int *numbers, int amount)", "scale(int *numbers, int factor)",
                                     "duplicate(int *to, const int *from)",
                                     "set_slowly(int *out, int value, int rounds)", "idle()"));
    EXPECT_THAT(declarations(geometry_kernels),
                UnorderedElementsAre("geometry(int *out)", "bounded(int *out)", "number_cells(int *out)",
                                     "through_local(int *out, int count)"));
}

TEST_F(CudaTexts, OfEveryKindOfArgument) {
    EXPECT_THAT(
        declarations(argument_kernels),
        UnorderedElementsAre(
            "integers(long *out, char i8, uchar u8, short i16, ushort u16, int i32, uint u32, long i64, ulong u64)",
            "add_at(float *values, long position, float amount)", "set_bytes(uchar *pixels, uchar level)",
            "set_doubles(double *out, double precise)",
            "vectors(float *out, float4 four, char between, int2 two, uchar4 colour)",
            "multiply(float2 *numbers, float2 factor, double2 *wide_out, double2 wide)",
            "widen(float *out, const half *halves)", "shifted_z(float *out, const float3 *points, float3 shift)",
            "first_or(int *out, const int *optional, int otherwise)", "set_from(int *base, long offset, int value)",
            "first_byte(int *out, const void *anything)"));
    EXPECT_THAT(declarations(half_kernel), ElementsAre("take_half(float *out, half value)"));
    EXPECT_THAT(declarations(many_arguments_kernel()), ElementsAre(testing::EndsWith("float v29, int v30)")));
}

TEST_F(CudaTexts, OfStructs) {
    static_assert(sizeof(Body) == 80 && alignof(Body) == 16);
    EXPECT_THAT(declarations(struct_kernels, {.structs = types_of<Body>()}),
                UnorderedElementsAre(
                    "absorb({80/16} *bodies, char before, {80/16} other)", "read_record(int *out, {12/4} record)",
                    "read_records(int *out, const {12/4} *records)", "read_tally(int *out, {16/4} tally)",
                    "read_lanes(int *out, int4 lanes)", "read_ray(float *out, {16/4} ray)"));
}

TEST_F(CudaTexts, AtTheLimitOnParameterBytes) {
    EXPECT_THAT(declarations(blob_kernel(32756)), ElementsAre("last_byte(int *out, {32756/1} blob)"));
    EXPECT_THAT(refusal<BuildError>([] { declarations(blob_kernel(32760)); }), mentions(32768, 32764));
}

TEST_F(CudaTexts, OfWhatOnlyCudaHas) {
    EXPECT_THAT(declarations(cuda_only_kernels),
                UnorderedElementsAre("read_opaque(char before, {128/64} opaque, ulong *out, bool flag)",
                                     "cluster_ranks(int *out)", "sum_over_grid(int *parts, int *sums)"));
}

} // namespace
} // namespace hotkern::test
