// Builds one program of each kind for sm_90, and prints what the cache did for each. With a path, it saves their
// bundle there: that is how a release's sample is made. Usage: cache_released [BUNDLE]

#include "traced/kernels.hpp"

#include <hotkern/bundle.hpp>
#include <hotkern/cache.hpp>
#include <hotkern/hotkern.hpp>

#include <cstdint>
#include <cstdio>

namespace hk = hotkern;

namespace {

struct Particle {
    float mass;
    std::complex<double> phase;
    std::int64_t id;
};
HOTKERN_STRUCT(Particle, mass, phase, id);

void build(const char *name, const hk::Source &source, hk::BuildOptions options = {}) {
    options.target = "sm_90";
    try {
        std::printf("%s: %s\n", name, to_string(hk::compile(source, options).report().cache));
    } catch (const hk::Error &error) {
        std::printf("%s: %s\n", name, error.what());
    }
}

void build_native() {
    build("plain", hk::Source::cuda("extern \"C\" __global__ void k(float *x) { *x = 1; }"));
    build(
        "defines", hk::Source::cuda("extern \"C\" __global__ void k(float *x) { *x = N * SCALE + FLAG; }"),
        {.defines = {{"N", 256}, {"SCALE", 0.5f}, {"FLAG"}}, .options = {"-std=c++20", "-DRAW=1"}, .fast_math = true});
    build("defines that have since got a type",
          hk::Source::cuda("extern \"C\" __global__ void k(float *x) { *x = N * SCALE + FLAG; }"),
          {.defines = {{"N", std::size_t{256}}, {"SCALE", 0.5f}, {"FLAG"}},
           .options = {"-std=c++20", "-DRAW=1"},
           .fast_math = true});
    build("headers",
          hk::Source::cuda("#include <cstdint>\n#include <cuda_fp16.h>\n#include \"a.h\"\n"
                           "template <class T> __global__ void k(T *x) { *x = T(VALUE); } // gr\xc3\xbc\xc3\x9f\n"),
          {.headers = {{"a.h", "#pragma once\r\n#include \"b.h\"\r\n"}, {"b.h", "#define VALUE 3"}},
           .instances = {"k<std::int32_t>"}});
    build("Latin-1",
          hk::Source::cuda("#include \"a.h\" // \xa9 \xc3\xbc\nextern \"C\" __global__ void k(int *x) { *x = A; }"),
          {.headers = {{"a.h", "#define A 5 /* M\xfcller */"}}});
    build("file", hk::Source::file("main.cu"), {.include_folders = {"include"}});
}

void build_portable() {
    build("portable", hk::Source::portable("KERNEL void k(GLOBAL_MEM float *x) { atomic_fadd(x, get_global_id(0)); }"));
    build("constants",
          hk::Source::portable("KERNEL void k(GLOBAL_MEM Particle *p CONSTANT_ARGS) { p->mass = taps[p->id]; }"),
          {.structs = hk::types_of<Particle>(), .constants = {hk::constant_array<float>("taps", 4)}});
    build("template", hk::Source::portable(R"(KERNEL void k(GLOBAL_MEM ${T} *p, GLOBAL_MEM double2 *z, float2 w) {
    p->id = ${literal(-2 ** 63, 'i64')} + ${literal(7, 'u32')} + ${functions.pow('i32', 'i32')}(p->id, 3);
    z[0] = ${functions.mul('c128', 'f32', 'c64')}(z[0], ${literal(0.1, 'f32')}, ${literal(1j, 'c64')});
    z[1] = ${functions.add('c128', 'f64')}(${functions.div('c128', 'c64')}(z[1], w), ${functions.norm('c64')}(w));
    z[2] = ${functions.exp('c128')}(${functions.conj('c128')}(${functions.cast('c64', 'c128')}(w)));
    z[3] = ${functions.pow('c128', 'f64')}(${functions.polar('f64')}(2, 1), ${functions.polar_unit('f64')}(1).x);
})"),
          {.values = {{"T", hk::type_of<Particle>()}}});
}

void build_traced() {
    using namespace lessons;
    const hk::Api api = hk::Api::cuda;
    const hk::ArrayOf<float> row, matrix{.rank = 2}, view{.rank = 2, .is_contiguous = false};
    const auto traced = [](const char *name, const std::string &text) { build(name, hk::Source::cuda(text)); };
    traced("saxpy", saxpy.source_for(api, row, row, 2.0f));
    traced("transpose", transpose.source_for(api, matrix, view));
    traced("mandelbrot", mandelbrot.source_for(api, hk::ArrayOf<int>{.rank = 2}, std::complex<float>{}, 1.0f, 1));
    traced("matrix product", matrix_product.source_for(api, matrix, matrix, matrix, hk::constant(4)));
    traced("histogram", histogram.source_for(api, hk::ArrayOf<unsigned>{}, hk::ArrayOf<std::uint8_t>{}));
    traced("n-body", n_body.source_for(api, hk::ArrayOf<Float3>{}, hk::ArrayOf<Body>{}));
}

} // namespace

int main(int count, char **words) {
    build_native();
    build_portable();
    build_traced();
    if (count == 2)
        hk::Bundle::of_this_run().save(words[1]);
}
