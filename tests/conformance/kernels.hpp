#pragma once

#include <hotkern/type.hpp>

#include <cstddef>
#include <cstdint>
#include <string>

// The suite's programs, as `respell` takes them. Each is also compiled for CUDA where there is no GPU.

namespace hotkern::test {

inline constexpr const char *basic_kernels = R"(
__kernel void saxpy(__global float *y, __global const float *x, float a, int n) {
    if (get_global_id(0) < n)
        y[get_global_id(0)] += a * x[get_global_id(0)];
}
__kernel void set_all(__global int *out, int value) { out[get_global_id(0)] = value; }
__kernel void add(__global int *numbers, int amount) { numbers[get_global_id(0)] += amount; }
__kernel void scale(__global int *numbers, int factor) { numbers[get_global_id(0)] *= factor; }
__kernel void duplicate(__global int *to, __global const int *from) { to[get_global_id(0)] = from[get_global_id(0)]; }
__kernel void set_slowly(__global int *out, int value, int rounds) {
    uint state = 1; // xorshift never reaches 0, which the compiler cannot know
    for (int i = 0; i < rounds; ++i) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
    }
    out[get_global_id(0)] = state == 0 ? -1 : value;
}
__kernel void idle(void) {}
)";

/// A kernel with `through_local`'s static memory has this much less for dynamic use.
inline constexpr std::size_t static_local_bytes = 1024;

inline constexpr const char *geometry_kernels = R"(
#define REPORT(out, id0, id1, id2) \
    if (get_group_id(0) + get_group_id(1) + get_group_id(2) + get_local_id(0) + get_local_id(1) + get_local_id(2) == 0) { \
        out[0] = get_global_size(0); out[1] = get_global_size(1); out[2] = get_global_size(2); \
        out[3] = get_local_size(0); out[4] = get_local_size(1); out[5] = get_local_size(2); \
        out[6] = id0; out[7] = id1; out[8] = id2; \
    }
__kernel void geometry(__global int *out) { REPORT(out, get_global_id(0), get_global_id(1), get_global_id(2)) }

#ifdef __CUDACC__
__kernel void __launch_bounds__(8) bounded(int *out) { REPORT(out, 0, 0, 0) }
#else
__kernel __attribute__((reqd_work_group_size(8, 1, 1))) void bounded(__global int *out) { REPORT(out, 0, 0, 0) }
#endif

__kernel void number_cells(__global int *out) {
    const size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    out[x + get_global_size(0) * (y + get_global_size(1) * z)] = x + 100 * y + 10000 * z;
}

// Each work-item sums what its neighbour wrote. For one group of 4.
#ifdef __CUDACC__
__kernel void through_local(int *out, int count) {
    extern __shared__ int dynamic[];
#else
__kernel void through_local(__global int *out, int count, __local int *dynamic) {
#endif
    __local int fixed[256];
    const int me = get_local_id(0), neighbour = (me + 1) % 4;
    for (int i = me; i < count; i += 4)
        dynamic[i] = me + 1;
    for (int i = me; i < 256; i += 4)
        fixed[i] = count;
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = fixed[(count + neighbour) % 256];
    for (int i = neighbour; i < count; i += 4)
        sum += dynamic[i];
    out[me] = sum;
}
)";

inline constexpr const char *argument_kernels = R"(
#ifdef __CUDACC__
#include <cuda_fp16.h>
#define vload_half(index, halves) __half2float(halves[index])
#endif
typedef long index_t;
typedef float real_t;

__kernel void integers(__global long *out, char i8, uchar u8, short i16, ushort u16, int i32, uint u32, long i64,
                       ulong u64) {
    out[0] = i8; out[1] = u8; out[2] = i16; out[3] = u16; out[4] = i32; out[5] = u32; out[6] = i64; out[7] = u64;
}
__kernel void add_at(__global real_t *values, index_t position, real_t amount) { values[position] += amount; }
__kernel void set_bytes(__global uchar *pixels, uchar level) { pixels[get_global_id(0)] = level; }
__kernel void set_doubles(__global double *out, double precise) { out[get_global_id(0)] = precise; }
__kernel void vectors(__global float *out, float4 four, char between, int2 two, uchar4 colour) {
    out[0] = four.x; out[1] = four.y; out[2] = four.z; out[3] = four.w; out[4] = between;
    out[5] = two.x; out[6] = two.y; out[7] = colour.x; out[8] = colour.w;
}
__kernel void multiply(__global float2 *numbers, float2 factor, __global double2 *wide_out, double2 wide) {
    const float2 z = numbers[get_global_id(0)];
    numbers[get_global_id(0)].x = z.x * factor.x - z.y * factor.y;
    numbers[get_global_id(0)].y = z.x * factor.y + z.y * factor.x;
    wide_out[get_global_id(0)] = wide;
}
__kernel void widen(__global float *out, __global const half *halves) {
    out[get_global_id(0)] = vload_half(get_global_id(0), halves);
}
__kernel void shifted_z(__global float *out, __global const float3 *points, float3 shift) {
    out[get_global_id(0)] = points[get_global_id(0)].z + shift.z;
}
__kernel void first_or(__global int *out, __global const int *optional, int otherwise) {
    out[0] = optional != 0 ? optional[0] : otherwise;
}
__kernel void set_from(__global int *base, long offset, int value) { base[offset + get_global_id(0)] = value; }
__kernel void first_byte(__global int *out, __global const void *anything) {
    out[0] = *(__global const uchar *)anything;
}
)";

