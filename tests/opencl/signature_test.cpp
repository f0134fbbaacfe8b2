#include "opencl/fixture.hpp"

#include "backend/opencl/signatures.hpp"
#include "backend/opencl/types.hpp"

#include <fmt/core.h>

namespace hotkern::backend::opencl {
namespace {

/// Such as "f32x4 16/16", with the size and the alignment.
std::string type_text(const Type &type) {
    const char *const scalars[] = {"struct", "bool", "i8",  "u8",  "i16",  "u16", "i32",
                                   "u32",    "i64",  "u64", "f16", "bf16", "f32", "f64"};
    if (type.kind == TypeKind::untyped)
        return "untyped";
    return fmt::format("{}{} {}/{}", scalars[static_cast<int>(type.scalar)],
                       type.kind == TypeKind::vector ? fmt::format("x{}", type.lanes) : "", type.size, type.alignment);
}

std::vector<std::string> parameter_texts(const Artifact &artifact, std::string_view kernel) {
    const char *const kinds[] = {"value", "buffer", "local", "image", "sampler"};
    std::vector<std::string> texts;
    for (const Parameter &parameter : entry_of(artifact, kernel).signature.parameters)
        texts.push_back(fmt::format("{}: {}{} {}", parameter.name, parameter.is_const ? "const " : "",
                                    kinds[static_cast<int>(parameter.kind)], type_text(parameter.type)));
    return texts;
}

DEVICE_TEST(Signatures, BuiltInTypes) {
    const Built built = rig.build(request_of(R"(
        __kernel void k(__global float *a, __global const uint4 *b, __constant short *c, __local long *d,
                        unsigned char e, const float3 f, __global void *g, __global const half *h,
                        __global int *const restrict i, __global volatile unsigned long *j) {}
        __kernel void none(void) {})"));
    EXPECT_THAT(parameter_texts(built.artifact, "k"),
                ElementsAre("a: buffer f32 4/4", "b: const buffer u32x4 16/16", "c: const buffer i16 2/2",
                            "d: local i64 8/8", "e: value u8 1/1", "f: value f32x3 16/16", "g: buffer untyped",
                            "h: const buffer f16 2/2", "i: buffer i32 4/4", "j: buffer u64 8/8"));
    EXPECT_THAT(parameter_texts(built.artifact, "none"), ElementsAre());
    EXPECT_EQ(built.artifact.log, "");
}

DEVICE_TEST(Signatures, AreFoundForAProgramWithoutArgumentInfo) {
    const Site site{rig.context(), static_cast<ClHardware *>(rig.device->hardware)};
    const CompileRequest request = request_of("kernel void a(void) {} kernel void b() {} kernel void k(short n) {}");
    const Artifact artifact{.kernels =
                                read_kernels(site, request, try_compile(site, request, {.argument_info = false}))};
    EXPECT_THAT(parameter_texts(artifact, "a"), ElementsAre());
    EXPECT_THAT(parameter_texts(artifact, "b"), ElementsAre());
    EXPECT_THAT(parameter_texts(artifact, "k"), ElementsAre("n: value i16 2/2"));
}

DEVICE_TEST(Signatures, TypedefsAreResolved) {
    const Built built = rig.build(request_of(R"(
        typedef long wide; typedef wide wider; typedef float3 point; typedef signed char tiny; typedef half stored;
        typedef __global const ushort *input;
        typedef enum { below = -1, above } side;
        typedef struct { char tag; float4 position; } body;
        struct big { int cells[5000]; };
        union either { short s; char bytes[6]; };
        __kernel __attribute__((reqd_work_group_size(2, 1, 1)))
        void k(wider a, point b, tiny c, __global stored *d, input e, side f, body g, __global struct big *h,
               __local union either *i, __global float (*j)[4]) {
            __local int scratch[2];
            scratch[get_local_id(0)] = 1;
        })"));
    EXPECT_THAT(parameter_texts(built.artifact, "k"),
                ElementsAre("a: value i64 8/8", "b: value f32x3 16/16", "c: value i8 1/1", "d: buffer f16 2/2",
                            "e: const buffer u16 2/2", "f: value i32 4/4", "g: value struct 32/16",
                            "h: buffer struct 20000/4", "i: local struct 6/2", "j: buffer f32 4/4"));
    EXPECT_EQ(entry_of(built.artifact, "k").signature.parameters[0].type_name, "wider");
    EXPECT_EQ(built.artifact.kernels.size(), 1U) << "the probe's kernels must stay out of the program";
}

DEVICE_TEST(Signatures, TypesWithoutSizeDoNotSpoilTheOthers) {
    const Built built = rig.build(request_of(R"(
        struct hidden; typedef void nothing; typedef uint count;
        __kernel void k(__global struct hidden *a, __global nothing *b, count c) {})"));
    EXPECT_THAT(parameter_texts(built.artifact, "k"),
                ElementsAre("a: buffer untyped", "b: buffer untyped", "c: value u32 4/4"));
}

DEVICE_TEST(Signatures, ImagesAndSamplers) {
    if (query<cl_bool>(cl.GetDeviceInfo, from_native<cl_device_id>(rig.device->hardware->native),
                       CL_DEVICE_IMAGE_SUPPORT) == CL_FALSE)
        return;
    const Built built = rig.build(request_of(R"(
        typedef image2d_t picture; typedef sampler_t filter;
        __kernel void k(__read_only image2d_t a, __write_only image2d_t b, sampler_t c, picture d, filter e) {})"));
    EXPECT_THAT(parameter_texts(built.artifact, "k"),
                ElementsAre("a: image untyped", "b: image untyped", "c: sampler untyped", "d: image untyped",
                            "e: sampler untyped"));
}

DEVICE_TEST(Signatures, NamesOfBuiltInFunctionsStayAsWritten) {
    const Built built = rig.build(request_of("__kernel void k(int length, float step) {}"));
    EXPECT_THAT(parameter_texts(built.artifact, "k"), ElementsAre("length: value i32 4/4", "step: value f32 4/4"));
}

DEVICE_TEST(Signatures, MacrosAndOptionsDoNotBreakTheProbe) {
    CompileRequest request = request_of(R"(
        typedef short real;
        kernel void k(real a);
        kernel void k(real a) {}
        #define real long
        #define short long
        #define int oops
        #define void oops
        #define sizeof oops
        #define enum oops
        #define reqd_work_group_size oops
        // the last line goes on )");
    request.main.text += '\\';
    request.options = {"-Werror", "-cl-std=CL1.2", "-Dout=1"};
    EXPECT_THAT(parameter_texts(rig.build(request).artifact, "k"), ElementsAre("a: value i16 2/2"));
}

DEVICE_TEST(Probe, BothMethodsAgree) {
    const Site site{rig.context(), static_cast<ClHardware *>(rig.device->hardware)};
    Probe probe = type_probe(rig.info());
    probe.queries = {type_query("big"), type_query("missing"), {{"0", "1", "2", "1 << 30"}}};
    for (const ProbeMethod method : {ProbeMethod::attributes, ProbeMethod::launch}) {
        const auto results = reflect(site, request_of("typedef struct { long a[9000]; } big;"), probe, method);
        EXPECT_EQ(type_text(reflected_type(results[0])), "struct 72000/8");
        EXPECT_THAT(results[1].values, ElementsAre());
        EXPECT_THAT(results[2].values, ElementsAre(0, 1, 2, 1 << 30));
    }
}

const char *const nested_struct = R"(
    typedef float real;
    typedef struct { char id; real low, length; } range;
    typedef struct { uchar tag; float3 position; range cells[2]; short tail[3]; } body;
    __kernel void k(__global body *bodies) {}
    #define tail 7
)";

DEVICE_TEST(Layouts, MembersHaveTheDevicesOffsetsAndTypes) {
    CompileRequest request = request_of(nested_struct);
    request.layouts = {{"k", 0, "body", {"tag", "position", "cells[1].length", "tail"}}, {"k", 0, "range", {"low"}}};
    std::vector<std::string> members;
    const Artifact artifact = rig.compiler().compile(request);
    for (const Layout &layout : artifact.layouts)
        for (const Layout::Member &member : layout.members)
            members.push_back(fmt::format("{}: {}", member.offset, type_text(member.type)));
    EXPECT_THAT(members, ElementsAre("0: u8 1/1", "16: f32x3 16/16", "52: f32 4/4", "56: struct 6/2", "4: f32 4/4"));
    EXPECT_EQ(type_text(artifact.layouts.at(0).members.at(3).element), "i16 2/2");
    EXPECT_THAT(artifact.layouts.at(0).members.at(3).extents, ElementsAre(3, 0, 0));
    EXPECT_EQ(artifact.binary.view, "");
}

DEVICE_TEST(Layouts, AMissingMemberIsMarked) {
    CompileRequest request = request_of(nested_struct);
    request.layouts = {{"k", 0, "body", {"tag", "mass"}}};
    const Layout layout = rig.compiler().compile(request).layouts.at(0);
    EXPECT_EQ(layout.members.at(0).presence, Layout::Presence::present);
    EXPECT_EQ(layout.members.at(1).presence, Layout::Presence::absent);
}

} // namespace
} // namespace hotkern::backend::opencl