inline constexpr const char *half_kernel = R"(
#ifdef __CUDACC__
#include <cuda_fp16.h>
#elif defined(cl_khr_fp16)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
__kernel void take_half(__global float *out, half value) { out[0] = (float)value; }
)";

struct Bounds {
    std::int16_t low, high;
};
HOTKERN_STRUCT(Bounds, low, high);

struct Body {
    std::int8_t tag;
    double mass;
    Bounds bounds[2];
    Vec<float, 3> position;
    float grid[2][3];
};
HOTKERN_STRUCT(Body, tag, mass, bounds, position, grid);

/// hotkern declares Body, given `types_of<Body>()`.
inline constexpr const char *struct_kernels = R"(
__kernel void absorb(__global Body *bodies, char before, Body other) {
    __global Body *body = bodies + get_global_id(0);
    body->tag = before + other.tag;
    body->mass += other.mass;
    body->bounds[1].high = other.bounds[1].high;
    body->position = other.position;
    body->grid[1][2] = other.grid[1][2];
}

typedef struct { char tag; int count; short rank; short spare; } Record;
__kernel void read_record(__global int *out, Record record) { out[0] = record.count + record.rank; }
__kernel void read_records(__global int *out, __global const Record *records) {
    out[get_global_id(0)] = records[get_global_id(0)].count;
}

typedef struct { int counts[4]; } Tally;
__kernel void read_tally(__global int *out, Tally tally) { out[0] = tally.counts[3]; }
__kernel void read_lanes(__global int *out, int4 lanes) { out[0] = lanes.w; }

typedef struct { float3 origin; float reach; } Ray;
__kernel void read_ray(__global float *out, Ray ray) { out[0] = ray.origin.z + ray.reach; }
)";

/// `last_byte` has parameters of 8 + `blob_bytes` bytes.
inline std::string blob_kernel(std::size_t blob_bytes) {
    const std::string size = std::to_string(blob_bytes);
    return "typedef struct { uchar bytes[" + size + "]; } Blob;\n" +
           "__kernel void last_byte(__global int *out, Blob blob) { out[0] = blob.bytes[" + size + " - 1]; }\n";
}

/// `many` takes a buffer and then 31 values, by turns int and float, and stores them.
inline std::string many_arguments_kernel() {
    std::string parameters;
    std::string body;
    for (int index = 0; index != 31; ++index) {
        const std::string number = std::to_string(index);
        parameters.append(index % 2 == 0 ? ", int v" : ", float v").append(number);
        body.append("out[").append(number).append("] = v").append(number).append(";\n");
    }
    return "__kernel void many(__global int *out" + parameters + ") {\n" + body + "}\n";
}

inline constexpr const char *opencl_only_kernels = R"(
__kernel void sample(__global float *out, read_only image2d_t picture, sampler_t sampler) {
    out[get_global_id(0)] = read_imagef(picture, sampler, (int2)(get_global_id(0), 0)).y;
}
__kernel void two_locals(__local int *first, __global int *out, __local float *second, __constant int *table) {
    first[get_local_id(0)] = table[get_local_id(0)];
    second[get_local_id(0)] = 100;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = first[3 - get_local_id(0)] + second[0];
}
)";

inline constexpr const char *cuda_only_kernels = R"(
#include <cooperative_groups.h>

struct alignas(64) Opaque { unsigned long long words[16]; };
__kernel void read_opaque(char before, const __grid_constant__ Opaque opaque, unsigned long long *out, bool flag) {
    out[0] = opaque.words[0] + before;
    out[1] = opaque.words[15] + flag;
}

__kernel void cluster_ranks(int *out) {
    unsigned size = 0, rank = 0;
#if __CUDA_ARCH__ >= 900
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(size));
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
#endif
    out[blockIdx.x] = 10 * size + rank;
}

// Every group sums what all groups wrote.
__kernel void sum_over_grid(volatile int *parts, int *sums) {
    if (threadIdx.x == 0)
        parts[blockIdx.x] = blockIdx.x + 1;
    cooperative_groups::this_grid().sync();
    int sum = 0;
    for (unsigned group = 0; group != gridDim.x; ++group)
        sum += parts[group];
    sums[blockIdx.x] = sum;
}
)";

} // namespace hotkern::test
